"""Every metric name, on the objects, against the references and the functions."""

import math

import fourfold as ff
import numpy as np
import pytest
import reference
import reference_scores
from checks import assert_close, assert_same_outcome, outcome, raises_naming
from fourfold import _core
from hypothesis import given, settings
from hypothesis import strategies as st
from reference_named import label_metric, score_metric
from strategies import LABEL_SETS, MAX_ROWS, column, covering, indicators, some_of, weights

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAMES = [name for name in _core.metric_names() if not _core.Metric(name).is_of_class_scores]
SCORE_METRICS = [name for name in NAMES if _core.Metric(name).is_of_scores]
LABEL_METRICS = [name for name in NAMES if name not in SCORE_METRICS]
SINGLE_LABEL_ONLY = ["balanced_accuracy", "matthews_corrcoef", "cohen_kappa", "answer_rate"]
ZERO_DIVISIONS = st.sampled_from([0.0, 1.0, math.nan])
PROBABILITIES = st.integers(0, 20).map(lambda n: n / 20) | st.floats(0, 1)


def assert_is_consistent(state, name, **options):
    """The table has the same value, which lies in the metric's range and has a `neg_` form."""
    value, facts = state.score(name, **options), _core.Metric(name)
    (low, high), higher_is_better = facts.range, facts.higher_is_better
    assert_close(state.table(name, **options)[name], [value])
    assert math.isnan(value) or low <= value <= high
    if not higher_is_better:
        assert_close(state.score(f"neg_{name}", **options), -value)


def assert_label_metrics_match(state, names, columns, weight, **options):
    for name in names:
        ours = outcome(state.score, name, **options)
        for module in (reference, ff):
            expected = outcome(label_metric, name, *columns, by=module, **weight, **options)
            assert_same_outcome(ours, expected)
        if ours.error is None:
            assert_is_consistent(state, name, **options)


@given(st.data(), st.sampled_from(LABEL_SETS), st.integers(1, MAX_ROWS), ZERO_DIVISIONS)
def test_metrics_of_labels(data, labels, rows, zero_division):
    columns = [data.draw(column(st.sampled_from(labels), rows)) for _ in range(2)]
    weight = data.draw(some_of(sample_weight=weights(rows)))
    # A class that no row has stays out of every average.
    state = ff.Confusion(*columns, **weight, **data.draw(some_of(classes=st.permutations(labels))))
    options = {"pos_label": data.draw(st.sampled_from(columns[0])), "zero_division": zero_division}
    assert_label_metrics_match(state, LABEL_METRICS, columns, weight, **options)


@settings(max_examples=settings().max_examples // 2)
@given(st.data(), st.integers(1, 8), st.integers(2, 4), ZERO_DIVISIONS, st.booleans())
def test_metrics_of_multilabel_rows(data, rows, width, zero_division, as_tags):
    columns = [data.draw(indicators(rows, width)) for _ in range(2)]
    weight = data.draw(some_of(sample_weight=weights(rows, zeros=False)))
    tags = [[{at for at in range(width) if row[at]} for row in side] for side in columns]
    # An empty column of indicators is a label, but a tag that no row has is not.
    as_tags = as_tags and np.any(columns, axis=(0, 1)).all()
    state = ff.Confusion(*(tags if as_tags else map(np.array, columns)), **weight, multilabel=True)
    names = [name for name in LABEL_METRICS if name not in SINGLE_LABEL_ONLY]
    assert_label_metrics_match(
        state, names, columns, weight, pos_label=1, zero_division=zero_division
    )


@given(st.data(), st.integers(2, MAX_ROWS))
def test_metrics_of_scores(data, rows):
    columns = data.draw(covering([0, 1], rows)), data.draw(column(PROBABILITIES, rows))
    weight = data.draw(some_of(sample_weight=weights(rows, zeros=False)))
    state = ff.Curve(*columns, **weight)
    for name in SCORE_METRICS:
        for module in (reference_scores, ff):
            assert_close(state.score(name), score_metric(name, *columns, by=module, **weight), 1e-9)
        assert_is_consistent(state, name)


@given(st.data(), st.sampled_from(LABEL_SETS), st.integers(1, MAX_ROWS))
def test_matrix_counts_and_top_confusions(data, labels, rows):
    columns = [data.draw(column(st.sampled_from(labels), rows)) for _ in range(2)]
    weight = data.draw(some_of(sample_weight=weights(rows)))
    classes = data.draw(st.none() | st.permutations(labels))
    state = ff.Confusion(*columns, **weight, classes=classes)
    assert state.labels == (classes or sorted({*columns[0], *columns[1]}))
    options = {"labels": state.labels} | weight

    for normalize in (None, "true", "pred", "all"):
        expected = reference.confusion_matrix(*columns, normalize=normalize, **options)
        assert_close(state.matrix(normalize=normalize), expected)
    tables = reference.multilabel_confusion_matrix(*columns, **options)
    corners = zip(*([*negatives, *positives] for negatives, positives in tables), strict=True)
    assert_close((state.tn, state.fp, state.fn, state.tp), tuple(map(list, corners)))
    per_class = state.per_class()
    assert_close(
        tuple(per_class[name] for name in ("precision", "recall", "f1", "support")),
        reference.precision_recall_fscore_support(*columns, **options),
    )

    mistakes = {
        (truth, predicted): count
        for truth, line in zip(state.labels, state.matrix(), strict=True)
        for predicted, count in zip(state.labels, line, strict=True)
        if truth != predicted and count
    }
    top = list(zip(*state.top_confusions(3).values(), strict=True))
    assert [count for *_, count in top] == sorted(mistakes.values(), reverse=True)[:3]
    assert all(mistakes[truth, predicted] == count for truth, predicted, count in top)


def test_without_rows_every_metric_is_nan():
    names = [name for name in LABEL_METRICS if not name.endswith("_samples")]
    values = [*map(ff.Confusion().score, names), *map(ff.Curve().score, SCORE_METRICS)]
    assert all(map(math.isnan, values))


def test_a_metric_for_other_data_says_where_it_belongs():
    with raises_naming("Curve"):
        ff.Confusion([0, 1], [0, 1]).score("roc_auc")
    with raises_naming("at", "best"):
        ff.Curve([0, 1], [0, 1]).score("f1")
    with raises_naming("f1_macr", "_macro"):
        ff.Confusion([0, 1], [0, 1]).score("f1_macr")
    for name in SINGLE_LABEL_ONLY:
        with raises_naming("multilabel"):
            ff.Confusion([{1}], [{2}], multilabel=True).score(name)


@pytest.mark.parametrize("labels", [["no", "yes"], [1, 2], [0, 1, 2]])
def test_the_positive_class_is_never_guessed(labels):
    with raises_naming("pos_label"):
        ff.Confusion(labels, labels).score("f1")
    with raises_naming("pos_label" if len(labels) == 2 else "two classes"):
        ff.Curve(labels, range(len(labels)))
