"""Finds values among others. Unlike a join, that takes linear time however often they repeat."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._core import thread_limit
from ..._types import Array

_BLOCK = 1 << 18
"""So many values fit the cache, and take too little time to hold up Ctrl-C."""
_MOST_SLOTS_A_ROW = 4


def places_among(values: Any, among: Any) -> Array:
    """For each value the place of an equal one, always the same, or -1.

    Both hold int64 or large binary, without a null or an empty value.
    """
    places = np.full(len(values), -1, np.int32 if len(among) < 2**31 else np.int64)
    if not len(values) or not len(among):
        return places
    if among.type == pa.int64():
        own, theirs = values.to_numpy(), among.to_numpy()
        low, high = min(own.min(), theirs.min()), max(own.max(), theirs.max())
        if (slots := int(high) - int(low) + 1) <= _MOST_SLOTS_A_ROW * len(among):
            table = np.full(slots, -1, places.dtype)
            for start, end in _blocks(among):
                table[theirs[start:end] - low] = np.arange(start, end, dtype=table.dtype)
            for start, end in _blocks(values):
                places[start:end] = table[own[start:end] - low]
            return places
    if len(values) + len(among) <= _BLOCK:
        places[:] = _hashed(values, among)
    else:
        _bucket_by_bucket(values, among, places)
    return places


def _blocks(values: Any) -> list[tuple[int, int]]:
    return list(pairwise([*range(0, len(values), _BLOCK), len(values)]))


def _hashed(values: Any, among: Any) -> Array:
    return np.asarray(pc.index_in(values, among).fill_null(-1))


class _Sorted(NamedTuple):
    """A block of values, by bucket."""

    values: Any
    rows: Array
    """Where each was before."""
    edges: list[int]

    @classmethod
    def of(cls, values: Any, block: tuple[int, int]) -> Self:
        start, end = block
        buckets = _buckets(values[start:end])
        order = buckets.argsort(kind="stable")
        edges = [0, *np.bincount(buckets, minlength=256).cumsum().tolist()]
        rows = (order + start).astype(np.min_scalar_type(len(values)))
        return cls(values[start:end].take(order), rows, edges)


def _bucket(blocks: list[_Sorted], number: int) -> tuple[Any, Array]:
    parts = [(block, slice(*block.edges[number : number + 2])) for block in blocks]
    values = pa.concat_arrays([block.values[part] for block, part in parts])
    return values, np.concatenate([block.rows[part] for block, part in parts])


def _bucket_by_bucket(values: Any, among: Any, places: Array) -> None:
    """Small hash tables stay in the cache, and share out over threads."""

    def find(number: int) -> None:
        (sought, rows), (known, known_rows) = _bucket(own, number), _bucket(theirs, number)
        found = _hashed(sought, known)
        places[rows[found >= 0]] = known_rows[found[found >= 0]]

    # An interrupted `map` cancels the calls that have not begun.
    with ThreadPoolExecutor(thread_limit(), "fourfold") as pool:
        own, theirs = (
            list(pool.map(partial(_Sorted.of, it), _blocks(it))) for it in (values, among)
        )
        list(pool.map(find, range(256)))


def _buckets(values: Any) -> Array:
    """A byte for each value, equal for equal ones. Arrow has no hash to offer."""
    if values.type == pa.int64():
        mixed = values.to_numpy().view(np.uint64) * np.uint64(0x9E37_79B9_7F4A_7C15)
        return np.asarray(mixed >> np.uint64(56), np.uint8)
    _, offsets, data = values.buffers()
    starts = np.frombuffer(offsets, np.int64)[values.offset :][: len(values) + 1]
    text = np.frombuffer(data, np.uint8)[starts[0] : starts[-1]]
    # The squares spread digits, whose plain sums lie close together.
    sums: Array = np.add.reduceat(text * text, starts[:-1] - starts[0], dtype=np.uint8)
    return sums
