"""Batches from tables, whose columns come with their types."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .._errors import ArgumentError
from .._inputs.adapters import is_instance
from .._types import Data
from .batch import Batch
from .extras import require
from .request import Request


def typed_batch(columns: Mapping[str, Data], request: Request, source: str, start: int) -> Batch:
    """`columns` are by their requested names, and follow `start` earlier rows."""
    labels = {argument: columns[name] for argument, name in request.labels.items()}
    if request.case == "fold":
        labels = {argument: _folded(column) for argument, column in labels.items()}
    numbers = {argument: _as_number(columns[name]) for argument, name in request.numbers.items()}
    keys = {name: columns[name] for name in request.keys}
    ids = {name: columns[name] for name in request.ids}
    return Batch(labels, numbers, keys, source, lambda index: start + index + 1, ids=ids)


def _folded(column: Data) -> Data:
    require('case="fold"', "pyarrow")
    import pyarrow as pa

    from .arrow_columns import folded

    is_stream = hasattr(column, "__arrow_c_stream__")
    return folded(pa.chunked_array(column) if is_stream else pa.array(column))


def _as_number(column: Data) -> Data:
    if is_instance(column, "pyarrow", "Array", "ChunkedArray"):
        from .arrow_columns import as_number

        return as_number(column)
    is_decimal = is_instance(column, "polars", "Series") and column.dtype.is_decimal()
    return column.cast(float) if is_decimal else column


def _column(table: Any, place: int) -> Data:
    if is_instance(table, "pandas", "DataFrame"):
        return table.iloc[:, place]
    return table.to_series(place) if is_instance(table, "polars", "DataFrame") else table[place]


def stream_batches(
    tables: Iterable[Any], names: list[str], request: Request, source: str
) -> Iterator[Batch]:
    """From tables that each have the columns `names`."""
    places, start = request.find(names, source), 0
    for table in tables:
        columns = {name: _column(table, at) for name, at in places.items()}
        yield typed_batch(columns, request, source, start)
        start += len(table)


def batches_of(table: Any, request: Request, source: str = "The table") -> Iterable[Batch]:
    if is_instance(table, "pandas", "DataFrame") or is_instance(table, "polars", "DataFrame"):
        return stream_batches([table], list(table.columns), request, source)
    if is_instance(table, "pyarrow", "Table", "RecordBatch"):
        return stream_batches([table], table.column_names, request, source)
    if is_instance(table, "polars", "LazyFrame"):
        import polars

        names = table.collect_schema().names()
        # By place, because Polars reads some names as patterns.
        places = request.needed(names, source)
        parts = table.select(polars.nth(places)).collect_batches()
        return stream_batches(parts, [names[place] for place in places], request, source)
    if hasattr(table, "__arrow_c_stream__"):
        require("Reading an Arrow stream", "pyarrow")
        import pyarrow as pa

        reader = pa.RecordBatchReader.from_stream(table)
        return stream_batches(reader, reader.schema.names, request, source)
    raise ArgumentError(
        "The source has to be a path, a list of paths, or a pandas, Polars, Arrow, Dask or Spark "
        f"table, not {type(table).__name__}."
    )
