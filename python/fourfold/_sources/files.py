"""Counts the pieces of files on a few threads, and adds their counts in order."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any, TypeVar

from .._core import thread_limit
from . import columnar
from .batch import Piece
from .labels import value_of
from .paths import File
from .request import Request
from .tallies import AnyTally, add_to, counted

Result = TypeVar("Result")

_MOST_THREADS = 16
"""Past this many, threads only wait for the one that reads."""


def typing_as_stored(files: list[File], request: Request) -> Callable[[Any], Any]:
    """Gives a label from the command line the type that Parquet or Arrow files have it in."""
    kinds = (columnar.has_text_labels(file, request) for file in files if file.is_typed)
    is_text = next((kind for kind in kinds if kind is not None), True)
    return (lambda label: label) if is_text else value_of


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


def count_files(
    files: list[File],
    request: Request,
    blanks: Sequence[AnyTally],
    advance: Callable[[float], None] = lambda _: None,
) -> list[AnyTally]:
    """`advance` is told the bytes of each piece that has been counted."""
    stopped = threading.Event()

    def count(file: File, piece: Piece) -> tuple[File, list[AnyTally]]:
        tallies = counted(blanks, takewhile(lambda _: not stopped.is_set(), piece.batches()))
        advance(piece.size)
        return file, tallies

    totals = [blank.blank() for blank in blanks]
    jobs = (partial(count, file, piece) for file in files for piece in _pieces(file, request))
    threads = min(thread_limit(), _MOST_THREADS)
    with closing(jobs), ThreadPoolExecutor(threads, "fourfold") as pool:
        try:
            for file, tallies in _in_order(jobs, pool, threads):
                try:
                    add_to(totals, tallies)
                except ValueError as error:
                    raise ValueError(f"{file.path}: {error}") from None
            return totals
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)


def _in_order[Result](
    jobs: Iterator[Callable[[], Result]], pool: ThreadPoolExecutor, threads: int
) -> Iterator[Result]:
    """Reads only a few pieces ahead. The order makes sums of floats the same on every machine."""
    first = list(islice(jobs, 2))
    if len(first) < 2 or threads == 1:
        yield from (job() for job in chain(first, jobs))
        return
    running: deque[Future[Result]] = deque()
    for job in chain(first, jobs):
        running.append(pool.submit(job))
        if len(running) > 2 * threads:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
