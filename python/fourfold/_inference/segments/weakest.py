"""From the counts of segments to the table of the weakest."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._types import Array, Floats
from .. import statistics
from ..intervals import CONFIDENCE
from ..joint import Joint, Units
from ..label_comparisons import influences_of
from ..paired_test import FEWEST_BUCKETS, Settings
from ..reasons import NO_SAMPLE, no_interval
from .evidence import Evidence
from .grid import Grid, Segment
from .search import weak_segments


class Figure(NamedTuple):
    """Of some rows: the metric or, with a baseline, its change. NaN where there is none."""

    value: float
    low: float
    high: float
    reason: str
    """The method of the interval, or why there is none."""
    models: tuple[float, ...] = ()
    """With a baseline, the model's metric and the baseline's."""


class Finding(NamedTuple):
    segment: Segment
    rows: int
    own: Figure
    rest: Figure
    p_value: float


def weakest(
    counts: _core.PairedCounts,
    grid: Grid,
    positive: Any,
    settings: Settings,
    bounds: tuple[int, int],
    measure: Callable[[Array], Figure],
    *,
    are_frequencies: bool,
) -> tuple[list[Finding], int]:
    """With how many segments were tried. `bounds` are `min_rows` and `limit`, and `measure` gives
    the figure of some groups."""
    direction = 1 if _core.Metric(settings.metric).higher_is_better else -1
    rows, has_baseline = counts.group_rows(), len(counts.models()[0]) > 1
    evidence = _evidence(counts, grid, positive, settings, direction)
    own = cache(lambda segment: measure(grid.within(segment)))
    rest = cache(lambda segment: measure(grid.outside(segment)))

    def confirm(segment: Segment) -> float:
        """Influences stand in for the metric, which in the end has to be worse itself."""
        if has_baseline and not direction * own(segment).value < 0:
            return 0.0
        gap = direction * (rest(segment).value - own(segment).value)
        reasons = {own(segment).reason, rest(segment).reason}
        if not gap > 0 or ("OneClass" in reasons and not evidence.is_share):
            return 0.0
        error = math.hypot(_reach(own(segment), direction), _reach(rest(segment), -direction))
        if evidence.is_share or not error > 0:
            return math.inf
        return gap / error * statistics.normal_quantile(CONFIDENCE)

    sizes = np.bincount(evidence.groups, evidence.weights, len(rows)) if are_frequencies else rows
    found, tries = weak_segments(evidence, sizes, *bounds, confirm)
    return [
        Finding(segment, int(rows[grid.within(segment)].sum()), own(segment), rest(segment), p)
        for segment, p in found
    ], tries


def _reach(figure: Figure, direction: int) -> float:
    return figure.high - figure.value if direction > 0 else figure.value - figure.low


def _evidence(
    counts: _core.PairedCounts, grid: Grid, positive: Any, settings: Settings, direction: int
) -> Evidence:
    if reason := NO_SAMPLE.get(counts.sampling()):
        raise no_interval(settings.metric, reason)
    models, labels = len(counts.models()[0]), counts.found_labels()
    cells, *columns = counts.cells(models - 1)
    groups, units = np.ascontiguousarray(cells[:, 0]), Units(*columns)
    weights, whole = np.asarray(units.weights), slice(np.searchsorted(groups, 1))
    if len(weights) and weights.min() < 0:
        raise no_interval(settings.metric, "NegativeWeights")
    if units.buckets is not None:
        if len(np.unique(units.buckets[whole])) < FEWEST_BUCKETS:
            raise no_interval(settings.metric, "FewClusters")
        # The buckets tell how weights vary, so only their scale is needed here.
        units = units._replace(squares=weights * (weights[whole].sum() / counts.group_rows()[0]))
    side = len(labels) + 1
    codes = (cells[:, 1].astype(np.int64) * side + cells[:, 2]) * side + cells[:, 3]
    known, firsts = np.unique(codes[whole], return_index=True)
    outcomes = np.searchsorted(known, codes)

    def summed(amounts: Array | None) -> Floats | None:
        return None if amounts is None else np.bincount(outcomes[whole], amounts[whole])

    joint = Joint(labels, cells[firsts, 1:], Units(summed(weights), summed(units.squares)))
    *baseline, model = influences_of(joint, positive, settings, models)
    influences = direction * np.array([model, *(-own for own in baseline)])
    return Evidence(grid, groups, outcomes, units, influences)
