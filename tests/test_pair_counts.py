"""The AUC that is counted without a sort, against exact sums over the distinct scores."""

from fractions import Fraction

import fourfold as ff
import numpy as np
import pytest
from checks import assert_identical, raises_naming


def neighbours(rng, rows):
    """Clusters of floats that differ only in their last bits."""
    return rng.random(40)[rng.integers(40, size=rows)] * (1 + rng.integers(900, size=rows) * 2e-16)


def extremes(rng, rows):
    limits = np.iinfo(np.int64)
    ends = np.array([limits.min, limits.min + 1, -1, 0, limits.max - 1, limits.max])
    return np.where(
        rng.random(rows) < 0.01, rng.choice(ends, rows), rng.integers(limits.min, limits.max, rows)
    )


SCORES = {
    "probabilities": lambda rng, rows: rng.random(rows, np.float32),
    "both signs": lambda rng, rows: rng.normal(size=rows),
    "crowded at 0 and 1": lambda rng, rows: 1 / (1 + np.exp(-rng.normal(0, 20, rows))),
    "short ties": lambda rng, rows: rng.integers(rows // 12 + 1, size=rows) / 7,
    "half zeros": lambda rng, rows: rng.normal(size=rows).clip(0).astype(np.float32),
    "three values": lambda rng, rows: rng.choice([-1.0, 0.0, 2.5], rows),
    "constant": lambda rng, rows: np.full(rows, 0.25),
    "sorted": lambda rng, rows: np.sort(rng.normal(size=rows)),
    "neighbours": neighbours,
    "extreme integers": extremes,
    "unsigned": lambda rng, rows: rng.integers(3 * rows, size=rows, dtype=np.uint64),
}


def exact_auc(y_true, y_score, weights):
    """For whole weights."""
    places = np.unique(y_score, return_inverse=True)[1]
    positives, negatives = (
        np.bincount(places, weights * side).astype(np.int64) for side in (y_true, ~y_true)
    )
    doubled = int(positives @ (2 * negatives.cumsum() - negatives))
    return float(Fraction(doubled, 2 * int(positives.sum()) * int(negatives.sum())))


@pytest.mark.parametrize("rows", [255, 256, 1_000, 4_096, 9_001, 300_007])
@pytest.mark.parametrize("kind", SCORES)
def test_whole_weights_and_none_give_the_exact_area(kind, rows, on_every_machine):
    rng = np.random.default_rng(rows)
    y_score = SCORES[kind](rng, rows)
    y_true = rng.random(rows) < np.where(y_score > np.median(y_score), 0.9, 0.3)
    weights = rng.integers(4, size=rows)
    plain, weighted = exact_auc(y_true, y_score, 1), exact_auc(y_true, y_score, weights)

    def areas():
        given = None, np.ones(rows), weights, weights / 4
        return tuple(ff.roc_auc_score(y_true, y_score, sample_weight=each) for each in given)

    assert set(on_every_machine(areas).values()) == {(plain, plain, weighted, weighted)}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_threads_that_split_the_first_ranges_together(dtype, monkeypatch):
    monkeypatch.setenv("FOURFOLD_NUM_THREADS", "4")
    rng = np.random.default_rng(0)
    y_score = rng.normal(1, 1, 2_500_003).astype(dtype)
    y_true = rng.normal(y_score) > 1
    expected = exact_auc(y_true, y_score, 1)
    assert ff.roc_auc_score(y_true, y_score) == expected
    assert ff.Curve(y_true, y_score).score("roc_auc") == expected


@pytest.mark.parametrize("rows", [300, 70_001])
def test_a_perfect_ranking_has_an_area_of_just_one_with_any_weights(rows):
    rng = np.random.default_rng(rows)
    y_score, weights = rng.random(rows), rng.lognormal(0, 3, rows)
    y_true = y_score > 0.3
    # Rows without weight may lie anywhere.
    y_true[::50], weights[::50] = ~y_true[::50], 0
    assert ff.roc_auc_score(y_true, y_score, sample_weight=weights) == 1
    assert ff.roc_auc_score(~y_true, y_score, sample_weight=weights) == 0


@pytest.mark.parametrize("powers", [(900, 900), (-1060, -1060), (900, -1060)])
def test_the_scale_of_each_class_does_not_matter(powers):
    rng = np.random.default_rng(0)
    y_score, weights = rng.random(20_000), rng.integers(1, 9, 20_000)
    y_true = rng.random(20_000) < y_score
    scaled = np.ldexp(weights.astype(float), np.where(y_true, *powers))
    assert ff.roc_auc_score(y_true, y_score, sample_weight=scaled) == exact_auc(
        y_true, y_score, weights
    )


def test_the_dtype_of_the_scores_does_not_change_the_rounding():
    rng = np.random.default_rng(0)
    y_score, weights = rng.random(50_000, np.float32), rng.random(50_000)
    y_true = rng.random(50_000) < y_score
    assert_identical(
        {
            dtype: ff.roc_auc_score(y_true, y_score.astype(dtype), sample_weight=weights)
            for dtype in ("float32", "float64")
        }
    )


@pytest.mark.parametrize("bad", [-1.0, np.nan, np.inf])
def test_the_first_bad_weight_is_named(bad, threads):
    weights = np.ones(600_000)
    weights[[290_001, 599_999]] = bad
    with raises_naming("sample_weight", row=290_001):
        ff.roc_auc_score(np.arange(600_000) % 2, np.arange(600_000.0), sample_weight=weights)


def test_weights_that_are_all_zero_are_refused():
    with raises_naming("sample_weight"):
        ff.roc_auc_score(np.arange(5_000) % 2, np.arange(5_000.0), sample_weight=np.zeros(5_000))


@pytest.mark.parametrize("weights", [None, np.ones(5_000)])
def test_one_class_has_no_area(weights):
    y_score = np.random.default_rng(0).random(5_000)
    with pytest.warns(UserWarning, match="both positives and negatives"):
        assert np.isnan(ff.roc_auc_score(np.ones(5_000), y_score, sample_weight=weights))


@pytest.mark.parametrize("distinct", [1, 900, 16_384, 16_385])
def test_few_distinct_scores_are_counted_exactly(distinct, threads):
    rng = np.random.default_rng(distinct)
    y_score = rng.normal(size=distinct)[rng.integers(distinct, size=400_000)]
    y_score[:2_000] = y_score[-1]
    y_true = rng.normal(y_score) > 0
    assert ff.roc_auc_score(y_true, y_score) == exact_auc(y_true, y_score, 1)
