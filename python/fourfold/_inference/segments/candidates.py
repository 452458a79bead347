"""Tries every segment, with every run of neighbouring ranges, and keeps the promising ones."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._types import Array, Floats
from .evidence import Evidence
from .grid import Condition, Segment

_LEAST_SCORE = 1.3
"""No test makes more than 1.5 times as much of a plain score, and the bar is at least 1.96."""
_LEAST_SIZE = 1e-6
_PER_CONDITION = 4.0
"""What a condition has to add to the squared score, so that noise does not narrow a segment."""


class _Spans(NamedTuple):
    starts: Array
    stops: Array
    neighbours: list[Array]
    """For each way to move one end by one range, the place of the span that comes of it."""


@cache
def _spans(values: int, ranges: int) -> _Spans:
    starts, stops = np.triu_indices(ranges + 1, 1)
    places = np.full((ranges + 2, ranges + 2), -1)
    places[starts, stops] = own = np.arange(len(starts))
    moves = [(-1, 0), (1, 0), (0, -1), (0, 1)] if ranges else []
    moved = (places[starts + down, stops + up] for down, up in moves)
    alone = np.arange(ranges, values)
    unmoved = len(own) + np.arange(len(alone))
    neighbours = [np.append(np.where(other < 0, own, other), unmoved) for other in moved]
    return _Spans(np.append(starts, alone), np.append(stops, alone + 1), neighbours)


def _summed(amounts: Floats, axes: list[_Spans]) -> Floats:
    """From an amount for each crossing of values, one for each crossing of spans."""
    for axis, (starts, stops, neighbours) in enumerate(axes):
        if neighbours:
            below = np.cumulative_sum(amounts, axis=axis, include_initial=True)
            amounts = below.take(stops, axis) - below.take(starts, axis)
    return amounts


class Candidates:
    """`rows` has those of each group."""

    def __init__(self, evidence: Evidence, rows: Array, min_rows: int) -> None:
        self.tries = 0
        self._found: list[tuple[tuple[int, ...], list[_Spans], Array]] = []
        grid, columns = evidence.grid, [np.append(rows, 0), *evidence.of_groups[:3]]
        all_scores, penalties = [], []
        for features, groups in list(grid.groups.items())[1:]:
            axes = [_spans(len(grid.values[own]), grid.joinable[own]) for own in features]
            counted, size, squares, gain = (_summed(own[groups], axes) for own in columns)
            is_tried = (counted >= max(min_rows, 1)) & (counted < rows[0])
            is_tried &= np.minimum(size, evidence.total.size - size) > _LEAST_SIZE
            scores = np.zeros(is_tried.shape)
            scores[is_tried] = evidence.plain_scores(
                *(it[is_tried] for it in (size, squares, gain))
            )
            places = np.flatnonzero(_are_peaks(scores, axes))
            self.tries += (tries := int(np.count_nonzero(is_tried)))
            self._found.append((features, axes, places))
            all_scores.append(scores.flat[places])
            penalty = 2 * math.log(max(tries, 1)) + _PER_CONDITION * len(features)
            penalties.append(np.full(len(places), penalty))
        self._scores, self._penalties = map(np.concatenate, (all_scores, penalties))
        self._starts = np.cumsum([0, *map(len, all_scores)])

    def strongest_first(self, bar: float) -> Array:
        """The numbers of those that may reach this score."""
        numbers = np.flatnonzero(self._scores > bar / 1.5)
        merits = self._scores[numbers] ** 2 - self._penalties[numbers]
        return np.asarray(numbers[np.argsort(-merits, kind="stable")])

    def penalties(self, numbers: Array) -> Floats:
        """To take off their squared scores. Of many tries, the best looks better than it is."""
        return np.asarray(self._penalties[numbers])

    def segment(self, number: int) -> Segment:
        at = int(np.searchsorted(self._starts, number, "right")) - 1
        features, axes, places = self._found[at]
        spans = np.unravel_index(places[number - self._starts[at]], [len(it.starts) for it in axes])
        return tuple(
            Condition(feature, int(axis.starts[span]), int(axis.stops[span]))
            for feature, axis, span in zip(features, axes, spans, strict=True)
        )


def _are_peaks(scores: Floats, axes: list[_Spans]) -> Array:
    """Whether no range more or less makes it stronger. Of equals, the narrower one is the peak."""
    are_peaks = scores > _LEAST_SCORE
    for axis, (starts, stops, neighbours) in enumerate(axes):
        shape = [-1 if own == axis else 1 for own in range(len(axes))]
        shaded = scores * (1 - 1e-9 * (stops - starts)).reshape(shape)
        for others in neighbours:
            are_peaks &= shaded >= shaded.take(others, axis)
    return are_peaks
