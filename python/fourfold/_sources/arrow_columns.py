"""Brings Arrow columns into the types that are counted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .._types import Array, Data

_GATHERED_ROWS, _GATHERED_BYTES = 1 << 16, 16 << 20


# pyarrow's own conversions import pandas, which takes longer than most scans.
def from_numbers(numbers: Array, is_null: Array | None = None) -> Any:
    valid = None if is_null is None else pa.py_buffer(np.packbits(~is_null, bitorder="little"))
    buffers = [valid, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def _from_values(values: Sequence[Any], data_type: Any) -> Any:
    if not (is_text(data_type) and all(isinstance(own, str | None) for own in values)):
        return pa.array(values, data_type)
    encoded = [(text or "").encode() for text in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    valid = np.packbits(np.array([text is not None for text in values], bool), bitorder="little")
    buffers = list(map(pa.py_buffer, (valid, offsets, b"".join(encoded))))
    return pa.Array.from_buffers(pa.large_string(), len(values), buffers).cast(data_type)


def int64_buffer(column: Any, length: int) -> Array:
    """The values of a column of int64, or the offsets of one of large texts."""
    return np.frombuffer(column.buffers()[1], np.int64, length, 8 * column.offset)


def without_rows(schema: Any) -> Any:
    """`Schema.empty_table` fails on a column of unions."""
    return pa.Table.from_batches([], schema)


def copied(batch: Any) -> Any:
    """For a batch that is held past the next, since a user's stream may refill its arrays."""
    return pa.concat_batches([batch])


def gathered(batches: Iterable[Any], hold: Callable[[Any], Any] = lambda it: it) -> Iterator[Any]:
    """Small record batches as tables of many, since each costs as much as thousands of rows."""
    held, rows, size = list[Any](), 0, 0
    for batch in batches:
        rows, size = rows + len(batch), size + batch.nbytes
        if rows >= _GATHERED_ROWS or size >= _GATHERED_BYTES:
            yield pa.Table.from_batches([*held, batch])
            held, rows, size = [], 0, 0
        else:
            held.append(hold(batch))
    if held:
        yield pa.Table.from_batches(held)


def is_text(data_type: Any) -> bool:
    if pa.types.is_dictionary(data_type):
        return is_text(data_type.value_type)
    # Some writers, such as Impala, store text as plain bytes.
    as_bytes = (pa.binary(), pa.large_binary(), pa.binary_view())
    return data_type in (pa.string(), pa.large_string(), pa.string_view(), *as_bytes)


def in_one_piece(column: Data) -> Any:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def recoded(column: Data, change: Callable[[Any], Any], data_type: Any = None) -> Any:
    """The column with each value changed, at the cost of one call for each distinct value."""
    coded = in_one_piece(column).dictionary_encode()
    changed = [None if value is None else change(value) for value in coded.dictionary.to_pylist()]
    entries = _from_values(changed, data_type or pa.string()).dictionary_encode()
    return pa.DictionaryArray.from_arrays(entries.indices.take(coded.indices), entries.dictionary)


def with_items(lists: Data, change: Callable[[Any], Any]) -> Any:
    """A column of lists of any kind, with the column of all their items changed."""
    lists = in_one_piece(lists)
    lists = getattr(lists, "storage", lists)
    offsets = np.append(0, np.cumsum(lists.value_lengths().fill_null(0), dtype=np.int64))
    return pa.LargeListArray.from_arrays(offsets, change(lists.flatten()), mask=lists.is_null())


def repeated(value: object, rows: int) -> Any:
    if value is None:
        return pa.nulls(rows)
    entries = _from_values([value], pa.string()) if isinstance(value, str) else pa.array([value])
    return pa.DictionaryArray.from_arrays(from_numbers(np.zeros(rows, np.int8)), entries)


def is_list(data_type: Any) -> bool:
    kinds = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
    is_view = isinstance(data_type, pa.ListViewType | pa.LargeListViewType)
    return is_view or (isinstance(data_type, kinds) and not pa.types.is_map(data_type))
