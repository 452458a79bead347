"""Batches from tables, whose columns come with their types."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .._inputs.adapters import is_instance
from .._inputs.decimals import as_number
from .._types import Data
from .batch import Batch
from .extras import require
from .fields import named_columns, needed_places, with_fields
from .request import Request


def typed_batch(columns: Mapping[str, Data], request: Request, source: str, start: int) -> Batch:
    """`columns` are by their requested names, and follow `start` earlier rows."""
    labels = {argument: columns[name] for argument, name in request.labels.items()}
    numbers = {argument: as_number(columns[name]) for argument, name in request.numbers.items()}
    keys = {name: columns[name] for name in request.keys}
    ids = {name: columns[name] for name in request.ids}
    return Batch(labels, numbers, keys, source, lambda index: start + index + 1, ids=ids)


def stream_batches(tables: Iterable[Any], request: Request, source: str) -> Iterator[Batch]:
    start = 0
    for table in tables:
        yield typed_batch(named_columns(table, request, source, start), request, source, start)
        start += len(table)


def is_in_memory(table: Any) -> bool:
    kinds = {"pandas": ["DataFrame"], "polars": ["DataFrame"], "pyarrow": ["Table", "RecordBatch"]}
    return any(is_instance(table, module, *names) for module, names in kinds.items())


def is_stream(table: Any) -> bool:
    """Of rows that can be had only once. A series or a chunked array streams one bare column."""
    is_column = hasattr(type(table), "__array__") and not hasattr(type(table), "columns")
    return hasattr(table, "__arrow_c_stream__") and not is_column and not is_in_memory(table)


def batches_of(table: Any, request: Request, source: str = "The table") -> Iterable[Batch]:
    if is_in_memory(table):
        return stream_batches([table], request, source)
    if is_instance(table, "polars", "LazyFrame"):
        return stream_batches(_selected(table, request, source).collect_batches(), request, source)
    require("Reading an Arrow stream", "pyarrow")
    import pyarrow as pa

    from .arrow_columns import copied, gathered, without_rows

    reader = pa.RecordBatchReader.from_stream(table)
    named_columns(without_rows(reader.schema), request, source)  # It may have no batch.
    return stream_batches(gathered(reader, copied), request, source)


def _selected(frame: Any, request: Request, source: str) -> Any:
    """Only the named columns of a LazyFrame, and of a struct only the named fields."""
    import polars

    def fields(column: tuple[Any, Any]) -> list[tuple[str, Any]]:
        expression, dtype = column
        own = enumerate(getattr(dtype, "fields", ()))
        return [(field.name, (expression.struct[at], field.dtype)) for at, field in own]

    # By place, because Polars reads some names as patterns.
    schema = enumerate(frame.collect_schema().items())
    columns = [(name, (polars.nth(at), dtype)) for at, (name, dtype) in schema]
    columns = list(with_fields(columns, fields, request))
    places = needed_places([name for name, _ in columns], request, source)
    return frame.select(columns[at][1][0].alias(columns[at][0]) for at in places)
