"""Counts the pieces of files on a few threads, and adds their counts in order."""

import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain, islice, takewhile
from typing import Any

from .._core import thread_limit
from .._messages import prefixed
from .accumulator import Accumulator, counted
from .batch import Piece
from .extras import require
from .identifying import identified
from .paths import File
from .request import Request

_MOST_THREADS = 16
"""Past this many, threads only wait for the one that reads."""


def _typed_reader(file: File) -> Any:
    """Readers are imported on first use, to keep the command's start short."""
    if file.format == "parquet":
        from . import parquet_files

        return parquet_files
    from . import arrow_files, numpy_files

    return arrow_files if file.format == "arrow" else numpy_files


def has_text_labels(file: File, request: Request) -> bool | None:
    """None if its labels have no type: it is text, or was written from no rows."""
    if not (file := identified(file)).is_typed:
        return None
    answer: bool | None = _typed_reader(file).layout_of(file, request).has_text_labels
    return answer


def _sheet_pieces(file: File, request: Request) -> Iterator[Piece]:
    require("Reading Excel files", "python_calamine")
    from .workbooks import as_csv

    table, dialect = as_csv(file, request)
    for _, piece in _jobs([table], dialect):
        yield piece._replace(size=piece.size * file.size / max(table.size, 1))


def _jobs(files: list[File], request: Request) -> Generator[tuple[File, Piece]]:
    from .text_files import TextFiles

    texts = TextFiles(request)
    for file in map(identified, files):
        if file.is_typed:
            pieces = _typed_reader(file).pieces(file, request)
        else:
            pieces = _sheet_pieces(file, request) if file.format == "excel" else texts.pieces(file)
        yield from ((file, piece) for piece in pieces)
    texts.check_after(files)


def count_files[A: Accumulator](
    files: list[File], request: Request, blank: A, advance: Callable[[float], None] = lambda _: None
) -> A:
    """`advance` is told the bytes of each piece that has been counted."""
    total = blank.blank()
    with closing(counted_pieces(files, request, blank, advance)) as parts:
        for file, part in parts:
            with prefixed(f"{file.path}: "):
                total.add(part)
    return total


def counted_pieces[A: Accumulator](
    files: list[File], request: Request, blank: A, advance: Callable[[float], None]
) -> Generator[tuple[File, A]]:
    """The counts of each piece, in order. Closing this stops its threads."""
    stopped = threading.Event()

    def count(job: tuple[File, Piece]) -> tuple[File, A]:
        file, piece = job
        part = counted(blank, takewhile(lambda _: not stopped.is_set(), piece.batches()))
        advance(piece.size)
        return file, part

    threads = min(thread_limit(), _MOST_THREADS)
    jobs = _jobs(files, request)
    with closing(jobs), ThreadPoolExecutor(threads, "fourfold") as pool:
        try:
            first = list(islice(jobs, 2))
            # Only a few pieces are read ahead. The order makes sums of floats the same everywhere.
            yield from (
                pool.map(count, chain(first, jobs), buffersize=2 * threads)
                if len(first) > 1 and threads > 1
                else map(count, chain(first, jobs))
            )
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
