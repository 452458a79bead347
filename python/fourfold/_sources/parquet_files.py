"""Reads Parquet files: a large one in pieces of row groups, and small ones many to a batch."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetReader

from .arrow_columns import is_text
from .batch import Batch, Piece
from .columnar import Layout, Stored, batch_rows, reading
from .paths import File
from .request import SEVERAL, Request


def _reader(stream: Any, **options: Any) -> Any:
    reader = ParquetReader()
    reader.open(
        stream,
        pre_buffer=False,
        page_checksum_verification=True,
        arrow_extensions_enabled=True,
        # Spark's unit. Nanoseconds would wrap around before the year 1677 and after 2262.
        coerce_int96_timestamp_unit="us",
        **options,
    )
    return reader


def _leaves(reader: Any, schema: Any, columns: list[Stored]) -> dict[tuple[str, ...], list[int]]:
    """Parquet stores a nested column as several, which it numbers through."""
    leaves: dict[tuple[str, ...], list[int]] = {own.path: [] for own in columns}
    if reader.metadata.num_columns == len(schema):
        for own in columns:
            leaves[own.path].append(own.place)
        return leaves
    paths = (path for own in schema for path in _paths_of_leaves(own.type, (own.name,)))
    for at, path in enumerate(paths):
        for end in range(len(path)):
            leaves.get(path[: end + 1], []).append(at)
    return leaves


def _paths_of_leaves(data_type: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Parquet's own paths also name the levels of a list, which differ from writer to writer."""
    data_type = getattr(data_type, "storage_type", data_type)
    if not data_type.num_fields:
        yield path
    for field in map(data_type.field, range(data_type.num_fields)):
        step = (field.name,) if pa.types.is_struct(data_type) else ()
        yield from _paths_of_leaves(field.type, path + step)


class _Plan:
    """Which of a file's leaves to read, and how."""

    def __init__(self, file: File, stream: Any, request: Request) -> None:
        with reading(file):
            reader = _reader(stream)
            schema = reader.schema_arrow
        self.layout = Layout(file, schema, request)
        if self.layout.load_pandas_types():
            self.layout = Layout(file, _reader(stream).schema_arrow, request)
        self.metadata, self._schema = reader.metadata, None
        leaves_of = _leaves(reader, schema, self.layout.columns)
        self.leaves = sorted({at for leaves in leaves_of.values() for at in leaves})
        self.batch_rows = batch_rows(request, self._width(request))
        # Text stays in the codes that the file has it in, and is never spelled out row by row.
        # A dictionary does so unasked, and asking would make it forget that it is ordered.
        stored = (it for name, it in self.layout.stored.items() if name not in request.ids)
        types = ((own.path, own.field.type) for twins in stored for own in twins)
        texts = (path for path, kind in types if is_text(kind) and not pa.types.is_dictionary(kind))
        self.texts = sorted({at for path in texts for at in leaves_of[path]})
        # Spark, Hive and Impala store instants so, and mean UTC without saying it.
        self.instants = [
            name
            for name, (own, *_) in self.layout.stored.items()
            if pa.types.is_timestamp(own.field.type)
            and self.metadata.schema.column(leaves_of[own.path][0]).physical_type == "INT96"
        ]

    def _width(self, request: Request) -> float:
        """About how many scores, or ranked labels, a row has."""
        if not request.list_names:
            return sum(len(request.columns_of(argument)) for argument in SEVERAL)
        groups = map(self.metadata.row_group, range(self.metadata.num_row_groups))
        widths = (
            max(group.column(at).num_values for at in self.leaves) / group.num_rows
            for group in groups
            if group.num_rows
        )
        return max(widths, default=1)

    def coded(self, groups: Sequence[int]) -> list[int]:
        """The leaves of text that pyarrow can read as codes."""

        def is_delta(group: int, leaf: int) -> bool:
            encodings = self.metadata.row_group(group).column(leaf).encodings
            return any(encoding.startswith("DELTA") for encoding in encodings)

        return [at for at in self.texts if not any(is_delta(group, at) for group in groups)]

    def batch(self, table: Any, start: int) -> Batch:
        columns = self.layout.named_in(table, start)
        columns |= {name: columns[name].cast(pa.timestamp("us", "UTC")) for name in self.instants}
        return self.layout.batch(columns, start)

    @cached_property
    def _all_coded(self) -> list[int]:
        return self.coded(range(self.metadata.num_row_groups))

    def read_if_alike(self, stream: Any) -> Any:
        """All the rows of a file that has this one's columns and few rows, or else None."""
        try:
            reader = _reader(stream, read_dictionary=self._all_coded)
            metadata = reader.metadata
            if metadata.num_rows > self.batch_rows or metadata.schema != self.metadata.schema:
                return None
            table = reader.read_all(self.leaves, use_threads=False)
        except pa.ArrowException, OSError:  # Such as another encoding. Its own plan will tell.
            return None
        # Parquet's schemas are equal whatever their structs are called and their Arrow types are.
        self._schema = self._schema or table.schema
        return table if table.schema == self._schema and len(table) == metadata.num_rows else None


def layout_of(file: File, request: Request) -> Layout:
    with file.origin.open_for_arrow(file.path) as stream:
        return _Plan(file, stream, request).layout


def pieces(file: File, request: Request) -> Iterator[Piece]:
    with file.origin.open_for_arrow(file.path) as stream:
        plan = _Plan(file, stream, request)
    metadata = plan.metadata
    groups, start, end = [], 0, 0
    for group in range(metadata.num_row_groups):
        groups.append(group)
        end += metadata.row_group(group).num_rows
        if end - start >= plan.batch_rows or group == metadata.num_row_groups - 1:
            size = file.size * (end - start) / max(metadata.num_rows, 1)
            yield Piece(partial(_batches, file, plan, groups, start, end), size)
            groups, start = [], end


def _batches(file: File, plan: _Plan, groups: list[int], start: int, end: int) -> Iterator[Batch]:
    with file.origin.open_for_arrow(file.path) as stream:
        with reading(file, start + 1):
            options = {"read_dictionary": plan.coded(groups), "buffer_size": file.origin.READ_BYTES}
            reader = _reader(stream, metadata=plan.metadata, **options)
        # pyarrow cannot fill one batch of nested codes from two row groups.
        is_nested = any(len(own.path) > 1 for own in plan.layout.columns)
        runs = [[group] for group in groups] if is_nested else [groups]
        read = partial(
            reader.iter_batches, plan.batch_rows, column_indices=plan.leaves, use_threads=False
        )
        tables = (table for run in runs for table in read(run))
        while start < end:
            with reading(file, start + 1):
                if (table := next(tables, None)) is None:
                    raise OSError("It has fewer rows than its footer says.")
            yield plan.batch(table, start)
            start += len(table)


def batches_together(files: list[File], request: Request) -> Iterator[Batch]:
    """For small files of one partition. An error may name another than the one at fault."""
    plan, tables, rows = None, list[Any](), 0
    for file in files:
        with file.origin.open_whole(file.path) as stream:
            table = plan.read_if_alike(stream) if plan else None
            if plan and tables and (table is None or rows >= plan.batch_rows):
                yield plan.batch(pa.concat_tables(tables), 0)
                tables, rows = [], 0
            if table is None:
                plan = _Plan(file, stream, request)
                table = plan.read_if_alike(stream)
        if table is None:
            plan = None
            yield from (batch for piece in pieces(file, request) for batch in piece.batches())
        else:
            tables.append(table)
            rows += len(table)
    if plan and tables:
        yield plan.batch(pa.concat_tables(tables), 0)
