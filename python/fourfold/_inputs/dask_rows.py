"""Pairs the rows of Dask collections, or refuses them where that pairing is not sure.

A shuffle, which a merge or a sort also makes, can order its rows differently in each run. So rows
that have been through one pair up only if every argument takes them from the same run.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from .._types import Data
from .adapters import check_axis_names, is_dask, is_instance

_SHUFFLE_TASK = re.compile("(disk|task|simple|p2p)shuffle|hashjoinp2p")


def computed_together(arguments: dict[str, Data]) -> tuple[Data, ...]:
    """The arguments in local memory, row for row. Without Dask collections, they are unchanged."""
    if "dask" not in sys.modules or not any(map(is_dask, arguments.values())):
        return tuple(arguments.values())
    given = {name: data for name, data in arguments.items() if data is not None}
    check_all_dask(given)
    compute = import_module("dask").compute
    if are_frames(given):
        partitions = compute(*map_paired_partitions(_without_number, given))
        computed = [_joined(parts) for parts in zip(*partitions, strict=True)]
    else:
        computed = compute(*paired_arrays(given))
    return tuple((arguments | dict(zip(given, computed, strict=True))).values())


def first_values(data: Data, rows: int) -> Data:
    """Up to so many, from as few partitions or blocks as hold them. Local data is unchanged."""
    if not is_dask(data):
        return data
    if not _is_frame(data):
        (array,) = paired_arrays({"features": data})
        return array[:rows].compute()
    return _joined(tuple(first_partitions(data, rows)))


def first_partitions(frame: Any, rows: int) -> Iterator[Any]:
    """Cut to its first rows. Each run takes twice as many, so that a shuffle is seldom repeated."""
    partitions, start = frame.to_delayed(), 0
    while rows > 0 and start < len(partitions):
        heads = [own.head(rows) for own in partitions[start : 2 * start + 1]]
        for head in import_module("dask").compute(*heads):
            if rows > 0:
                yield head.head(rows)
                rows -= len(head)
        start = 2 * start + 1


def _without_number(_: int, *partitions: Any) -> tuple[Any, ...]:
    return partitions


def _joined(partitions: tuple[Any, ...]) -> Any:
    """Empty partitions are left out, because their types can be guesses."""
    return import_module("pandas").concat([p for p in partitions if len(p)] or partitions[:1])


def check_all_dask(arguments: dict[str, Data]) -> None:
    lazy = [name for name, data in arguments.items() if is_dask(data)]
    local = [name for name in arguments if name not in lazy]
    if lazy and local:
        raise ValueError(
            f"{lazy[0]} is a Dask collection, but {local[0]} is not, so their rows may be in "
            "different orders. Take both from one dataframe, or wrap a local array with "
            "dask.array.from_array if its order is certain."
        )


def _is_frame(data: Data) -> bool:
    return is_instance(data, "dask.dataframe", "Series", "DataFrame")


def are_frames(collections: dict[str, Data]) -> bool:
    return all(map(_is_frame, collections.values()))


def map_paired_partitions(function: Callable[..., Any], frames: dict[str, Data]) -> list[Any]:
    """A delayed `function(number, *partitions)` for each partition of some series and dataframes.

    They have to come from one dataframe, or else share an index that names each row.
    """
    first, *others = frames.values()
    is_one_frame = _are_of_one_frame([frame.expr for frame in frames.values()])
    is_indexed = first.known_divisions and all(f.divisions == first.divisions for f in others)
    if not (is_one_frame or is_indexed) or any(f.npartitions != first.npartitions for f in others):
        raise ValueError(
            f"The Dask columns {', '.join(frames)} may hold their rows in different orders. "
            "Take them from one dataframe."
        )
    # One expression over all of them, so that a source which they share is read once.
    each = import_module("dask.dataframe").map_partitions(
        partial(_on_partitions, function, is_one_frame),
        *frames.values(),
        meta=(None, object),
        enforce_metadata=False,
    )
    # To carry fewer columns, Dask's optimizer may give each argument a shuffle of its own, or
    # cut a source into other partitions for each.
    may_optimize = _are_of_one_frame(each.expr.optimize(fuse=False).dependencies())
    only_value = import_module("dask").delayed(_only_value, name=f"fourfold-{os.urandom(16).hex()}")
    return [only_value(part) for part in each.to_delayed(optimize_graph=may_optimize)]


def _are_of_one_frame(expressions: list[Any]) -> bool:
    """Whether each is made, partition by partition, from the same source or shuffle."""
    return bool(import_module("dask.dataframe.dask_expr._expr").are_co_aligned(*expressions))


def _on_partitions(
    function: Callable[..., Any],
    is_one_frame: bool,
    *partitions: Any,
    partition_info: dict[str, Any] | None = None,
) -> Any:
    number = (partition_info or {}).get("number", 0)
    # An index that was passed as a column is its own index.
    first, *others = (getattr(partition, "index", partition) for partition in partitions)
    if not all(map(first.equals, others)) or not (is_one_frame or first.is_unique):
        raise ValueError(
            f"The Dask columns may hold different rows in partition {number}. "
            "Take them from one dataframe."
        )
    return import_module("pandas").Series([function(number, *partitions)], dtype=object)


def _only_value(series: Any) -> Any:
    return series.iloc[0]


def paired_arrays(collections: dict[str, Data]) -> list[Any]:
    """Each as a Dask array of known shape, whose entries pair up by position."""
    check_axis_names(collections)
    arrays = [_as_array(data, name) for name, data in collections.items()]
    if len(set(map(_shuffles, arrays))) > 1:
        raise ValueError(
            f"The Dask collections {', '.join(collections)} do not come from one run of a shuffle "
            "or merge, so their rows may be in different orders. Pass series of one dataframe."
        )
    return [
        array.copy().compute_chunk_sizes() if any(size != size for size in array.shape) else array
        for array in arrays
    ]


def _as_array(data: Data, name: str) -> Any:
    if not _is_frame(data):
        return import_module("dask.array").asarray(data)
    if data.ndim > 1 and len(data.columns) > 1:
        raise ValueError(
            f"{name} is a Dask dataframe beside a Dask array, which would lose its column names. "
            "Take all from one dataframe, or pass its to_dask_array() to go by position."
        )
    return data.to_dask_array()


def _shuffles(array: Any) -> frozenset[str]:
    """An array that was made from a dataframe shows its history only in the names of its tasks."""
    tasks = {str(key[0] if isinstance(key, tuple) else key) for key in array.__dask_graph__()}
    return frozenset(filter(_SHUFFLE_TASK.search, tasks))
