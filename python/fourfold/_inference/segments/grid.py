"""Which group of the counts holds which values of which features."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np

from ..._types import Array


class Condition(NamedTuple):
    """A feature has one of the values at these places. Only ranges span more than one."""

    feature: int
    start: int
    stop: int

    def excludes(self, other: Condition) -> bool:
        is_apart = self.stop <= other.start or other.stop <= self.start
        return self.feature == other.feature and is_apart


type Segment = tuple[Condition, ...]
"""In the order of the features. The empty one has all rows."""


def feature_sets(features: int, depth: int) -> list[tuple[int, ...]]:
    """In the order in which the counts number them."""
    return [own for size in range(depth + 1) for own in combinations(range(features), size)]


def single_values(keys: Sequence[list[Any]]) -> list[list[Any]]:
    """Each feature's values in order, with None last, from the key columns of the counts."""
    numbers, *features = keys
    starts = np.searchsorted(numbers, np.arange(1, len(features) + 2)).tolist()
    spans = pairwise(starts)
    return [column[start:end] for column, (start, end) in zip(features, spans, strict=True)]


class Grid:
    def __init__(self, keys: Sequence[list[Any]], are_ranges: list[bool], depth: int) -> None:
        self.depth, self.values = depth, single_values(keys)
        self.joinable = [
            len(own) - (None in own[-1:]) if is_cut else 0
            for own, is_cut in zip(self.values, are_ranges, strict=True)
        ]
        """For each feature, how many of its first values are ranges."""
        self.groups: dict[tuple[int, ...], Array] = {}
        """For each set of features, the group at each of their values, or -1."""
        places = [{value: at for at, value in enumerate(own)} for own in self.values]
        sets = feature_sets(len(self.values), depth)
        starts = np.searchsorted(keys[0], np.arange(len(sets) + 1)).tolist()
        for features, (start, end) in zip(sets, pairwise(starts), strict=True):
            groups = np.full([len(places[own]) for own in features], -1)
            at = ([places[own][value] for value in keys[1 + own][start:end]] for own in features)
            groups[tuple(at)] = np.arange(start, end) if features else start
            self.groups[features] = groups

    def within(self, segment: Segment) -> Array:
        groups = self.groups[tuple(own.feature for own in segment)]
        found = np.ravel(groups[tuple(slice(own.start, own.stop) for own in segment)])
        return np.asarray(found[found >= 0])

    def outside(self, segment: Segment) -> Array:
        """Groups that have each of the other rows once."""
        parts = (own for at in range(len(segment)) for own in self.beside(segment[: at + 1], at))
        return np.concatenate([self.within(part) for part in parts])

    def beside(self, segment: Segment, at: int) -> Iterator[Segment]:
        """What lies below one of its conditions, and what lies above."""
        feature, start, stop = segment[at]
        for span in (0, start), (stop, len(self.values[feature])):
            yield with_span(segment, at, *span)


def with_span(segment: Segment, at: int, start: int, stop: int) -> Segment:
    return (*segment[:at], Condition(segment[at].feature, start, stop), *segment[at + 1 :])
