"""Picks the weak segments one by one, each for what the others do not explain.

The gains of the rows are regressed on the listed segments. A candidate is listed only if what is
left of its gain is still beyond chance, and one that later ones explain is taken off again.
"""

import math
from collections.abc import Callable, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from ..._types import Array, Floats
from .. import statistics
from .candidates import Candidates
from .evidence import Evidence
from .grid import Segment, with_span
from .overlaps import Overlaps

LEVEL = 0.05
MOST_LISTED = 200

_AT_ONCE = 2000
_BAR_TO_JOIN = 3.0
_RIDGE = 1e-9
"""For parts that add up to another."""
_SLACK = 1.5
"""Where an overlap is an estimate, it may explain this many times as much."""
_MUCH_EXPLAINED = 0.25
"""From this share, a segment's rows vary as those of a weak one do, and not as all rows."""

type Confirm = Callable[[Segment], float]
"""A score from the metric of the segment and that of the rest. Infinite if it sets no bound."""


class Weak(NamedTuple):
    segment: Segment
    p_value: float
    """Two-sided, and times the number of segments that were tried."""


class _Listed(NamedTuple):
    joined: Segment
    parts: list[Segment]
    """The one that was picked, and the ranges that were joined to it."""
    score: float
    merit: float


def weak_segments(
    evidence: Evidence, rows: Array, min_rows: int, limit: int, confirm: Confirm
) -> tuple[list[Weak], int]:
    """The strongest first, and how many were tried. `rows` has those of each group."""
    if evidence.is_blank:
        return [], 0
    candidates = Candidates(evidence, rows, min_rows)
    bar = statistics.normal_quantile(1 - LEVEL / max(candidates.tries, 1))
    search = _Search(evidence, bar, confirm)
    for numbers in batched(candidates.strongest_first(bar), _AT_ONCE, strict=False):
        if len(search.listed) < limit:
            segments = [candidates.segment(number) for number in numbers]
            search.pick_from(segments, candidates.penalties(np.array(numbers)), limit)
    return [
        Weak(own.joined, candidates.tries * math.erfc(own.score / math.sqrt(2)))
        for own in sorted(search.listed, key=lambda own: -own.merit)
    ], candidates.tries


class _Field:
    """Some segments, which are weighed against those that are listed."""

    def __init__(self, evidence: Evidence, overlaps: Overlaps, segments: Sequence[Segment]) -> None:
        self.segments, self.sums = segments, evidence.sums(segments)
        self._evidence, self._overlaps = evidence, overlaps
        self._known: dict[Segment, tuple[Floats, Array]] = {}

    def shared(self, part: Segment) -> tuple[Floats, Array]:
        """What each has in common with it beyond chance, and whether that is an estimate."""
        if part not in self._known:
            sizes, is_estimate = self._overlaps.of(part, self.segments)
            share = self._evidence.sums([part]).size / self._evidence.total.size
            self._known[part] = sizes - self.sums.size * share, is_estimate
        return self._known[part]


class _Search:
    def __init__(self, evidence: Evidence, bar: float, confirm: Confirm) -> None:
        self.evidence, self.bar, self.confirm = evidence, bar, confirm
        self.listed: list[_Listed] = []
        self._overlaps = Overlaps(evidence)
        self._places: dict[Segment, int] = {}
        """Of every part that was ever listed, in the next two."""
        self._among, self._gains = np.zeros((0, 2, 0)), np.zeros(0)

    def _field(self, segments: Sequence[Segment]) -> _Field:
        return _Field(self.evidence, self._overlaps, segments)

    def pick_from(self, segments: list[Segment], penalties: Floats, limit: int) -> None:
        strength = self.evidence.strength(segments, self.evidence.sums(segments))
        kept = np.flatnonzero(strength.sure >= self.bar)
        field = self._field([segments[at] for at in kept])
        (rank, own, sure), penalties = (it[kept] for it in strength), penalties[kept]
        is_open = np.ones(len(kept), bool)
        while len(self.listed) < limit and is_open.any():
            parts = [part for listed in self.listed for part in listed.parts]
            shared = np.reshape([field.shared(part) for part in parts], (len(parts), 2, len(kept)))
            left, is_mixed = self._left(field.sums.size, field.sums.gain, parts, shared)
            passes = np.where(is_mixed, np.minimum(sure, own), sure) * left >= self.bar
            places = np.flatnonzero(is_open & passes)
            merits = (rank[places] * left[places]) ** 2 - penalties[places]
            for at in places[np.argsort(-merits, kind="stable")]:
                is_open[at] = False
                if self._list(field.segments[at], sure[at], rank[at] ** 2 - penalties[at]):
                    break
            else:
                return

    def _left(
        self, sizes: Floats, gains: Floats, parts: list[Segment], shared: Floats
    ) -> tuple[Floats, Array]:
        """The share of its score that the `parts` leave to each of some segments, and whether they
        explain much of it. `shared` has `_Field.shared` for each part."""
        overlaps, are_estimates = shared.swapaxes(0, 1)
        places = [self._places[part] for part in parts]
        among = self._among[places, 0][:, places]
        inverse = np.linalg.inv(among + _RIDGE * np.diag(among.diagonal()))
        effects = overlaps * (inverse @ self._gains[places])[:, None]
        explained = np.where((are_estimates > 0) & (effects < 0), _SLACK * effects, effects).sum(0)
        spread = sizes * (1 - sizes / self.evidence.total.size)
        free = 1 - (overlaps * (inverse @ overlaps)).sum(axis=0) / spread
        left = np.where(free > 1e-6, (1 - explained / gains) / np.sqrt(np.maximum(free, 1e-6)), 0)
        return left, explained / gains > _MUCH_EXPLAINED

    def _remember(self, part: Segment) -> None:
        if part not in self._places:
            self._places[part] = len(self._places)
            field = self._field(list(self._places))
            self._among, self._gains = (
                np.pad(self._among, [(0, 1), (0, 0), (0, 1)]),
                field.sums.gain,
            )
            self._among[-1] = field.shared(part)
            self._among[..., -1] = self._among[-1].T

    def _list(self, segment: Segment, score: float, merit: float) -> bool:
        if any(_are_rivals(segment, own.joined) for own in self.listed):
            return False
        joined, parts = self._joined(segment)
        if joined == segment or (sure := min(self._score(joined), self.confirm(joined))) < self.bar:
            joined, parts, sure = segment, [segment], min(score, self.confirm(segment))
        if sure < self.bar:
            return False
        for part in parts:
            self._remember(part)
        self.listed.append(_Listed(joined, parts, sure, merit))
        overlaps = self._among[self._places[segment], 0]
        for earlier in self.listed[:-1]:
            if overlaps[self._places[earlier.parts[0]]] > 0 and self._is_explained(earlier):
                self.listed.remove(earlier)
        if len(self.listed) > MOST_LISTED:
            raise ValueError(f"More than {MOST_LISTED} segments are weak. Pass a lower limit.")
        return True

    def _is_explained(self, listed: _Listed) -> bool:
        parts = [part for own in self.listed if own is not listed for part in own.parts]
        segments, places = listed.parts[:1], [self._places[part] for part in parts]
        sums, shared = (
            self.evidence.sums(segments),
            self._among[places, :, self._places[segments[0]]],
        )
        (left,), (is_mixed,) = self._left(sums.size, sums.gain, parts, shared[..., None])
        _, (own,), (sure,) = self.evidence.strength(segments, sums)
        return bool(is_mixed and min(sure, own) * left < self.bar)

    def _score(self, segment: Segment) -> float:
        sums = self.evidence.sums([segment])
        if not 0 < sums.size[0] < self.evidence.total.size * (1 - 1e-9):
            return 0.0
        return float(self.evidence.strength([segment], sums).sure[0])

    def _joined(self, segment: Segment) -> tuple[Segment, list[Segment]]:
        """With the neighbouring ranges that are weak too, if less so, and all its parts."""
        parts = [segment]
        for at, (feature, _, _) in enumerate(segment):
            for step in (-1, 1):
                while True:
                    _, start, stop = segment[at]
                    new, ranges = (
                        start - 1 if step < 0 else stop,
                        self.evidence.grid.joinable[feature],
                    )
                    strip = with_span(segment, at, new, new + 1)
                    wider = with_span(segment, at, min(start, new), max(stop, new + 1))
                    if (
                        stop > ranges
                        or new not in range(ranges)
                        or not self._joins(strip, wider, at)
                    ):
                        break
                    segment = wider
                    parts.append(strip)
        return segment, parts

    def _joins(self, strip: Segment, wider: Segment, at: int) -> bool:
        """It has to be worse than the ranges that stay outside too, or a weak crossing would grow
        into a parent that is weak as well."""
        is_taken = any(_are_rivals(strip, own.joined) for own in self.listed)
        if is_taken or self._score(strip) < _BAR_TO_JOIN:
            return False
        own = self.evidence.sums([strip])
        others = np.sum(self.evidence.sums(list(self.evidence.grid.beside(wider, at))), axis=1)
        size, _, gain, squared_gain = others
        if size <= 0:
            return False
        error = np.sqrt(own.squared_gain / own.size**2 + squared_gain / size**2)
        return bool(gain / size - own.gain / own.size >= _BAR_TO_JOIN * error)


def _are_rivals(one: Segment, other: Segment) -> bool:
    """Whether they overlap, and differ only in how far their ranges reach."""
    if [own.feature for own in one] != [own.feature for own in other]:
        return False
    return not any(own.excludes(theirs) for own, theirs in zip(one, other, strict=True))
