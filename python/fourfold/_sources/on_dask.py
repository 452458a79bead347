"""Counts each partition of a Dask collection where it lies, and adds the counts in a tree."""

import uuid
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from .._inputs.dask_rows import are_frames, check_all_dask, map_paired_partitions, paired_arrays
from .._messages import prefixed
from .._types import Data
from .accumulator import Accumulator, added, counted
from .request import Request
from .tables import batches_of

FAN_IN = 8


def _task(function: Callable[..., Any], name: str) -> Any:
    """A name of its own keeps Dask from hashing the function to make one."""
    delayed = import_module("dask").delayed
    return delayed(function, name=f"fourfold-{name}-{uuid.uuid4().hex}")


def _total(parts: list[Any], add: Callable[[list[Any]], Any]) -> Any:
    task = _task(add, "add")
    while len(parts) > 1:
        parts = [task(parts[start : start + FAN_IN]) for start in range(0, len(parts), FAN_IN)]
    return parts[0].compute()


def count_frame[A: Accumulator](frame: Any, request: Request, blank: A) -> A:
    def count(partition: Any, number: int) -> A:
        return counted(blank, batches_of(partition, request, f"Partition {number}"))

    places = request.needed(list(frame.columns), "The dataframe")
    partitions = frame[[frame.columns[place] for place in places]].to_delayed()
    task = _task(count, "count")
    parts = [task(partition, number) for number, partition in enumerate(partitions)]
    total: A = _total(parts, partial(added, blank))
    return total


def count_collections(
    blank: Any, columns: dict[str, Data], keys: dict[str, Data], options: dict[str, Any]
) -> Any:
    """The counts of `blank.update(**columns, by=keys, **options)`, which are Dask collections."""
    arguments, names = list(columns), list(keys)

    def count(number: int, *blocks: Data) -> Any:
        state, by = blank._blank(), dict(zip(names, blocks[len(arguments) :], strict=True))
        with prefixed(f"Partition {number}: "):
            state.update(**dict(zip(arguments, blocks, strict=False)), by=by or None, **options)
        return state

    collections = columns | {f"by[{name!r}]": key for name, key in keys.items()}
    check_all_dask(collections)
    if are_frames(collections):
        parts = map_paired_partitions(count, collections)
    else:
        scores_at = arguments.index("scores") if "scores" in columns else None
        is_multilabel = blank._options.get("multilabel", False)
        blocks = _aligned_blocks(collections, scores_at, options.get("class_axis"), is_multilabel)
        task = _task(count, "count")
        parts = [task(number, *block) for number, block in enumerate(zip(*blocks, strict=True))]
    return _total(parts, sum)


def _aligned_blocks(
    collections: dict[str, Data], scores_at: int | None, class_axis: Any, is_multilabel: bool
) -> list[Any]:
    """The blocks of each array, cut as the first one is. A row's classes stay in one block."""
    arrays = paired_arrays(collections)
    row_axes = 1 if is_multilabel else arrays[0].ndim
    shape, chunks = arrays[0].shape[:row_axes], arrays[0].chunks[:row_axes]
    blocks = []
    for place, array in enumerate(arrays):
        axes = list(range(array.ndim))
        if place == scores_at and -array.ndim <= class_axis < array.ndim:
            del axes[class_axis]
        axes = axes[:row_axes]
        if tuple(array.shape[axis] for axis in axes) != shape:
            raise ValueError(
                f"y_true has the shape {arrays[0].shape}, but another argument has {array.shape}."
            )
        whole = dict.fromkeys(range(array.ndim), -1)
        aligned = array.rechunk(whole | dict(zip(axes, chunks, strict=True)))
        blocks.append(aligned.to_delayed().ravel())
    return blocks
