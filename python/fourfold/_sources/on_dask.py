"""Counts each partition of a Dask collection where it lies, and adds the counts in a tree."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from .._inputs.dask_rows import are_frames, check_all_dask, map_paired_partitions, paired_arrays
from .._state import AnyState
from .._types import Data
from .request import Request
from .tables import pandas_batch
from .tallies import AnyTally, added, counted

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


def _count_partition(
    frame: Any, number: int, request: Request, blanks: Sequence[AnyTally]
) -> list[AnyTally]:
    return counted(blanks, [pandas_batch(frame, request, f"Partition {number}")])


def count_frame(frame: Any, request: Request, blanks: Sequence[AnyTally]) -> list[AnyTally]:
    places = request.needed(list(frame.columns), "The dataframe")
    partitions = frame[[frame.columns[place] for place in places]].to_delayed()
    task = _task(partial(_count_partition, request=request, blanks=blanks), "count")
    parts = [task(partition, number) for number, partition in enumerate(partitions)]
    return list(_total(parts, partial(added, blanks=blanks)))


def count_collections(
    blank: AnyState, columns: dict[str, Data], keys: dict[str, Data], options: dict[str, Any]
) -> AnyState:
    """The counts of `blank.update(**columns, by=keys, **options)`, which are Dask collections."""
    count = partial(_count_blocks, blank, list(columns), list(keys), options)
    collections = columns | {f"by[{name!r}]": key for name, key in keys.items()}
    check_all_dask(collections)
    if are_frames(collections):
        parts = map_paired_partitions(count, collections)
    else:
        scores_at = list(columns).index("scores") if "scores" in columns else None
        is_multilabel = blank._options.get("multilabel", False)
        blocks = _aligned_blocks(collections, scores_at, options.get("class_axis"), is_multilabel)
        task = _task(count, "count")
        parts = [task(number, *block) for number, block in enumerate(zip(*blocks, strict=True))]
    total: AnyState = _total(parts, sum)
    return total


def _count_blocks(
    blank: AnyState,
    arguments: list[str],
    names: list[str],
    options: dict[str, Any],
    number: int,
    *blocks: Data,
) -> AnyState:
    state: Any = blank._with(blank._counts.blank())
    columns = dict(zip(arguments, blocks, strict=False))
    keys = dict(zip(names, blocks[len(arguments) :], strict=True))
    try:
        state.update(**columns, by=keys or None, **options)
    except ValueError as error:
        raise ValueError(f"Partition {number}: {error}") from None
    counts: AnyState = state
    return counts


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
