"""Counts each partition of a Spark dataframe where it lies, and adds the counts in a tree.

The tree is made of dataframe steps, since Spark Connect has no RDDs.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any

import pyarrow as pa

from .._messages import Message
from .accumulator import Accumulator, added, counted
from .fields import needed_places
from .request import Request
from .tables import stream_batches

LEVELS = (16, 1)
"""The tasks at each level of the tree."""

_SCHEMA = "counts binary"


def count_frame[A: Accumulator](frame: Any, request: Request, blank: A) -> A:
    places = needed_places(frame.columns, request, "The dataframe")
    names = [frame.columns[place] for place in places]

    def count(batches: Iterable[Any]) -> Iterator[Any]:
        source = f"Partition {import_module('pyspark').TaskContext.get().partitionId()}"
        tables = (batch.rename_columns(names) for batch in batches)
        return _packed(lambda: counted(blank, stream_batches(tables, request, source)))

    def add(batches: Iterable[Any]) -> Iterator[Any]:
        parts = (part.as_py() for batch in batches for part in batch[0])
        return _packed(lambda: added(blank, map(_unpacked, parts)))

    # Spark reads dots and backticks in a name as syntax, so the columns get plain names.
    plain = frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))
    counts = plain.select(*(f"c{place}" for place in places)).mapInArrow(count, _SCHEMA)
    for tasks in LEVELS:
        counts = counts.repartition(tasks).mapInArrow(add, _SCHEMA)
    return added(blank, (_unpacked(row[0]) for row in counts.collect()))


def _packed(work: Callable[[], Any]) -> Iterator[Any]:
    """A refusal travels as a result. Raised, it would be retried and wrapped in a Java trace."""
    try:
        outcome = work()
    except ValueError as error:
        outcome = ValueError(Message.of(error))
    yield pa.record_batch([pa.array([pickle.dumps(outcome)], pa.binary())], ["counts"])


def _unpacked(packed: bytes) -> Any:
    outcome = pickle.loads(packed)
    if isinstance(outcome, ValueError):
        raise outcome
    return outcome
