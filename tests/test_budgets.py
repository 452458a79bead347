"""Thresholds by how many rows they flag."""

import fourfold as ff
import numpy as np
import pytest
from checks import assert_close
from hypothesis import given
from hypothesis import strategies as st

ROWS = st.lists(
    st.tuples(st.booleans(), st.integers(0, 8).map(lambda n: n / 8), st.integers(1, 4)), max_size=30
).map(lambda rows: [(True, 0.5, 1), (False, 0.25, 2), *rows])


def counted(rows):
    truth, scores, weights = zip(*rows, strict=True)
    return ff.Curve(truth, scores, sample_weight=weights)


def cuts(rows):
    """Each threshold, falling, with the weight that it flags and the positives among that."""
    return [
        (cut, sum(w for _, s, w in rows if s >= cut), sum(w for t, s, w in rows if t and s >= cut))
        for cut in sorted({score for _, score, _ in rows}, reverse=True)
    ]


@given(ROWS, st.integers(0, 40))
def test_the_most_recall_within_a_budget(rows, budget):
    curve, (_, total, positives) = counted(rows), cuts(rows)[-1]
    found = max([0, *(tp for _, flagged, tp in cuts(rows) if flagged <= budget)])
    for bound in ({"max_flagged": budget}, {"max_flag_rate": min(budget / total, 1)}):
        best = curve.best("recall", **bound)
        assert best.value == found / positives
        assert best.confusion.score("flag_rate") <= budget / total


@given(ROWS, st.floats(0.01, 1))
def test_the_most_precision_from_a_flag_rate_up(rows, rate):
    total = cuts(rows)[-1][1]
    expected = max(tp / flagged for _, flagged, tp in cuts(rows) if flagged / total >= rate)
    assert counted(rows).best("precision", min_flag_rate=rate).value == expected


@given(ROWS)
def test_flag_rate_and_ks(rows):
    curve, total = counted(rows), cuts(rows)[-1][1]
    rates = [flagged / total for _, flagged, _ in cuts(rows)]
    assert curve.thresholds("flag_rate")["flag_rate"].tolist() == rates
    best = curve.best("ks")
    assert best.value == curve.score("ks")
    assert abs(best.confusion.score("recall") - best.confusion.score("fpr")) == best.value


@given(ROWS, st.integers(1, 12))
def test_gains_and_calibration_by_quantile(rows, bins):
    curve, (_, total, positives) = counted(rows), cuts(rows)[-1]
    lines = dict.fromkeys(
        next(cut for cut in cuts(rows) if cut[1] * bins >= total * share)
        for share in range(1, bins + 1)
    )
    thresholds, flagged, tp = map(np.array, zip(*lines, strict=True))
    expected = {"threshold": thresholds, "rows": flagged, "positives": tp}
    expected |= {"precision": tp / flagged, "recall": tp / positives}
    assert_close(curve.gains(bins), expected | {"lift": tp / flagged / (positives / total)})
    table, weights = curve.calibration(bins, strategy="quantile"), np.diff(flagged, prepend=0)
    assert table["low"].tolist() == thresholds[::-1].tolist()
    assert table["weight"].tolist() == weights[::-1].tolist()
    assert_close(table["positive_rate"], (np.diff(tp, prepend=0) / weights)[::-1])
    assert table["score"] @ table["weight"] == pytest.approx(sum(s * w for _, s, w in rows))


def test_flag_rate_has_the_interval_of_a_share():
    flagged = ff.Confusion([0, 1, 1, 0], [1, 1, 1, 0]).interval("flag_rate")
    assert flagged == ff.Confusion([1, 1, 1, 1], [1, 1, 1, 0]).interval("accuracy")


def test_no_rows_and_bad_options():
    assert (
        ff.Curve().gains()["rows"].size
        == ff.Curve().calibration(strategy="quantile")["low"].size
        == 0
    )
    curve = ff.Curve([0, 1], [0.2, 0.7])
    with pytest.raises(ValueError, match="max_flagged has to be from 0 up"):
        curve.best("recall", max_flagged=-1)
    with pytest.raises(ValueError, match="strategy has to be"):
        curve.calibration(strategy="equal")
    assert curve.plot("gains").lines[0].get_xydata().tolist() == [[0, 0], [0.5, 1], [1, 1]]
