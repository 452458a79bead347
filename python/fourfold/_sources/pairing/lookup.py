"""Finds values among others. Unlike a join, that takes linear time however often they repeat."""

from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ... import _core
from ..._types import Array
from ..arrow_columns import int64_buffer

_BLOCK = 1 << 18
"""So many values take too little time to hold up Ctrl-C."""
_MOST_SLOTS_A_ROW = 4


def places_among(values: Any, among: Any) -> Array:
    """For each value the place of an equal one, always the same, or -1.

    Both hold int64 or large binary, without a null or an empty value.
    """
    if not len(values) or not len(among):
        return np.full(len(values), -1)
    sides = values, among
    if among.type != pa.int64():
        own, theirs = (int64_buffer(side, len(side) + 1) for side in sides)
        texts = [np.frombuffer(side.buffers()[2], np.uint8) for side in sides]
        return _core.places_among(own, theirs, texts)
    own, theirs = (int64_buffer(side, len(side)) for side in sides)
    low, high = min(own.min(), theirs.min()), max(own.max(), theirs.max())
    if (slots := int(high) - int(low) + 1) > _MOST_SLOTS_A_ROW * len(among):
        return _core.places_among(own, theirs, None)
    table = np.full(slots, -1, np.int32 if len(among) < 2**31 else np.int64)
    places = np.empty(len(values), table.dtype)
    for start, end in _blocks(among):
        table[theirs[start:end] - low] = np.arange(start, end, dtype=table.dtype)
    for start, end in _blocks(values):
        places[start:end] = table[own[start:end] - low]
    return places


def _blocks(values: Any) -> list[tuple[int, int]]:
    return list(pairwise([*range(0, len(values), _BLOCK), len(values)]))
