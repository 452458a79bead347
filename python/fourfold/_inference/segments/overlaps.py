"""How much two segments have in common, where the counts cross too few features to say."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations

import numpy as np

from ..._types import Array, Floats
from .evidence import Evidence
from .grid import Condition, Segment

_MOST_ROUNDS = 50
_CLOSE_ENOUGH = 0.002


class Overlaps:
    def __init__(self, evidence: Evidence) -> None:
        self._grid, self._sizes = evidence.grid, evidence.of_groups[0]
        self._size = cache(self._size_of)

    def _size_of(self, segment: Segment) -> float:
        return float(self._sizes[self._grid.within(segment)].sum())

    def of(self, segment: Segment, others: Sequence[Segment]) -> tuple[Floats, Array]:
        """The size that each of the others shares with it, and whether that is an estimate."""
        common = [_common(segment + other) for other in others]
        is_estimate = np.array([len(own or ()) > self._grid.depth for own in common], bool)
        sizes = np.zeros(len(others))
        known = [at for at, own in enumerate(common) if own and not is_estimate[at]]
        sizes[known] = [self._size(common[at]) for at in known]
        lengths = np.array([len(other) for other in others], int)
        for length in np.unique(lengths[is_estimate]):
            places = np.flatnonzero(is_estimate & (lengths == length)).tolist()
            most = np.minimum([self._size(others[at]) for at in places], self._size(segment))
            sizes[places] = np.minimum(self._fitted([segment + others[at] for at in places]), most)
        return sizes, is_estimate

    def _fitted(self, crossings: list[Segment]) -> Floats:
        """The size that meets all of some conditions, in the most even table of them that has the
        right size for each pair. Iterative proportional fitting finds that."""
        total, count = self._size(()), len(crossings[0])
        alone = np.array([[self._size((own,)) for own in each] for each in crossings]).T / total
        if self._grid.depth == 1:
            return np.asarray(total * alone.prod(axis=0))
        margins = []
        for one, other in combinations(range(count), 2):
            pairs = (_common((each[one], each[other])) for each in crossings)
            both = np.array([self._size(pair) for pair in pairs]) / total
            first, second = alone[one] - both, alone[other] - both
            table = np.maximum([[both, first], [second, 1 - both - first - second]], 0)
            rest = tuple(at for at in range(count) if at not in (one, other))
            margins.append((rest, np.expand_dims(table, rest)))
        shares, corner = np.ones((*[2] * count, len(crossings))), (0,) * count
        for _ in range(_MOST_ROUNDS):
            before = shares[corner].copy()
            for rest, wanted in margins:
                shares *= wanted / np.maximum(shares.sum(axis=rest, keepdims=True), 1e-100)
            if (np.abs(shares[corner] - before) <= _CLOSE_ENOUGH * before + 1e-12).all():
                break
        return np.asarray(total * shares[corner])


def _common(conditions: Sequence[Condition]) -> Segment | None:
    """The segment that meets them all. None if they exclude each other."""
    spans: dict[int, Condition] = {}
    for own in conditions:
        known = spans.get(own.feature, own)
        start, stop = max(known.start, own.start), min(known.stop, own.stop)
        if start >= stop:
            return None
        spans[own.feature] = Condition(own.feature, start, stop)
    return tuple(sorted(spans.values()))
