"""Reads Arrow IPC: a file, a stream, or several streams one after another."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from .arrow_columns import gathered
from .batch import Piece
from .columnar import Layout, reading
from .paths import File
from .request import Request


def _open(stream: Any, offset: int, places: list[int]) -> tuple[Any, Iterator[Any]]:
    """The schema and the batches, of all columns unless `places` picks some."""
    options = pa.ipc.IpcReadOptions(included_fields=places, use_threads=False)
    is_file = offset == 0 and _is_file(stream)
    stream.seek(offset)
    if is_file:
        reader = pa.ipc.open_file(stream, options=options)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    reader = pa.ipc.open_stream(stream, options=options)
    return reader.schema, iter(reader)


def _is_file(stream: Any) -> bool:
    return bool(stream.read_at(6, 0) == b"ARROW1")


def layout_of(file: File, request: Request) -> Layout:
    with file.origin.open_for_arrow(file.path) as stream, reading(file):
        schema, _ = _open(stream, 0, [])
    return Layout(file, schema, request)


def pieces(file: File, request: Request) -> Iterator[Piece]:
    with file.origin.open_for_arrow(file.path) as stream:
        offset, start, unaccounted = 0, 0, file.size
        while True:
            with reading(file, start + 1 if offset else None):
                schema, _ = _open(stream, offset, [])
            layout = Layout(file, schema, request)
            layout.load_pandas_types()
            with reading(file, start + 1):
                _, tables = _open(stream, offset, sorted({own.place for own in layout.columns}))
            for table in gathered(_validated(tables, file, start)):
                size = min(table.nbytes, unaccounted)
                batch = layout.batch(layout.named_in(table, start), start)
                yield Piece(partial(iter, [batch]), size)
                start, unaccounted = start + len(table), unaccounted - size
            with reading(file, start + 1):
                if (offset := stream.tell()) >= stream.size() or _is_file(stream):
                    return


def _validated(tables: Iterator[Any], file: File, start: int) -> Iterator[Any]:
    while True:
        with reading(file, start + 1):
            if (table := next(tables, None)) is None:
                return
            table.validate(full=True)  # The reader trusts offsets, and so does the counting.
        yield table
        start += len(table)
