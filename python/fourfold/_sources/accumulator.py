"""What every source counts its batches into."""

from collections.abc import Iterable
from typing import Protocol, Self

from .batch import Batch


class Accumulator(Protocol):
    """Each thread or worker counts into a blank of its own, so it has to pickle."""

    def blank(self) -> Self: ...
    def count(self, batch: Batch) -> None: ...
    def add(self, other: Self) -> None: ...


def counted[A: Accumulator](like: A, batches: Iterable[Batch]) -> A:
    total = like.blank()
    for batch in batches:
        total.count(batch)
    return total


def added[A: Accumulator](like: A, parts: Iterable[A]) -> A:
    total = like.blank()
    for part in parts:
        total.add(part)
    return total
