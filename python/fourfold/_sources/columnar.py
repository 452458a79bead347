"""Reads Parquet and Arrow IPC files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

import pyarrow as pa

from .arrow_columns import is_text, repeated
from .batch import Batch, Piece
from .extras import require
from .labels import value_of
from .paths import File
from .request import Request, matches
from .tables import typed_batch
from .text_batch import written_keys

BATCH_ROWS = 1 << 18
"""Few enough for the decoded labels to be counted while they are still in the cache."""


@contextmanager
def _reading(file: File, row: int | None = None) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, MemoryError | PermissionError):
            raise
        raise file.damaged(error, row) from None


def _open(file: File) -> Any:
    return pa.OSFile(os.fsencode(file.path))


class _Layout:
    def __init__(self, file: File, schema: Any, request: Request) -> None:
        self.file, self.request = file, request
        places, constants = file.find_columns(schema.names, request)
        self.stored = {name: schema.names[at] for name, at in places.items()}
        self.places = sorted(set(places.values()))
        label_names = request.labels.values()
        types = [schema.types[places[name]] for name in label_names if name in places]
        # A label in a folder's name is of the kind that the stored labels are.
        self.has_text_labels = any(map(is_text, types))
        self.is_untyped = bool(types) and all(map(pa.types.is_null, types))
        self.constants = {
            name: value_of(value) if name in label_names and not self.has_text_labels else value
            for name, value in constants.items()
        }

    def batch(self, table: Any, start: int) -> Batch:
        columns = {name: table[stored] for name, stored in self.stored.items()}
        columns |= {name: repeated(value, len(table)) for name, value in self.constants.items()}
        batch = typed_batch(columns, self.request, self.file.path, start)
        from_folders = self.constants.keys() - self.request.labels.values()
        for name in from_folders.intersection(batch.keys):
            batch.keys[name] = written_keys(columns[name])
        return batch


def _load_pandas_types(schema: Any, request: Request) -> bool:
    """Until pandas has named its periods and bins to pyarrow, they read as bare numbers."""
    keys = (schema.field(at) for name in request.keys for at in matches(name, schema.names))
    types = ((key.metadata or {}).get(b"ARROW:extension:name", b"") for key in keys)
    if is_needed := any(name.startswith(b"pandas.") for name in types):
        require("A key of pandas periods or bins", "pandas")
        import_module("pandas.core.arrays.arrow.extension_types")
    return is_needed


def has_text_labels(file: File, request: Request) -> bool | None:
    """None if its labels have no type, as in a file that was written from no rows."""
    with _reading(file), _open(file) as stream:
        schema = _parquet(stream).schema_arrow if file.format == "parquet" else _ipc(stream, [])[0]
    layout = _Layout(file, schema, request)
    return None if layout.is_untyped else layout.has_text_labels


def _parquet(stream: Any, **options: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(stream, pre_buffer=False, **options)


def parquet_pieces(file: File, request: Request) -> Iterator[Piece]:
    with _reading(file), _open(file) as stream:
        parquet = _parquet(stream)
        if _load_pandas_types(parquet.schema_arrow, request):
            parquet = _parquet(stream)
        metadata, schema = parquet.metadata, parquet.schema_arrow
    layout = _Layout(file, schema, request)
    names = [schema.names[at] for at in layout.places]
    # Text stays in the codes that the file has it in, and is never spelled out row by row.
    # A dictionary does so unasked, and asking would make it forget that it is ordered.
    kinds = {name: schema.field(name).type for name in names}
    coded = [
        name for name, kind in kinds.items() if is_text(kind) and not pa.types.is_dictionary(kind)
    ]
    options = {"read_dictionary": coded, "buffer_size": 1 << 20, "page_checksum_verification": True}

    def batches(groups: list[int], start: int, end: int) -> Iterator[Batch]:
        with _open(file) as stream:
            reader = _parquet(stream, metadata=metadata, **options)
            tables = reader.iter_batches(BATCH_ROWS, groups, names, use_threads=False)
            while start < end:
                with _reading(file, start + 1):
                    if (table := next(tables, None)) is None:
                        raise OSError("It has fewer rows than its footer says.")
                yield layout.batch(table, start)
                start += len(table)

    groups, start, end = [], 0, 0
    for group in range(metadata.num_row_groups):
        groups.append(group)
        end += metadata.row_group(group).num_rows
        if end - start >= BATCH_ROWS or group == metadata.num_row_groups - 1:
            size = file.size * (end - start) / max(metadata.num_rows, 1)
            yield Piece(partial(batches, groups, start, end), size)
            groups, start = [], end


def _ipc(stream: Any, places: list[int]) -> tuple[Any, Iterator[Any]]:
    """The schema and the batches, of all columns unless `places` picks some."""
    options = pa.ipc.IpcReadOptions(included_fields=places, use_threads=False)
    is_stream = stream.read_at(6, 0) != b"ARROW1"
    stream.seek(0)
    if is_stream:
        reader = pa.ipc.open_stream(stream, options=options)
        return reader.schema, iter(reader)
    reader = pa.ipc.open_file(stream, options=options)
    return reader.schema, map(reader.get_batch, range(reader.num_record_batches))


def arrow_pieces(file: File, request: Request) -> Iterator[Piece]:
    with _open(file) as stream:
        with _reading(file):
            schema, _ = _ipc(stream, [])
        _load_pandas_types(schema, request)
        layout = _Layout(file, schema, request)
        _, tables = _ipc(stream, layout.places)
        start, unaccounted = 0, file.size
        while True:
            with _reading(file, start + 1):
                if (table := next(tables, None)) is None:
                    return
                table.validate(full=True)  # The reader trusts offsets, and so does the counting.
            size = min(table.nbytes, unaccounted)
            yield Piece(partial(iter, [layout.batch(table, start)]), size)
            start, unaccounted = start + len(table), unaccounted - size
