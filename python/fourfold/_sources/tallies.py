"""A tally counts batches and adds to others of its kind. Every source is counted into tallies."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, Self, TypeVar

from .batch import Batch


class Tally(Protocol):
    def blank(self) -> Self: ...
    def count(self, batch: Batch) -> None: ...
    def add(self, other: Self) -> None: ...
    def result(self) -> Any: ...


AnyTally = TypeVar("AnyTally", bound=Tally)


def counted[AnyTally: Tally](
    blanks: Sequence[AnyTally], batches: Iterable[Batch]
) -> list[AnyTally]:
    tallies = [blank.blank() for blank in blanks]
    for batch in batches:
        for tally in tallies:
            tally.count(batch)
    return tallies


def add_to[AnyTally: Tally](totals: Sequence[AnyTally], part: Sequence[AnyTally]) -> None:
    for total, tally in zip(totals, part, strict=True):
        total.add(tally)


def added[AnyTally: Tally](
    parts: Iterable[Sequence[AnyTally]], blanks: Sequence[AnyTally]
) -> list[AnyTally]:
    totals = [blank.blank() for blank in blanks]
    for part in parts:
        add_to(totals, part)
    return totals
