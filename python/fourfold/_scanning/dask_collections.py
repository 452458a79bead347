"""Counts the Dask collections that a state's `update` is given, where their partitions lie."""

from typing import Any

from .._inputs.dask_rows import are_frames, check_all_dask, map_paired_partitions, paired_arrays
from .._messages import prefixed
from .._sources.on_dask import added_in_a_tree, named_task
from .._types import Data


def count_collections(
    blank: Any, columns: dict[str, Data], keys: dict[str, Data], options: dict[str, Any]
) -> Any:
    """The counts of `blank.update(**columns, by=keys, **options)`, which are Dask collections."""
    arguments, names = list(columns), list(keys)

    def count(number: int, *blocks: Data) -> Any:
        state, by = blank._blank(), dict(zip(names, blocks[len(arguments) :], strict=True))
        with prefixed(f"Partition {number}: "):
            state._update_from(dict(zip(arguments, blocks, strict=False)), by or None, **options)
        return state

    collections = columns | {f"{blank._KEYS}[{name!r}]": key for name, key in keys.items()}
    check_all_dask(collections)
    if are_frames(collections):
        parts = map_paired_partitions(count, collections)
    else:
        scores_at = arguments.index("scores") if "scores" in columns else None
        is_multilabel = blank._options.get("multilabel", False)
        blocks = _aligned_blocks(collections, scores_at, options.get("class_axis"), is_multilabel)
        task = named_task(count, "count")
        parts = [task(number, *block) for number, block in enumerate(zip(*blocks, strict=True))]
    return added_in_a_tree(parts, sum)


def _aligned_blocks(
    collections: dict[str, Data], scores_at: int | None, class_axis: Any, is_multilabel: bool
) -> list[Any]:
    """The blocks of each array, cut as the first one is. A row's classes stay in one block."""
    arrays = paired_arrays(collections)
    row_axes = 1 if is_multilabel else arrays[0].ndim
    shape, chunks = arrays[0].shape[:row_axes], arrays[0].chunks[:row_axes]
    if any(array.ndim < row_axes for array in arrays):
        chunks = (chunks[0], *shape[1:])  # A key or weight for each image keeps images whole.
    blocks = []
    for place, array in enumerate(arrays):
        axes = list(range(array.ndim))
        if place == scores_at and -array.ndim <= class_axis < array.ndim:
            del axes[class_axis]
        axes = axes[:row_axes]
        if tuple(array.shape[axis] for axis in axes) not in (shape, shape[:1]):
            raise ValueError(
                f"y_true has the shape {arrays[0].shape}, but another argument has {array.shape}."
            )
        whole = dict.fromkeys(range(array.ndim), -1)
        aligned = array.rechunk(whole | dict(zip(axes, chunks, strict=False)))
        blocks.append(aligned.to_delayed().ravel())
    return blocks
