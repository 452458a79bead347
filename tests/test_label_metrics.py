"""Every label function, with every parameter, against the definitions and scikit-learn."""

import math
import warnings

import fourfold as ff
import numpy as np
import pytest
import sklearn.exceptions
from checks import (
    ADDED_FUNCTIONS,
    AVERAGED_FUNCTIONS,
    LABEL_FUNCTIONS,
    assert_close,
    assert_matches_reference,
    assert_matches_sklearn,
    call,
    outcome,
)
from hypothesis import assume, given
from hypothesis import strategies as st
from strategies import ROUNDED_WEIGHTS, label_call, multilabel_call

MULTILABEL_FUNCTIONS = [
    *AVERAGED_FUNCTIONS,
    "multilabel_confusion_matrix",
    "accuracy_score",
    "hamming_loss",
    "zero_one_loss",
    "classification_report",
]
CALLS = [pytest.param(name, label_call, id=name) for name in LABEL_FUNCTIONS] + [
    pytest.param(name, multilabel_call, id=f"{name}-multilabel") for name in MULTILABEL_FUNCTIONS
]


@pytest.mark.parametrize(("name", "calls"), CALLS)
@given(data=st.data())
def test_matches_the_reference(name, calls, data):
    columns, options = data.draw(calls(name, ROUNDED_WEIGHTS))
    assert_matches_reference(name, *columns, **options)


@pytest.mark.parametrize(
    ("name", "calls"), [c for c in CALLS if c.values[0] not in ADDED_FUNCTIONS]
)
@given(data=st.data())
def test_matches_sklearn(name, calls, data):
    columns, options = data.draw(calls(name))
    # scikit-learn refuses NaN for Jaccard, and divides by zero when chance is 1.
    assume(not (name == "jaccard_score" and options.get("zero_division") is math.nan))
    if options.get("adjusted"):
        assume(not math.isnan(outcome(ff.balanced_accuracy_score, *columns, **options).value))
    assert_matches_sklearn(name, *columns, **options)


def test_the_fourfold_table():
    tn, fp, fn, tp = 11, 2, 3, 7
    y_true = [0] * (tn + fp) + [1] * (fn + tp)
    y_pred = [0] * tn + [1] * fp + [0] * fn + [1] * tp
    assert ff.confusion_matrix(y_true, y_pred).tolist() == [[tn, fp], [fn, tp]]
    assert ff.confusion_matrix(y_true, y_pred, labels=[1, 0]).tolist() == [[tp, fn], [fp, tn]]
    assert ff.precision_score(y_true, y_pred) == 7 / 9
    assert ff.recall_score(y_true, y_pred) == 7 / 10
    assert ff.specificity_score(y_true, y_pred) == 11 / 13
    assert ff.npv_score(y_true, y_pred) == 11 / 14
    assert ff.f1_score(y_true, y_pred) == 14 / 19
    assert ff.accuracy_score(y_true, y_pred) == 18 / 23


@pytest.mark.parametrize(
    ("weights", "dtype"),
    [
        (None, np.int64),
        ([1, 2, 3], np.int64),
        (np.array([1, 2, 3], np.uint8), np.int64),
        ([True, True, False], np.int64),
        ([1.0, 2.0, 3.0], np.float64),
        (np.array([1, 2, 3], np.float32), np.float64),
    ],
)
def test_counts_are_integers_unless_weights_are_floats(weights, dtype):
    columns, options = ([0, 1, 1], [1, 0, 0]), {"sample_weight": weights}
    *ratios, support = ff.precision_recall_fscore_support(*columns, **options)
    assert [ratio.dtype for ratio in ratios] == [np.float64] * 3
    assert support.dtype == dtype
    assert ff.confusion_matrix(*columns, **options).dtype == dtype
    assert ff.multilabel_confusion_matrix(*columns, **options).dtype == dtype
    assert ff.confusion_matrix(*columns, normalize="all", **options).dtype == np.float64


def test_a_row_of_weight_zero_still_makes_its_label_present():
    matrix = ff.confusion_matrix([0, 1, 5], [0, 1, 5], sample_weight=[2, 3, 0])
    assert matrix.tolist() == [[2, 0, 0], [0, 3, 0], [0, 0, 0]]


@pytest.mark.parametrize("name", ["confusion_matrix", "accuracy_score", "f1_score"])
@pytest.mark.parametrize("weights", [[4, -1, 2, 3], [4.0, -0.5, 2.0, 3.0]])
def test_label_functions_take_negative_weights(name, weights):
    assert_matches_reference(name, [1, 1, 0, 0], [1, 0, 1, 0], sample_weight=weights)


@pytest.mark.parametrize("rows", [7, 5000])
def test_rounded_weights_leave_an_empty_cell_empty(rows):
    # TN found by subtraction can be 1e-16 instead of 0, which turns 0/0 into a number.
    rng = np.random.default_rng(rows)
    constant, varied = np.zeros(rows, int), np.arange(rows) % 3
    options = {"labels": [0], "average": "macro", "zero_division": math.nan}
    for weights in rng.random((20, rows)):
        assert math.isnan(ff.specificity_score(constant, varied, sample_weight=weights, **options))
        assert math.isnan(ff.npv_score(varied, constant, sample_weight=weights, **options))
        assert ff.matthews_corrcoef(constant, varied, sample_weight=weights) == 0
        assert ff.matthews_corrcoef(varied, constant, sample_weight=weights) == 0


@pytest.mark.parametrize(
    ("name", "y_true", "y_pred"),
    [
        ("precision_score", [10, 20, 731], [10, 20, 20]),
        ("recall_score", [10, 20, 20], [10, 20, 731]),
        ("specificity_score", [731, 731, 731], [10, 20, 731]),
        ("npv_score", [10, 20, 731], [731, 731, 731]),
    ],
)
def test_an_undefined_ratio_is_zero_with_a_warning_that_names_the_label(name, y_true, y_pred):
    with pytest.warns(ff.UndefinedMetricWarning, match="731") as caught:
        assert call(name, y_true, y_pred, average=None)[-1] == 0
    assert caught[0].filename.endswith("checks.py"), "the warning points at the caller"
    chosen = outcome(call, name, y_true, y_pred, average=None, zero_division=1)
    assert (chosen.value[-1], chosen.warnings) == (1, [])


@pytest.mark.parametrize(
    "category", [ff.UndefinedMetricWarning, sklearn.exceptions.UndefinedMetricWarning, UserWarning]
)
def test_either_library_s_warning_class_filters_ours(category):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", category)
        ff.precision_score([0, 1], [0, 0])
    assert caught == []


@pytest.mark.parametrize("name", AVERAGED_FUNCTIONS)
def test_pos_label_is_ignored_with_a_warning_when_averaging(name):
    columns = [0, 1, 2, 2], [0, 1, 2, 1]
    with pytest.warns(UserWarning, match="pos_label"):
        value = call(name, *columns, average="macro", pos_label=2)
    assert_close(value, call(name, *columns, average="macro"))


def test_a_matrix_of_one_label_warns():
    with pytest.warns(UserWarning, match="labels"):
        assert ff.confusion_matrix([3, 3], [3, 3]).tolist() == [[2]]


def test_likelihood_ratios_are_undefined_without_positives():
    with pytest.warns(ff.UndefinedMetricWarning):
        assert_close(ff.class_likelihood_ratios([0, 0, 0], [0, 1, 0]), (math.nan, math.nan))


@pytest.mark.parametrize("label", [0, 1, "oak"])
def test_likelihood_ratios_of_one_class_are_undefined(label):
    rows, stand_ins = [label] * 3, {"LR+": 9.0, "LR-": 0.5}
    with pytest.warns(ff.UndefinedMetricWarning):
        assert_close(ff.class_likelihood_ratios(rows, rows), (math.nan, math.nan))
    with pytest.warns(ff.UndefinedMetricWarning):
        assert ff.class_likelihood_ratios(rows, rows, replace_undefined_by=stand_ins) == (9, 0.5)
