"""The `scan` of every kind of state."""

from collections.abc import Iterable
from typing import Any

from .._sources.request import Request
from .._sources.sources import Sources
from .._types import Column
from .kinds import accumulator_for
from .reading import Reading


def scan[S](
    blank: S,
    source: Any,
    labels: dict[str, Column],
    numbers: dict[str, Column],
    weight: Column | None,
    by: Column | Iterable[Column] | None,
    truth: Any,
    on: Column | Iterable[Column] | None,
    reading: Reading,
) -> S:
    """The counts of the rows in `source`, of the kind and with the options of `blank`."""
    if unknown := reading.keys() - Reading.__optional_keys__:
        raise TypeError(f"scan() got an unexpected keyword argument {min(unknown)!r}")
    request = Request.of(labels, numbers, weight, by, **reading)
    accumulator = accumulator_for(blank, request)
    sources = Sources(source, truth, on, request)
    result: S = sources.count(accumulator, accumulator.options["missing"]).result()
    return result
