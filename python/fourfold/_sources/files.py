"""Counts the pieces of files on a few threads, and adds their counts in order."""

import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain, islice, takewhile

from .._core import thread_limit
from .._messages import prefixed
from . import columnar
from .accumulator import Accumulator, counted
from .batch import Piece
from .paths import File
from .request import Request

_MOST_THREADS = 16
"""Past this many, threads only wait for the one that reads."""


def _pieces(file: File, request: Request) -> Iterator[Piece]:
    if file.is_typed and file.compression:
        raise ValueError(f"{file.path} is compressed as a whole. Unpack it first.")
    if file.format == "parquet":
        return columnar.parquet_pieces(file, request)
    if file.format == "arrow":
        return columnar.arrow_pieces(file, request)
    if file.format == "json":
        from .json_lines import json_pieces

        return json_pieces(file, request)
    from .delimited import delimited_pieces

    return delimited_pieces(file, request)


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
    jobs = ((file, piece) for file in files for piece in _pieces(file, request))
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
