"""Decides which features are cut into ranges, and where."""

import math
import numbers
import sys
from collections.abc import Iterable, Mapping
from decimal import ROUND_FLOOR, Context, Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from .. import _core
from .._errors import ArgumentError
from .._messages import Message, Option
from .._types import Array, Data
from .adapters import is_instance
from .decimals import as_number
from .key_values import SPELLINGS
from .keys import KeyColumn, key_column

type Edges = list[float] | None
"""They rise, and each is the low end of a range. None keeps each value as it is."""

FEW_VALUES = 20
"""Whole numbers with up to so many values are taken for codes or counts, and are not cut."""
FIRST_ROWS = 1_000_000
"""Of a source that comes in batches, these settle the edges."""

_COLUMNS = ("pandas", "Series"), ("polars", "Series"), ("pyarrow", "Array", "ChunkedArray")
_GLANCE, _SAMPLE = 100, 20_000
_RANGES = 10
_ROUNDING = 0.001
"""The share of the rows that an edge may pass, to have fewer digits."""


def checked_bins(bins: Mapping[str, Iterable[float] | None] | None) -> dict[str, Edges]:
    if not isinstance(bins, Mapping | None):
        raise ArgumentError('bins has to be a dict of edges, as in bins={"age": [18, 40, 65]}.')
    return {str(name): _checked_edges(str(name), own) for name, own in (bins or {}).items()}


def _checked_edges(name: str, given: Any) -> Edges:
    if given is None:
        return None
    is_list = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    listed = list(given) if is_list else []
    if is_list and all(isinstance(own, numbers.Real | Decimal) for own in listed):
        # Through text, so that the float32 0.7 stays 0.7.
        edges = [float(str(own) if isinstance(own, np.floating) else own) for own in listed]
        finite = [_plain(edge) for edge in edges if math.isfinite(edge)]
        if finite and all(low < high for low, high in pairwise(edges)):
            return finite
    cause = f"for {name!r} has to list numbers that rise, where ranges meet, not {given!r:.80}."
    raise ArgumentError(Message.of(t"{Option('bins')} {cause}"))


def _plain(edge: float) -> float:
    return int(edge) if edge.is_integer() and abs(edge) < 2**53 else edge


def feature_column(name: str, data: Data) -> KeyColumn:
    """As a key, except that decimals are numbers."""
    if is_instance(data, "pandas", "Series") and getattr(data.dtype, "type", None) is Decimal:
        data = data.array.__arrow_array__()
    holds_objects = type(data) in (list, tuple) or str(getattr(data, "dtype", "")) == "object"
    if holds_objects and isinstance(next((it for it in data if it is not None), None), Decimal):
        data = [float(own) if isinstance(own, Decimal) else own for own in data]
    _check_few_times(name, data := as_number(data))
    return key_column(data)


def _check_few_times(name: str, data: Data) -> None:
    """Each distinct date or time is written out as a key, which takes too long for millions."""
    is_column = (isinstance(data, np.ndarray) and data.ndim == 1) or any(
        is_instance(data, *own) for own in _COLUMNS
    )
    if is_column and len(data) > 2 * _SAMPLE and key_column(data[:_GLANCE]).style in SPELLINGS:
        _, codes, *_ = key_column(data[:: len(data) // _SAMPLE]).data
        _core.check_crossings([(name, len(np.unique(codes)), False)], 1)


def numbers_in(name: str, column: KeyColumn, rows: int = sys.maxsize) -> Array | None:
    """Its first rows as floats. None if it holds something else, or categories."""
    return None if column.style else _core.feature_numbers(name, column.data, rows)


def edges_of(values: Array | None) -> Edges:
    """The deciles, or each of a few values that are not all whole. It sorts the values."""
    if values is None:
        return None
    values.sort()
    values = values[: np.searchsorted(values, np.nan)]
    starts = np.flatnonzero(values[1:] != values[:-1]) + 1
    if len(starts) < FEW_VALUES:
        distinct = np.append(values[:1], values[starts])
        if (np.isfinite(distinct) & (distinct == np.floor(distinct))).all():
            return None
        each = [_plain(float(str(own))) for own in distinct if np.isfinite(own)]
        return each + _below_infinity(values) or [0]
    edges, below = [], 0
    for place in np.arange(1, _RANGES) * len(values) // _RANGES:
        start = int(np.searchsorted(values, values[place]))
        # A value that fills a tenth of the rows, such as zero, gets a range of its own.
        start = start if start > below else int(np.searchsorted(values, values[place], "right"))
        if below < start < len(values) and np.isfinite(values[start]):
            edges.append(_shortened(values, start))
            below = start
    if values[(_RANGES - 1) * len(values) // _RANGES] == np.inf:
        edges += _below_infinity(values)
    return sorted(set(edges)) or [0]


def _below_infinity(values: Array) -> list[float]:
    """An edge that sets infinity apart from the other sorted values, if there are both."""
    others = int(np.searchsorted(values, np.inf))
    if others in (0, len(values)) or not np.isfinite(values[others - 1]):
        return []
    largest = Decimal(str(values[others - 1]))
    edge = float(Context(1).next_plus(largest)) if largest else 1.0
    return [_plain(edge)] if edge <= float(np.finfo(values.dtype).max) else []


def _shortened(values: Array, start: int) -> float:
    """An edge with few digits, at or just below one of the sorted values."""
    exact = Decimal(str(values[start]))
    shorter = (float(Context(digits, ROUND_FLOOR).plus(exact)) for digits in range(1, 18))
    least = start - _ROUNDING * len(values)
    with np.errstate(over="ignore"):
        fitting = (it for it in shorter if np.searchsorted(values, values.dtype.type(it)) >= least)
        return _plain(next(filter(math.isfinite, fitting), float(exact)))
