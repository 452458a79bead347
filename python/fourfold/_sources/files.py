"""Counts the pieces of files on threads, and adds their counts in order."""

import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice, takewhile

from .._core import thread_limit
from .._messages import prefixed
from . import pieces
from .accumulator import Accumulator, counted
from .batch import Batch
from .paths import File
from .pieces import Job
from .request import Request

_MOST_THREADS = 64
"""Each has up to three blocks of text in memory. More would only wait for the GIL."""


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

    def counts_of(batches: Callable[[], Iterator[Batch]]) -> A:
        return counted(blank, takewhile(lambda _: not stopped.is_set(), batches()))

    def count(job: Job) -> list[tuple[File, A]]:
        parts = []
        if job.shortcut:
            with suppress(ValueError):
                parts = [(job.pieces[0][0], counts_of(job.shortcut))]
        parts = parts or [(file, counts_of(piece.batches)) for file, piece in job.pieces]
        advance(sum(piece.size for _, piece in job.pieces))
        return parts

    threads = min(thread_limit(), _MOST_THREADS)
    pool = ThreadPoolExecutor(threads, "fourfold")
    jobs = pieces.jobs(
        files, request, partial(pool.map, buffersize=threads) if threads > 1 else map
    )
    with closing(jobs), pool:
        try:
            first = list(islice(jobs, 2))
            # Only a few pieces are read ahead. The order makes sums of floats the same everywhere.
            yield from chain.from_iterable(
                pool.map(count, chain(first, jobs), buffersize=2 * threads)
                if len(first) > 1 and threads > 1
                else map(count, chain(first, jobs))
            )
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
