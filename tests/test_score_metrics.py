"""Every score function, with every parameter, against the definitions and scikit-learn."""

import math

import fourfold as ff
import numpy as np
import pytest
import reference
import reference_scores
import sklearn.metrics
from checks import (
    CURVES,
    PROBABILITY_FUNCTIONS,
    assert_close,
    assert_matches_reference,
    assert_matches_sklearn,
    call,
)
from hypothesis import given
from hypothesis import strategies as st
from strategies import (
    SCORES,
    binary_loss_call,
    column,
    covering,
    multiclass_call,
    multilabel_ranking_call,
    ranking_call,
    some_of,
    weights,
)

AREAS = ["roc_auc_score", "average_precision_score"]
ROW_BY_ROW = [*PROBABILITY_FUNCTIONS, "top_k_accuracy_score", "hinge_loss"]
CALLS = [
    pytest.param(name, calls, id=f"{name}-{kind}")
    for kind, calls, names in [
        ("binary", ranking_call, CURVES + AREAS),
        ("binary", binary_loss_call, ROW_BY_ROW),
        ("multiclass", multiclass_call, AREAS + ROW_BY_ROW),
        ("multilabel", multilabel_ranking_call, AREAS),
    ]
    for name in names
]


@pytest.mark.parametrize(("name", "calls"), CALLS)
@given(data=st.data())
def test_matches_the_reference(name, calls, data):
    columns, options = data.draw(calls(name))
    assert_matches_reference(name, *columns, **options)


@pytest.mark.parametrize(("name", "calls"), CALLS)
@given(data=st.data())
def test_matches_sklearn(name, calls, data):
    columns, options = data.draw(calls(name))
    if name == "roc_auc_score" and calls is ranking_call:
        options.pop("pos_label", None)
        # Its partial area fails on a class whose every row has weight zero.
        if "max_fpr" in options and not all(options.get("sample_weight", [])):
            del options["sample_weight"]
    assert_matches_sklearn(name, *columns, **options)


@given(
    points=st.lists(st.tuples(st.integers(-9, 9), st.floats(-9, 9, width=16)), max_size=8),
    arrange=st.sampled_from([sorted, lambda points: sorted(points, reverse=True), list]),
)
def test_area_under_points(points, arrange):
    x, y = ([point[axis] for point in arrange(points)] for axis in (0, 1))
    assert_matches_reference("auc", x, y)
    assert_matches_sklearn("auc", x, y)


def threshold_options(name, labels):
    if name in ("accuracy_score", "zero_one_loss"):
        return some_of(normalize=[False])
    if name in ("matthews_corrcoef", "cohen_kappa_score", "hamming_loss", "confusion_matrix"):
        return some_of()
    if name == "balanced_accuracy_score":
        return some_of(adjusted=[True])
    which = [{"pos_label": label} for label in labels] + [{"average": "macro"}, {"average": None}]
    beta = {"beta": 0.5} if name == "fbeta_score" else {}
    return st.builds(
        lambda a, b: a | b | beta, st.sampled_from(which), some_of(zero_division=[1.0, math.nan])
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "name",
    [
        "accuracy_score",
        "balanced_accuracy_score",
        "cohen_kappa_score",
        "confusion_matrix",
        "f1_score",
        "fbeta_score",
        "hamming_loss",
        "jaccard_score",
        "matthews_corrcoef",
        "npv_score",
        "precision_score",
        "recall_score",
        "specificity_score",
        "zero_one_loss",
    ],
)
@given(data=st.data())
def test_metric_at_thresholds_matches_the_reference(name, data):
    labels = data.draw(st.sampled_from([[0, 1], [-1, 1], [3, 7], ["ham", "spam"]]))
    rows = data.draw(st.integers(2, 8))
    columns = data.draw(covering(labels, rows)), data.draw(column(st.one_of(SCORES[:2]), rows))
    options = data.draw(some_of(sample_weight=weights(rows, zeros=False)))
    options["metric_params"] = data.draw(threshold_options(name, labels))
    expected = reference_scores.metric_at_thresholds(*columns, getattr(reference, name), **options)
    ours = getattr(ff, name)
    # Our own function is swept from the counts; a wrapper has to be called at each threshold.
    for metric in (ours, lambda *args, **kwargs: ours(*args, **kwargs)):
        assert_close(ff.metric_at_thresholds(*columns, metric, **options), expected)


@pytest.mark.parametrize("sample_weight", [None, [1, 0, 2, 0.5, 3]])
def test_metric_at_thresholds_takes_a_sklearn_metric(sample_weight):
    columns = [0, 1, 1, 0, 1], [0.3, 0.6, 0.3, 0.1, 0.9], sklearn.metrics.fbeta_score
    options = {"sample_weight": sample_weight, "metric_params": {"beta": 2}}
    assert_matches_sklearn("metric_at_thresholds", *columns, **options)


@pytest.mark.parametrize("name", [name for name in CURVES if name != "det_curve"])
def test_pos_label_sets_one_class_against_several(name):
    assert_matches_reference(name, [0, 1, 2, 2, 1], [0.1, 0.7, 0.7, 0.9, 0.2], pos_label=2)


@pytest.mark.parametrize("name", ["d2_log_loss_score", "d2_brier_score"])
def test_skill_is_undefined_on_one_row(name):
    with pytest.warns(ff.UndefinedMetricWarning):
        assert math.isnan(call(name, [1], [[0.5, 0.5]], labels=[0, 1]))


@pytest.mark.parametrize("name", PROBABILITY_FUNCTIONS)
def test_probabilities_that_do_not_sum_to_one_warn(name):
    columns = [0, 1, 2], [[0.5, 0.25, 0.25], [0.25, 0.25, 0.25], [0.0, 0.5, 0.5]]
    with pytest.warns(UserWarning):
        value = call(name, *columns)
    assert_close(value, getattr(reference_scores, name)(*columns))


@pytest.mark.parametrize("name", ["log_loss", "brier_score_loss"])
def test_labels_supply_the_class_that_is_absent(name):
    assert_matches_reference(name, [1, 1], [[0.25, 0.75], [0.5, 0.5]], labels=[0, 1])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_losses_are_summed_in_float64_and_clipped_at_the_input_s_precision(dtype):
    y_true, y_proba = [1, 0, 1, 0, 1, 0], np.array([0, 1, 1, 0.3, 0.7, 0.01], dtype)
    eps = float(min(np.finfo(dtype).eps, np.finfo(np.float32).eps))
    expected = reference_scores.log_loss(y_true, y_proba.tolist(), eps=eps)
    assert_close(ff.log_loss(y_true, y_proba), expected)
    expected = reference_scores.brier_score_loss(y_true, y_proba.tolist())
    assert_close(ff.brier_score_loss(y_true, y_proba), expected)
