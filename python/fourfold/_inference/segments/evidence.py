"""How strongly the rows of a segment pull a metric down.

Each row has an influence on the metric of all rows, so a segment is weak if the mean influence of
its rows is below that of the rest. Rows without any, as the negatives are for recall, take no part.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._types import Array, Floats
from ..joint import Units
from .grid import Grid, Segment
from .tails import Tails

BUCKETS = 64
"""Of clusters. Every segment has counts for each, so they are fewer than a `Confusion` has."""

_NOISE = 2.0**-22
"""Influences are differences of nearly equal floats. Relative to the largest, this much is none."""


class Sums(NamedTuple):
    """Over the rows of each of some segments that have an influence."""

    size: Floats
    """A row counts by its weight, relative to that of the rows with the same influence."""
    squared_size: Floats
    gain: Floats
    """Below zero if they are worse than all rows."""
    squared_gain: Floats


class Strength(NamedTuple):
    """Standard normal scores of each of some segments, which are positive if it is worse."""

    rank: Floats
    """Takes rows for independent, and alike in all segments. It tells similar segments apart."""
    own: Floats
    """From the segment's own spread, or that of its clusters."""
    sure: Floats
    """What a p-value can rest on."""


class Evidence:
    def __init__(
        self, grid: Grid, groups: Array, outcomes: Array, units: Units, influences: Floats
    ) -> None:
        """A cell has one of the `groups`, and its outcome has a column of `influences`, with a row
        for the model and one for any baseline. Those sum to its gain. Group 0 has all rows."""
        self.grid, self.groups, self._buckets = grid, groups, units.buckets
        self.weights = weights = np.asarray(units.weights, np.float64)
        squares = weights if units.squares is None else np.asarray(units.squares, np.float64)
        whole = slice(np.searchsorted(groups, 1))
        totals, squared = (
            np.bincount(outcomes[whole], own[whole], influences.shape[1])
            for own in (weights, squares)
        )
        unit = np.abs(influences).max() * _NOISE
        takes_part = (np.abs(influences).max(axis=0) > unit / 2) & (totals > 0)
        gains = influences.sum(axis=0)[takes_part] / unit
        levels = np.unique(np.round(gains), return_inverse=True)[1]
        self.is_blank = not len(levels) or levels.max() == 0
        """Whether all rows fare alike."""
        if self.is_blank:
            return
        totals, squared = totals[takes_part], squared[takes_part]
        typical = (np.bincount(levels, squared) / np.bincount(levels, totals))[levels]
        gains = (gains - np.average(gains, weights=totals)) * typical / typical.max() * _NOISE
        self._tails = Tails(gains, totals / typical)
        self.is_share = levels.max() == 1
        """Then equal metrics mean that rows are alike in all segments."""
        self._step = np.ptp(gains) if self.is_share else -gains.min()
        self._are_rows_alike = self.is_share and units.squares is None and units.buckets is None
        factors = np.zeros((4, len(takes_part)))
        factors[:, takes_part] = 1 / typical, typical**-2, gains / typical, (gains / typical) ** 2
        terms = [
            own.take(outcomes) * amounts
            for own, amounts in zip(factors, (weights, squares) * 2, strict=True)
        ]
        self._sizes, self._gains = terms[0], terms[2]
        count = max(own.max() for own in grid.groups.values()) + 1
        self._starts = np.searchsorted(groups, np.arange(count + 1))
        # One more, which is empty, stands where no row has some values.
        self.of_groups = np.zeros((4, count + 1))
        has_cells = np.flatnonzero(np.diff(self._starts))
        self.of_groups[:, has_cells] = [
            np.add.reduceat(it, self._starts[has_cells]) for it in terms
        ]
        self.total = Sums(*self.of_groups[:, 0])

    def sums(self, segments: Sequence[Segment]) -> Sums:
        each = [self.of_groups[:, self.grid.within(own)].sum(axis=1) for own in segments]
        return Sums(*np.reshape(each, (-1, 4)).T)

    def plain_scores(self, size: Floats, squared_size: Floats, gain: Floats) -> Floats:
        """As `Strength.rank`, if means were normal."""
        spread = self._contrast(size, squared_size, self.total.squared_size)
        return np.asarray(-gain / np.sqrt(spread * self._tails.variance))

    def _contrast(self, size: Floats, squares: Floats, of_all: Floats) -> Floats:
        """The variance of a segment's sum less its share of the total, from that of each sum."""
        share = size / self.total.size
        return squares * (1 - share) ** 2 + np.maximum(of_all - squares, 0) * share**2

    def strength(self, segments: Sequence[Segment], sums: Sums) -> Strength:
        rank = self._against_all_rows(sums)
        if self._buckets is None:
            spread = self._contrast(sums.size, sums.squared_gain, self.total.squared_gain)
            own = -sums.gain / np.sqrt(spread)
            return Strength(rank, own, rank if self._are_rows_alike else np.minimum(rank, own))
        own, inflation = self._by_clusters(segments, sums)
        return Strength(rank, own, np.minimum(rank / np.sqrt(inflation), own))

    def _against_all_rows(self, sums: Sums) -> Floats:
        """The likelihood ratio of two samples, with half a mistake less to allow for whole ones."""
        size, squared_size, gain, _ = sums
        gain = np.minimum(gain + self._step / 2 * squared_size / size, 0)
        sizes = np.array([size, self.total.size - size])
        squares = np.array([squared_size, self.total.squared_size - squared_size])
        rows, means = sizes**2 / np.maximum(squares, 1e-300), np.array([gain, -gain]) / sizes
        if_normal = (rows * means**2).sum(axis=0) / self._tails.variance
        ratio = (rows * self._tails.root(means) ** 2).sum(axis=0) / np.maximum(if_normal, 1e-300)
        return np.asarray(self.plain_scores(size, squared_size, gain) * np.sqrt(ratio))

    def _by_clusters(self, segments: Sequence[Segment], sums: Sums) -> tuple[Floats, Floats]:
        """The scores from the buckets. Those can be too high where a segment happens to lack the
        few clusters that differ, so this also gives how much its clusters widen a variance."""
        buckets = np.asarray(self._buckets)

        def by_bucket(segment: Segment) -> Floats:
            starts = self._starts
            spans = [np.arange(starts[at], starts[at + 1]) for at in self.grid.within(segment)]
            cells = np.concatenate(spans)
            columns = self._sizes, self._gains
            return np.array([np.bincount(buckets[cells], own[cells], BUCKETS) for own in columns])

        sizes, gains = np.reshape(list(map(by_bucket, [(), *segments])), (-1, 2, BUCKETS)).swapaxes(
            0, 1
        )
        contrasts = gains[1:] - np.outer(sums.size / self.total.size, gains[0])
        own = -sums.gain / np.sqrt((contrasts**2).sum(axis=1))
        # The larger the clusters, the more unevenly they fill the buckets.
        squares = np.append(self.total.squared_size, sums.squared_size)
        companions = np.maximum(BUCKETS * sizes.var(axis=1) / squares - 1, 0)
        excess = max(gains[0] @ gains[0] / self.total.squared_gain - 1, 0)
        return own, 1 + excess * companions[1:] / max(companions[0], 1)
