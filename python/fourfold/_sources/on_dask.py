"""Counts each partition of a Dask dataframe where it lies, and adds the counts in a tree."""

import uuid
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from .accumulator import Accumulator, added, counted
from .fields import needed_places
from .request import Request
from .tables import batches_of

FAN_IN = 8


def named_task(function: Callable[..., Any], name: str) -> Any:
    """A name of its own keeps Dask from hashing the function to make one."""
    delayed = import_module("dask").delayed
    return delayed(function, name=f"fourfold-{name}-{uuid.uuid4().hex}")


def added_in_a_tree(parts: list[Any], add: Callable[[list[Any]], Any]) -> Any:
    task = named_task(add, "add")
    while len(parts) > 1:
        parts = [task(parts[start : start + FAN_IN]) for start in range(0, len(parts), FAN_IN)]
    return parts[0].compute()


def count_frame[A: Accumulator](frame: Any, request: Request, blank: A) -> A:
    def count(partition: Any, number: int) -> A:
        return counted(blank, batches_of(partition, request, f"Partition {number}"))

    places = needed_places(list(frame.columns), request, "The dataframe")
    partitions = frame[[frame.columns[place] for place in places]].to_delayed()
    task = named_task(count, "count")
    parts = [task(partition, number) for number, partition in enumerate(partitions)]
    total: A = added_in_a_tree(parts, partial(added, blank))
    return total
