"""Paired tests of two models' scores."""

from typing import Any

import numpy as np

from .. import _core
from .._errors import NoIntervalError
from .._inputs.sampling import Sample
from .._types import Array, Data, Floats
from . import statistics
from .joint import Units, squares_of
from .paired_test import (
    FEWEST_BUCKETS,
    Comparison,
    Settings,
    Test,
    check_spread,
    comparison,
    t_test,
)
from .reasons import no_interval

_CACHED_ROWS = 1 << 14
_DROPPED = 2
"""The class that the native module gives a row with something missing."""


def _scored_rows(
    columns: tuple[Data, Data, Data], sample: Sample, pos_label: Any
) -> tuple[Array, list[Array], Units, int]:
    """Of the rows that lack nothing: which are positive, the models' scores and their units. Then
    how many were dropped."""
    (y_true, *models), buckets = columns, sample.buckets()
    (classes, a, weights), (others, b, _) = (
        _core.scored_rows(y_true, scores, sample.weights, name, (pos_label,), sample.missing)
        for name, scores in zip("ab", models, strict=True)
    )
    kept = (classes != _DROPPED) & (others != _DROPPED)
    if buckets is not None and len(buckets) != len(kept):
        raise ValueError(
            f"y_true and cluster differ in length: {len(kept)} rows against {len(buckets)}."
        )
    weights, buckets = (None if own is None else own[kept] for own in (weights, buckets))
    units = Units(weights, squares_of(weights) if sample.has_sampling_weights else None, buckets)
    return classes[kept], [a[kept], b[kept]], units, len(kept) - int(np.count_nonzero(kept))


def compare_scores(
    columns: tuple[Data, Data, Data], sample: Sample, pos_label: Any, settings: Settings
) -> Comparison:
    (y_true, *models), metric, units, dropped = columns, settings.metric, Units(), 0
    facts = _core.Metric(metric)
    statistic = facts.statistic()
    if statistic == "Gaps":
        raise no_interval(metric, statistic)
    is_plain = sample.weights is None and sample.cluster is None and sample.missing == "raise"
    if not is_plain or statistic == "Maximum":
        y_true, models, units, dropped = _scored_rows(columns, sample, pos_label)
        pos_label = None
        if facts.higher_is_better:  # A loss is a mean over rows of any class.
            check_spread(y_true == 1, units, metric)
    if statistic == "Maximum":
        return comparison(*_redrawn(y_true == 1, models, units, settings), len(y_true), dropped)
    classes, ((a, of_a), (b, gains)) = _core.score_influences(
        metric, y_true, models, units.weights, pos_label
    )
    sums = _class_sums(is_positive := classes == 1, units)
    rows = _effective_rows(*sums)
    gains -= of_a
    is_area = facts.range == (0, 1)
    if is_area:
        # As DeLong's variance does, each class allows for its own mean.
        factors = np.sqrt([own / (own - 1) for own in reversed(rows)])
        for start in range(0, len(gains), _CACHED_ROWS):
            block = slice(start, start + _CACHED_ROWS)
            gains[block] *= factors.take(classes[block])
        step, shortfall = 1 / (1 + (min(rows) if statistic == "Pairs" else rows[0])), 1 - max(a, b)
    else:
        row = (
            1.0 if units.squares is None else units.squares.sum() / np.asarray(units.weights).sum()
        )
        step, shortfall = row * float(np.abs(gains).max()), min(abs(a), abs(b))
    # Rare bad rows are to be feared only while the better model has shown few of them.
    unseen = step**3 / (step + shortfall) if step else 0.0
    if is_area and statistic != "Pairs" and units.squares is not None:
        typical = sums[1] / sums[0]
        unseen += _heavy_negative_variance(metric, is_positive, models, [a, b], units, typical)
    method = "delong" if statistic == "Pairs" else "influence"
    test = t_test(b - a, gains, units, unseen, settings)
    method = method if units.buckets is None else "jackknife"
    return comparison([a, b], (*test, method), len(classes), dropped)


def _heavy_negative_variance(
    metric: str,
    is_positive: Array,
    models: list[Array],
    values: list[float],
    units: Units,
    typical_weights: Array,
) -> float:
    """A sampled negative at the top of a ranking costs much more precision than influences show."""
    positive, negative = typical_weights
    if negative <= positive:
        return 0.0
    with_one_more = _core.score_influences(
        metric,
        np.append(is_positive, False),
        [np.append(scores, scores.max()) for scores in models],
        np.append(np.asarray(units.weights), negative),
        None,
    )[1]
    costs = np.subtract(values, [value for value, _ in with_one_more]) * (1 - positive / negative)
    return float(costs @ costs) / 2


def _class_sums(is_positive: Array, units: Units) -> tuple[Array, Array]:
    """The weights of the positives and of the negatives, and then their squared weights."""
    if units.weights is None:
        positives = np.count_nonzero(is_positive)
        rows = np.array([positives, len(is_positive) - positives], np.float64)
        return rows, rows
    totals = np.bincount(~is_positive, units.weights, 2)
    return totals, totals if units.squares is None else np.bincount(~is_positive, units.squares, 2)


def _effective_rows(totals: Array, squares: Array) -> list[float]:
    """How many equal rows each class is worth."""
    rows: list[float] = np.divide(totals**2, squares, out=np.zeros(2), where=squares > 0).tolist()
    if min(rows) < 2:
        raise NoIntervalError("Comparing scores needs at least two rows of each class.")
    return rows


def _redrawn(
    is_positive: Array, models: list[Array], units: Units, settings: Settings
) -> tuple[list[float], Test]:
    """For a widest gap, which no influence describes. Both models share each draw."""
    _effective_rows(*_class_sums(is_positive, units))
    weights = np.ones(len(is_positive)) if units.weights is None else units.weights * 1.0
    ranked = [_core.score_cells(is_positive, scores) for scores in models]

    def of_models(draws: Floats) -> list[Floats]:
        found = []
        for scores, amounts, cells in ranked:
            by_cell = np.array([np.bincount(cells, own, len(amounts)) for own in draws])
            found.append(_core.score_draws(settings.metric, scores, by_cell))
        return found

    shapes, places, factors = np.ones(len(weights)), np.arange(len(weights)), weights
    if units.buckets is not None:
        found, places = np.unique(units.buckets, return_inverse=True)
        if len(found) < FEWEST_BUCKETS:
            raise no_interval(f"The difference in {settings.metric}", "FewClusters")
    elif units.squares is None:
        shapes, factors = weights, shapes

    def difference(draws: Floats) -> Floats:
        a, b = of_models(draws[:, places] * factors)
        return b - a

    draws = statistics.redraw(shapes, difference, settings.resamples, settings.seed)
    rarer = min(np.count_nonzero(draws <= 0), np.count_nonzero(draws >= 0))
    p_value = min(1.0, 2 * (int(rarer) + 1) / (len(draws) + 1))
    test = statistics.middle(draws, settings.confidence), p_value, "dirichlet"
    return [float(own[0]) for own in of_models(weights[None])], test
