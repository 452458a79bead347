"""Brings Arrow columns into the types that are counted."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from .._types import Data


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
    entries = pa.array(changed, data_type or pa.string()).dictionary_encode()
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
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), rows), [value])


def is_list(data_type: Any) -> bool:
    kinds = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
    is_view = isinstance(data_type, pa.ListViewType | pa.LargeListViewType)
    return is_view or (isinstance(data_type, kinds) and not pa.types.is_map(data_type))
