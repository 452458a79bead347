"""Reads typed columns of lists: those that hold one answer each, and those asked for as lists."""

from dataclasses import replace
from typing import Any

from .._inputs.adapters import is_instance
from .._inputs.decimals import as_number
from .._inputs.list_columns import flat_values, is_vector
from .._inputs.structs import unnested
from .._messages import Argument, Message, Option, Phrase, Row
from .._types import Data
from .batch import Batch
from .extras import require
from .request import Request

_MULTILABEL = Phrase("", scan="For tags, pass multilabel=True.", command="Keep one answer a row.")


def with_one_value_a_row(batch: Batch, request: Request) -> Batch:
    def plain(columns: dict[str, Data]) -> dict[str, Data]:
        single = {name: column for name, column in columns.items() if name not in request.lists}
        return columns | {name: _one_a_row(column, name) for name, column in single.items()}

    with batch.explaining(request):
        return replace(batch, labels=plain(batch.labels), numbers=plain(batch.numbers))


def as_lists(column: Data, argument: str) -> Data:
    """For a column that has to hold a list in each row."""
    if is_instance(column, "polars", "Series") and hasattr(column.dtype, "inner"):
        return column
    if is_instance(column, "pandas", "Series"):
        column = unnested(column)
    column = as_arrow(column, "A column of lists")
    import pyarrow as pa

    from .arrow_columns import is_list

    kind = getattr(column.type, "storage_type", column.type)
    if column.null_count == len(column):
        return pa.nulls(len(column), pa.list_(pa.float32()))
    if not (is_list(kind) or is_vector(kind)):
        cause = t"{Argument(argument)} has the type {kind!s:.80}, and no lists. "
        raise ValueError(Message.of(cause + t"{name_several(argument)}"))
    return column


def name_several(argument: str) -> Message:
    each = "class" if argument == "scores" else "place"
    return Message.of(t"Give {Option(argument)} a column for each {each}, or one column of lists.")


def as_arrow(column: Data, purpose: str) -> Any:
    require(purpose, "pyarrow")
    import pyarrow as pa

    is_stream = hasattr(column, "__arrow_c_stream__")
    return pa.chunked_array(column) if is_stream else pa.array(column)


def _is_null(row: Any) -> bool:
    is_nan = isinstance(row, float) and row != row
    return row is None or is_nan or is_instance(row, "pandas.api.typing", "NAType")


def holds_lists(column: Data) -> bool:
    if is_instance(column, "polars", "Series"):
        return hasattr(column.dtype, "inner")
    if is_instance(column, "pandas", "Series") and column.dtype == object:
        first = next((row for row in column if not _is_null(row)), None)
        return isinstance(first, list | tuple) or getattr(first, "ndim", 0) == 1
    kind = getattr(column, "type", None) or getattr(column.dtype, "pyarrow_dtype", None)
    if kind is None:
        return False
    from .arrow_columns import is_list

    return is_list(kind)


def _one_a_row(column: Data, argument: str) -> Data:
    """A list of one answer is that answer, and an empty one is missing."""
    if not holds_lists(column):
        return column
    lists = as_arrow(column, "A column of lists")
    import pyarrow.compute as pc

    from .arrow_columns import in_one_piece

    lists = in_one_piece(lists)
    lengths = pc.list_value_length(lists).fill_null(0).cast("int64")
    if (row := pc.index(pc.greater(lengths, 1), True).as_py()) >= 0:
        cause = t"{Argument(argument)} has a list of {lengths[row].as_py():,} at {Row(row)}, "
        raise ValueError(Message.of(cause + t"but one value is needed. {_MULTILABEL}"))
    places = pc.if_else(pc.equal(lengths, 1), pc.subtract(pc.cumulative_sum(lengths), 1), None)
    return as_number(flat_values(lists).take(places))
