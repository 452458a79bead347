"""Check that ten times the rows, classes or groups take about ten times as long.

Each call climbs a ladder of sizes until it is slow enough to judge, and its last step counts.
"""

import ctypes
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np

from benchmarks.attempt import attempt
from benchmarks.filters import matches
from benchmarks.results import Goal, Result
from benchmarks.sweep import objects, sources
from benchmarks.sweep.forms import FORMS, Size
from benchmarks.sweep.shapes import Shape
from benchmarks.sweep.subjects import EVERY_INPUT
from benchmarks.sweep.tasks import Fresh
from benchmarks.timing import seconds_of

GROWTH = 10
LIMIT = 13
LONG_ENOUGH = 0.015
# A step over the limit is measured up to this many more times.
RETRIES = 3
CACHE_BYTES = 64_000_000
INPUT_BYTES = [2_000_000, 20_000_000, 200_000_000]


class Ladder(NamedTuple):
    name: str
    unit: str
    sizes: Sequence[int]
    fresh_at: Callable[[int], Fresh]


def run(filters):
    for ladder in [*_of_functions(), *_of_objects(), *_of_sources()]:
        if matches(name := f"{ladder.name}: scaling with the {ladder.unit}", filters):
            result, failure = attempt(_climb, name, ladder)
            yield result or Result(name, failure=failure)


def _climb(name, ladder):
    def seconds_at(size):
        call = ladder.fresh_at(size)()
        _forget()
        return seconds_of(call)

    ladder.fresh_at(ladder.sizes[0])()()  # It may import something.
    times = {}
    for size in ladder.sizes:
        times[size] = seconds_at(size)
        if len(times) > 1 and times[size] > LONG_ENOUGH:
            break
    small, large = list(times)[-2:]
    for _ in range(RETRIES):
        if times[large] > LIMIT * times[small]:
            times |= {size: min(times[size], seconds_at(size)) for size in (small, large)}
    return Result(
        f"{name}, from {small:,}",
        seconds={"small": times[small], "large": times[large]},
        goals=[Goal("time", times[large] / times[small], LIMIT)],
    )


def _forget():
    """Otherwise only the smaller input is in the cache, and only its scratch is memory in use."""
    _filler().max()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


@cache
def _filler():
    return np.ones(CACHE_BYTES, np.uint8)


def _of_functions():
    def fresh_at(subject, rows):
        return partial(subject.call, subject.calls.fourfold, _inputs(subject.kind, rows))

    for subject in sorted(EVERY_INPUT, key=lambda subject: subject.kind.value):
        row_bytes = sum(column[0].nbytes for column in _inputs(subject.kind, 100).columns)
        least = INPUT_BYTES[0] // row_bytes
        sizes = [least * (size // INPUT_BYTES[0]) for size in INPUT_BYTES]
        yield Ladder(subject.name, "rows", sizes, partial(fresh_at, subject))


@lru_cache(len(INPUT_BYTES))
def _inputs(kind, rows):
    return Shape(rows=rows).build(kind)


def _of_objects():
    def fresh_at(method, form, size, unit, count):
        return method.fresh(form, replace(size, **{unit: count}))

    for form in FORMS:
        for unit, size, counts in _axes(form):
            for method in objects.METHODS:
                if method.may_grow and method.suits(form, size):
                    fresh = partial(fresh_at, method, form, size, unit)
                    yield Ladder(method.title(form), unit, counts, fresh)


def _axes(form):
    """What grows, the size that it grows in, and its steps."""
    rows = objects.fitted(form, Size(10_000)).rows
    yield "rows", Size(rows), [rows, 10 * rows, 100 * rows]
    yield "groups", Size(4 * rows, groups=1), [40, 400, 4_000]
    if form.is_matrix:
        yield "classes", Size(1_000), [10, 100, 1_000]
    elif form.has_classes:
        yield "classes", Size(40_000), [200, 2_000, 20_000]


def _of_sources():
    for source, scans in sources.pairs():
        for scan in scans:
            yield Ladder(scan.title(source), "rows", [20_000, 200_000], partial(scan.fresh, source))
