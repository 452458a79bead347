"""What a `Curve` says about thresholds, against trying each one on the rows."""

import math
import re

import fourfold as ff
import numpy as np
import pytest
import reference_scores
from checks import assert_close, raises_naming
from fourfold import _curve
from hypothesis import given
from hypothesis import strategies as st
from reference_named import calibration_bins, label_metric
from state_kinds import round_down
from strategies import MAX_ROWS, SCORES, column, covering, some_of, weights

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")

BOUNDS = {"min_precision": "precision", "min_recall": "recall", "max_fpr": "fpr"}
GOALS = ["f1", "recall", "precision", "fpr", "accuracy", "f1_macro", "matthews_corrcoef", "cost"]
COSTS = {"fp_cost": 5, "fn_cost": 2.5}


@st.composite
def scored_rows(draw, scores=SCORES):
    rows = draw(st.integers(2, MAX_ROWS))
    columns = draw(covering([0, 1], rows)), draw(column(draw(st.sampled_from(scores)), rows))
    return *columns, draw(some_of(sample_weight=weights(rows, zeros=False)))


def flagged(scores, threshold):
    return [int(score >= threshold) for score in scores]


@given(scored_rows(), st.data())
def test_at_counts_the_scores_from_the_threshold_up(rows, data):
    truth, scores, weight = rows
    by = {"key": data.draw(column(st.sampled_from("ab"), len(truth)))}
    threshold = data.draw(st.sampled_from([*scores, 0.3, -math.inf, math.inf]))
    expected = ff.Confusion(
        truth, flagged(scores, threshold), classes=[0, 1], pos_label=1, by=by, **weight
    )
    assert ff.Curve(truth, scores, by=by, **weight).at(threshold) == expected


def test_at_compares_exactly():
    large = ff.Curve([0, 1], np.array([2**62, 2**62 + 1]))
    assert large.at(2**62 + 1).matrix().tolist() == [[1, 0], [0, 1]]
    assert large.best().threshold == 2**62 + 1
    narrow = ff.Curve([0, 1], np.array([0.5, 0.7], np.float32))
    assert narrow.at(0.7).tp[1] == 1
    assert narrow.at(np.float32(0.7)).tp[1] == 1
    for threshold in (math.nan, None, "0.5"):
        with raises_naming("threshold"):
            narrow.at(threshold)


def test_at_keeps_the_labels_and_the_positive_class():
    counts = ff.Curve(["ok", "fraud", "fraud"], [0.1, 0.2, 0.9], pos_label="fraud").at(0.5)
    assert (counts.labels, counts.score("recall")) == (["ok", "fraud"], 0.5)


def test_rows_of_weight_zero_do_not_spoil_saved_counts_at_a_threshold():
    counts = ff.Curve([0, 1, 1], [0.1, 0.9, 0.8], sample_weight=[1, 1, 0], by=[1, 1, 2]).at(0.5)
    assert ff.Confusion.from_json(counts.to_json()) == counts


@given(scored_rows())
def test_thresholds_lists_the_counts_at_every_score(rows):
    truth, scores, weight = rows
    table = ff.Curve(truth, scores, **weight).thresholds("f1", "npv")
    assert_close(
        tuple(table[name] for name in ("tn", "fp", "fn", "tp", "threshold")),
        reference_scores.confusion_matrix_at_thresholds(truth, scores, **weight),
    )
    for name in ("f1", "npv"):
        predictions = (flagged(scores, threshold) for threshold in table["threshold"])
        options = {"zero_division": math.nan} | weight
        assert_close(table[name], [label_metric(name, truth, p, **options) for p in predictions])


@pytest.mark.parametrize("goal", GOALS)
@given(scored_rows(), some_of(**dict.fromkeys(BOUNDS, st.integers(0, 8).map(lambda n: n / 8))))
def test_best_is_the_highest_unbeaten_of_the_best_that_meet_the_bounds(goal, rows, bounds):
    truth, scores, weight = rows

    def value(name, threshold, zero_division=0):
        predicted = flagged(scores, threshold)
        if name != "cost":
            return label_metric(name, truth, predicted, zero_division=zero_division, **weight)
        (_, fp), (fn, _) = ff.confusion_matrix(truth, predicted, **weight)
        return COSTS["fp_cost"] * fp + COSTS["fn_cost"] * fn

    def is_allowed(threshold):
        gaps = ((value(BOUNDS[n], threshold, math.nan) - at, n) for n, at in bounds.items())
        return all(gap >= 0 if name.startswith("min") else gap <= 0 for gap, name in gaps)

    allowed = {at: value(goal, at) for at in {math.inf, *scores} if is_allowed(at)}
    curve, options = ff.Curve(truth, scores, **weight), bounds | (COSTS if goal == "cost" else {})
    if not allowed:
        with raises_naming("reaches", *bounds):
            curve.best(goal, **options)
        return
    best = curve.best(goal, **options)
    optimum = (min if goal in ("fpr", "cost") else max)(allowed.values())
    assert_close(best.value, optimum)
    equals = [at for at in allowed if abs(allowed[at] - optimum) < 1e-12]
    assert best.threshold == max(reference_scores.unbeaten(truth, scores, equals, **weight))
    assert best.confusion == curve.at(best.threshold)


@pytest.mark.parametrize("clean", [3, 511, 512, 513, 2**16, 2**17 + 5])
@pytest.mark.parametrize(
    "goal",
    [{"metric": "precision"}, {"metric": "fpr"}, {"metric": "cost", "fp_cost": 1, "fn_cost": 0}],
)
def test_best_takes_every_positive_that_costs_no_false_positive(clean, goal):
    truth = np.append(np.ones(clean, int), [0, 1, 0])
    scores = -np.arange(len(truth))
    assert ff.Curve(truth, scores).best(**goal).threshold == 1 - clean


def test_best_takes_no_false_positive_that_finds_nothing():
    assert ff.Curve([1, 0, 1, 0, 0], [5, 4, 3, 2, 1]).best("recall").threshold == 3


def test_best_is_not_lowered_for_weightless_rows():
    curve = ff.Curve([1, 1, 1, 0], [4, 3, 2, 1], sample_weight=[1, 1, 0, 1])
    assert curve.best("precision").threshold == 3


def test_flagging_nothing_can_be_best():
    best = ff.Curve([0, 1, 0], [0.9, 0.5, 0.1]).best("cost", fp_cost=10, fn_cost=1)
    assert (best.threshold, best.value, best.confusion.tp[1]) == (math.inf, 1, 0)


def test_an_unreachable_bound_says_what_is_reachable():
    curve = ff.Curve([0, 1, 1, 0], [0.9, 0.8, 0.7, 0.1])
    with pytest.raises(ValueError, match="min_precision") as caught:
        curve.best("recall", min_precision=0.9)
    reachable = float(re.search(r"reaches ([\d.]+)", str(caught.value))[1])
    assert reachable == 2 / 3
    assert curve.best("recall", min_precision=reachable).threshold == 0.7


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"metric": "cost", "fp_cost": 1}, "fn_cost"),
        ({"metric": "f1", **COSTS}, "cost"),
        ({"metric": "cost", "fp_cost": -1, "fn_cost": 1}, "fp_cost"),
        ({"min_recall": 90}, "min_recall"),
        ({"max_fpr": math.nan}, "max_fpr"),
        ({"metric": "roc_auc"}, "scores"),
    ],
)
def test_best_refuses_options_that_make_no_sense(options, word):
    with raises_naming(word):
        ff.Curve([0, 1], [0.1, 0.9]).best(**options)


def test_best_needs_both_classes():
    with raises_naming("positive", "negative"):
        ff.Curve([1, 1], [0.1, 0.9]).best()


@given(scored_rows([st.integers(0, 20).map(lambda n: n / 20)]), st.sampled_from([1, 3, 10]))
def test_calibration_bins_hold_their_lower_edge(rows, bins):
    truth, scores, weight = rows
    sums = calibration_bins(truth, scores, bins=bins, **weight)
    assert_close(
        ff.Curve(truth, scores, **weight).calibration(bins),
        {
            "low": [at / bins for at in sums],
            "high": [(at + 1) / bins for at in sums],
            "weight": [total for total, _, _ in sums.values()],
            "score": [promised / total for total, _, promised in sums.values()],
            "positive_rate": [seen / total for total, seen, _ in sums.values()],
        },
    )


def test_calibration_needs_probabilities():
    with raises_naming("probabilities"):
        ff.Curve([0, 1], [-2.0, 0.5]).score("calibration_error")


@given(
    scored_rows([*SCORES, st.floats(allow_nan=False, min_value=-1e300, max_value=1e300)]),
    st.sampled_from([1, 2, 4, 15]),
)
def test_score_digits_rounds_down_and_bounds_the_error(rows, digits):
    truth, scores, weight = rows
    exact, grid = (ff.Curve(truth, scores, score_digits=d, **weight) for d in (None, digits))
    assert abs(grid.score("roc_auc") - exact.score("roc_auc")) <= grid.auc_error_bound + 1e-12
    assert exact.auc_error_bound == 0
    thresholds = grid.thresholds()["threshold"]
    assert thresholds.tolist() == sorted(set(round_down(scores, digits)), reverse=True)
    assert all(grid.at(threshold) == exact.at(threshold) for threshold in thresholds)


def test_a_threshold_off_the_grid_is_refused():
    with raises_naming("score_digits", "0.12"):
        ff.Curve([0, 1], [0.1, 0.9], score_digits=2).at(0.125)


def test_the_limit_counts_distinct_scores_and_names_the_way_out(monkeypatch):
    monkeypatch.setattr(_curve, "MOST_SCORES", 100)
    truth, scores = np.arange(100) % 2, np.arange(100, 200) / 1000
    curve = ff.Curve(truth, scores)
    for _ in range(5):
        curve.update(truth[:10], scores[:10])
    before = curve.to_json()
    with raises_naming("score_digits", error=MemoryError):
        curve.update([1], [0.5])
    with raises_naming("score_digits", error=MemoryError):
        curve + ff.Curve([1], [0.5])
    assert curve.to_json() == before
    assert ff.Curve(np.tile(truth, 2), np.append(scores, -scores), score_digits=2).rows == 200


def test_batches_of_different_types_join_only_where_that_is_exact():
    curve = ff.Curve([0, 1], np.array([1, 3]))
    curve.update([0], np.array([2.5], np.float32))
    assert curve.thresholds()["threshold"].tolist() == [3, 2.5, 1]
    with raises_naming("dtype"):
        curve.update([1], np.array([2**53 + 1]))
    assert curve.rows == 3


def test_negative_weights_and_infinite_scores_are_refused():
    with raises_naming("sample_weight"):
        ff.Curve([0, 1], [0.1, 0.9], sample_weight=[1, -1])
    with raises_naming("y_score", row=1):
        ff.Curve([0, 1], [0.1, math.inf])
