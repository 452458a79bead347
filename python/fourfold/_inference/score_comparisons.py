"""Paired tests of two models' scores."""

import numpy as np

from .. import _core
from .._types import Array, Floats
from . import statistics
from .joint import Units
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


def compare_scores(
    counts: _core.PairedCounts, model: int, settings: Settings, *, has_sampling_weights: bool
) -> Comparison:
    """Of all the groups together."""
    metric, facts = settings.metric, _core.Metric(settings.metric)
    statistic = facts.statistic()
    if statistic == "Gaps":
        raise no_interval(metric, statistic)

    def units_of(classes: Array, weights: Array | None, buckets: Array | None) -> Units:
        squares = (
            None if weights is None or not has_sampling_weights else np.square(weights, dtype=float)
        )
        units = Units(weights, squares, buckets)
        if facts.higher_is_better:  # A loss is a mean over rows of any class.
            check_spread(classes.view(bool), units, metric)
        return units

    if statistic == "Maximum":
        classes, weights, buckets, models = counts.scores(model)
        # A seed has to give the same draws, in whatever order the rows came.
        order = np.lexsort([own for own in (weights, classes, *models, buckets) if own is not None])
        units = units_of(classes, weights, buckets).pick(order)
        return comparison(
            *_redrawn(classes[order] == 1, [own[order] for own in models], units, settings)
        )
    classes, weights, buckets, ((a, of_a), (b, gains)) = counts.influences(metric, model, None)
    units = units_of(classes, weights, buckets)
    sums = _class_sums(classes.view(bool), units)
    rows = _effective_rows(metric, *sums)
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
        # A sampled negative at the top of a ranking costs more precision than influences show.
        positive, negative = sums[1] / sums[0]
        if negative > positive:
            with_one_more = [value for value, _ in counts.influences(metric, model, negative)[3]]
            costs = np.subtract([a, b], with_one_more) * (1 - positive / negative)
            unseen += float(costs @ costs) / 2
    method = "delong" if statistic == "Pairs" else "influence"
    test = t_test(b - a, gains, units, unseen, settings)
    method = method if units.buckets is None else "jackknife"
    return comparison([a, b], (*test, method))


def _class_sums(is_positive: Array, units: Units) -> tuple[Array, Array]:
    """The weights of the positives and of the negatives, and then their squared weights."""
    if units.weights is None:
        positives = np.count_nonzero(is_positive)
        rows = np.array([positives, len(is_positive) - positives], np.float64)
        return rows, rows
    totals = np.bincount(~is_positive, units.weights, 2)
    return totals, totals if units.squares is None else np.bincount(~is_positive, units.squares, 2)


def _effective_rows(metric: str, totals: Array, squares: Array) -> list[float]:
    """How many equal rows each class is worth."""
    rows: list[float] = np.divide(totals**2, squares, out=np.zeros(2), where=squares > 0).tolist()
    if min(rows) < 2:
        raise no_interval(f"The difference in {metric}", "FewScoredRows")
    return rows


def _redrawn(
    is_positive: Array, models: list[Array], units: Units, settings: Settings
) -> tuple[list[float], Test]:
    """For a widest gap, which no influence describes. Both models share each draw."""
    _effective_rows(settings.metric, *_class_sums(is_positive, units))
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
