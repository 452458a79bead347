"""Counts each partition of a Dask dataframe where it lies, and adds the counts in a tree."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from .._inputs.dask_rows import first_partitions
from .accumulator import Accumulator, added, counted
from .cluster_frames import Frame
from .fields import named_columns
from .request import Request
from .tables import batches_of

FAN_IN = 8
_HASH = "fourfold hash of the id"


def named_task(function: Callable[..., Any], name: str) -> Any:
    """A name of its own keeps Dask from hashing the function to make one."""
    delayed = import_module("dask").delayed
    return delayed(function, name=f"fourfold-{name}-{uuid.uuid4().hex}")


def added_in_a_tree(parts: list[Any], add: Callable[[list[Any]], Any]) -> Any:
    task = named_task(add, "add")
    while len(parts) > 1:
        parts = [task(parts[start : start + FAN_IN]) for start in range(0, len(parts), FAN_IN)]
    return parts[0].compute()


def _named_columns(frame: Frame) -> Any:
    return frame.data[[frame.data.columns[at] for at in frame.places()]]


def first_rows(frame: Frame) -> Any:
    """Enough to show the fields of structs, which pandas holds as a dict in each row."""
    return _named_columns(frame).head(1, npartitions=-1)


def heads(frame: Frame, rows: int) -> Iterator[Any]:
    """Tables with its first rows."""
    return first_partitions(_named_columns(frame), rows)


def count_frame[A: Accumulator](frame: Frame, blank: A) -> A:
    asked = frame.without_data()

    def count(partition: Any, number: int) -> A:
        return counted(blank, batches_of(partition, asked.request, asked.partition_name(number)))

    task, partitions = named_task(count, "count"), _named_columns(frame).to_delayed()
    parts = [task(partition, number) for number, partition in enumerate(partitions)]
    total: A = added_in_a_tree(parts, partial(added, blank))
    return total


def count_by_bucket[A: Accumulator](
    frames: Sequence[Frame], count: Callable[[Any, Any], A], blank: A
) -> A:
    """`count` gets a table of each of the two frames, with all their rows of some ids."""
    buckets = max(frame.data.npartitions for frame in frames)

    def shuffled(frame: Frame) -> Any:
        data, with_hash = _named_columns(frame), partial(_with_hash, frame.request, frame.name)
        meta = _with_plain_lists(data._meta).assign(**{_HASH: np.uint64(0)})
        hashed = data.map_partitions(with_hash, meta=meta, enforce_metadata=False)
        return hashed.shuffle(_HASH, ignore_index=True, npartitions=buckets).to_delayed()

    parts = list(map(named_task(count, "count"), *map(shuffled, frames), strict=True))
    total: A = added_in_a_tree(parts, partial(added, blank))
    return total


def _with_hash(request: Request, name: str, partition: Any) -> Any:
    """Dask's own hash would tell 7 from 7.0, and one unit of time from another."""
    import pandas as pd

    from .pairing.ids import TEXT, by_value
    from .pairing.rows import as_arrow

    columns = named_columns(partition, request, name)
    ids = {
        own: by_value(as_arrow(columns[own], own, name), own).cast(TEXT).view("large_binary")
        for own in request.ids
    }
    frame = pd.DataFrame(
        {own: column.to_numpy(zero_copy_only=False) for own, column in ids.items()}
    )
    hashes = pd.util.hash_pandas_object(frame, index=False, categorize=False)
    return _with_plain_lists(partition).assign(**{_HASH: hashes.to_numpy()})


def _with_plain_lists(partition: Any) -> Any:
    """A shuffle goes through Arrow, from which pandas cannot restore its nested Arrow dtypes."""
    plain = partition.copy(deep=False)
    for place, dtype in enumerate(partition.dtypes):
        kind = getattr(dtype, "pyarrow_dtype", None)
        if getattr(getattr(kind, "storage_type", kind), "num_fields", 0):
            lists = partition.iloc[:, place].array.__arrow_array__()
            plain.isetitem(place, lists.to_numpy(zero_copy_only=False))
    return plain
