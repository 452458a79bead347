"""Finds values among others. Unlike a join, that takes linear time however often they repeat."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._core import thread_limit
from ..._types import Array

_FEW = 1 << 16
"""Up to this many values, one hash table fits the cache."""
_MOST_SLOTS_A_ROW = 4


def places_among(values: Any, among: Any) -> Array:
    """For each value the place of an equal one, always the same, or -1.

    Both hold int64 or large binary, without a null or an empty value.
    """
    if not len(values) or not len(among):
        return np.full(len(values), -1)
    if among.type == pa.int64():
        own, theirs = values.to_numpy(), among.to_numpy()
        low, high = min(own.min(), theirs.min()), max(own.max(), theirs.max())
        if (slots := int(high) - int(low) + 1) <= _MOST_SLOTS_A_ROW * len(among):
            table = np.full(slots, -1, np.min_scalar_type(-len(among)))
            table[theirs - low] = np.arange(len(among), dtype=table.dtype)
            return np.asarray(table[own - low], np.int64)
    if len(values) + len(among) <= _FEW:
        return _hashed(values, among)
    return _bucket_by_bucket(values, among)


def _hashed(values: Any, among: Any) -> Array:
    places: Array = pc.index_in(values, among).fill_null(-1).to_numpy().astype(np.int64)
    return places


def _bucket_by_bucket(values: Any, among: Any) -> Array:
    """Small tables stay in the cache, share out over threads, and let Ctrl-C in between."""
    places = np.full(len(values), -1)

    def find(own: Array, theirs: Array) -> None:
        if len(own) and len(theirs):
            found = _hashed(values.take(own), among.take(theirs))
            places[own] = np.where(found < 0, -1, theirs[found])

    with ThreadPoolExecutor(thread_limit(), "fourfold") as pool:
        # An interrupted `map` cancels the calls that have not begun.
        list(pool.map(find, *pool.map(_rows_by_bucket, (values, among))))
    return places


def _rows_by_bucket(values: Any) -> list[Array]:
    buckets = _buckets(values)
    ends = np.bincount(buckets, minlength=256).cumsum()
    return np.split(buckets.argsort(kind="stable"), ends[:-1])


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
