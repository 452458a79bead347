"""Brings the batches that `Confusion` takes into rows: masks, class scores and lists of tags."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._errors import ArgumentError
from .._messages import Argument, Message, Row
from .._types import Array, Data
from .adapters import (
    Adapted,
    adapt,
    check_axis_names,
    is_array_like,
    is_instance,
    plain_form,
    to_numpy,
)
from .scalars import simplify, to_numbers
from .score_columns import are_unnamed, check_spare_columns, classes_of_columns

_ROW_TYPES = (list, tuple, set, frozenset, np.ndarray)

_SHORTEST_PLANE = 256
"""Scores whose classes are not the last axis are read in place if that axis is this long."""


def _is_table(data: Data) -> bool:
    return hasattr(data, "columns") or is_instance(data, "scipy.sparse", "sparray", "spmatrix")


def _as_array(data: Data, name: str, numeric: bool) -> Array:
    """Never a `numpy.matrix`, which keeps two dimensions however it is reshaped."""
    array = to_numpy(data, name, numeric)
    if is_instance(array, "numpy.ma", "MaskedArray"):
        return np.ma.array(np.asarray(array), mask=np.ma.getmask(array))
    return np.asarray(array)


def _as_mask(data: Data, name: str) -> Array | None:
    """The data as an array, if it has several dimensions."""
    if _is_table(data):
        if data.shape[1] != 1:
            raise ValueError(
                f"{name} has {data.shape[1]} columns. For indicators, pass multilabel=True."
            )
        return None
    if isinstance(data, list | tuple):
        is_nested = bool(data) and (isinstance(data[0], list | tuple) or _axes(data[0], name) > 0)
        return _as_array(data, name, False) if is_nested else None
    return _as_array(data, name, False) if _axes(data, name) > 1 else None


def _axes(data: Data, name: str) -> int:
    """The dimensions of an array, and zero for anything else."""
    if hasattr(data, "ndim"):
        return int(data.ndim)
    return to_numpy(data, name, False).ndim if is_array_like(data) else 0


def flatten(columns: dict[str, Data]) -> tuple[list[Data], tuple[int, ...] | None]:
    """Each argument with one dimension, and the shape of the first if it had more.

    All need the first one's shape, so that no entry meets another's prediction. Axes of length
    one cannot cause that, and may differ.
    """
    masks = {name: _as_mask(data, name) for name, data in columns.items() if data is not None}
    first, first_mask = next(iter(masks.items()))
    shape = None if first_mask is None else first_mask.shape
    for name, mask in masks.items():
        _check_shapes(first, shape, name, None if mask is None else mask.shape)
    if shape is not None:
        check_axis_names(columns)
    flat = {name: mask.reshape(-1) for name, mask in masks.items() if mask is not None}
    return list((columns | flat).values()), shape


def _check_shapes(
    name: str, shape: tuple[int, ...] | None, other_name: str, other: tuple[int, ...] | None
) -> None:
    """None stands for one dimension, whose length the native module checks."""
    first, second = ([size for size in s or () if size != 1] for s in (shape, other))
    if first != second and max(len(first), len(second)) > 1:
        raise ValueError(
            f"{name} has {f'the shape {shape}' if shape else 'one dimension'}, but {other_name} "
            f"has {f'the shape {other}' if other else 'one dimension'}. Give them the same shape; "
            "scores for each class go in scores=."
        )


def argmax(
    scores: Data, axis: int, shape: tuple[int, ...] | None, classes: list[Any] | None, y_true: Data
) -> Adapted:
    """A column of the class with the highest score, which is found as the rows are counted.

    `y_true` has one dimension. It shows how the names of a dataframe's columns spell the classes.
    """
    if is_instance(scores, "polars", "Series") and hasattr(scores.dtype, "fields"):
        scores = scores.struct.unnest()
    array = _score_array(scores)
    if array.ndim < 2:
        raise ValueError("scores needs an axis of classes. For one score a row, use Curve.")
    if not isinstance(axis, int | np.integer) or not -array.ndim <= axis < array.ndim:
        raise ArgumentError(f"class_axis is {axis!r}, but scores has {array.ndim} axes.")
    axis %= array.ndim
    before, count, after = array.shape[:axis], array.shape[axis], array.shape[axis + 1 :]
    _check_shapes("y_true", shape, "scores without its class axis", before + after)
    if count < 2 or (classes is not None and len(classes) != count):
        wanted = "two or more" if classes is None else len(classes)
        raise ValueError(f"scores has {count} classes along axis {axis}, but needs {wanted}.")
    outer, inner = math.prod(before), math.prod(after)
    if inner >= _SHORTEST_PLANE:
        tables = array.reshape(outer, count, inner).swapaxes(1, 2)
    else:
        tables = np.moveaxis(array, axis, -1).reshape(1, outer * inner, count)
    if axis == 1 and _is_table(scores) and not are_unnamed(names := _column_names(scores)):
        if classes is not None:
            classes = classes_of_columns("scores", names, "classes", classes, "all") or classes
        elif labels := _distinct_labels(y_true):
            classes = classes_of_columns("scores", names, "y_true", labels, "batch")
            check_spare_columns("scores", scores, names, classes or [], labels)
        else:
            # No row will count, and nothing shows whether the classes are numbers or text.
            return Adapted(("objects", np.full(outer, None)))
    entries = np.arange(count) if classes is None else np.array(classes)
    if entries.tolist() != (classes or entries.tolist()):
        entries = np.array(classes, object)
    return Adapted(("argmax", plain_form(tables, "scores"), adapt(entries, "classes", False)))


def _score_array(scores: Data) -> Array:
    """The scores in a numeric dtype that keeps their order, with NaN for a missing one."""
    if is_instance(scores, "scipy.sparse", "sparray", "spmatrix"):
        raise ArgumentError("scores cannot be sparse. Pass scores.toarray().")
    array = np.asarray(scores) if _is_table(scores) else _as_array(scores, "scores", True)
    if array.dtype == object:
        array = to_numbers(array, "scores")
    if not is_instance(array, "numpy.ma", "MaskedArray"):
        return array
    values = np.ma.getdata(array)
    if values.dtype.kind in "iu" and values.itemsize == 8:
        # NaN needs floats, which hold the ranks of large integers where they would round them.
        values = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    return np.where(np.ma.getmaskarray(array), np.nan, values)


def _column_names(frame: Data) -> list[Any]:
    is_arrow = is_instance(frame, "pyarrow", "Table", "RecordBatch")
    return list(frame.column_names if is_arrow else frame.columns)


def _distinct_labels(y_true: Data) -> list[Any]:
    column = Adapted(adapt(y_true, "y_true", False))
    return _core.count_together(column, column, column, "drop", None, None, "raise")[0]


def tag_lists(y_true: Data, y_pred: Data) -> list[tuple[Array, list[Any]]] | None:
    """For both, where each row starts and all the tags. None if they are indicators instead."""
    truth, predicted = _rows(y_true), _rows(y_pred)
    if truth is None or predicted is None:
        if not all(_is_binary_grid(rows) for rows in (truth, predicted) if rows is not None):
            raise ValueError("One of y_true and y_pred lists tags, and the other is a matrix.")
        return None
    if _is_binary_grid(rows := [row for row in truth + predicted if not _is_null(row)]):
        if all(len(set(row)) == len(row) for row in rows):
            raise ValueError(
                "These rows could be indicators, or lists of the tags 0 and 1. Pass a numpy array "
                "for indicators, or sets for tags."
            )
        for name, side in (("y_true", truth), ("y_pred", predicted)):
            if nulls := [place for place, row in enumerate(side) if _is_null(row)]:
                cause = t"{Argument(name)} has no indicators at {Row(nulls[0])}. "
                remedy = t"To mark that row as missing, give it None for each label."
                raise ValueError(Message.of(cause + remedy))
        return None
    return [_flatten_tags(truth, "y_true"), _flatten_tags(predicted, "y_pred")]


def _rows(data: Data) -> list[Any] | None:
    """The rows as Python objects, unless the container is a matrix."""
    if _is_table(data) or (getattr(data, "ndim", 1) > 1 and not _is_text(data)):
        return None
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(data, method):
            return list(getattr(data, method)())
    return list(data) if isinstance(data, list | tuple) else None


def _is_text(data: Data) -> bool:
    """numpy makes a matrix of any lists of tags that happen to be equally long."""
    return isinstance(data, np.ndarray) and data.size > 0 and isinstance(data.flat[0], str | bytes)


def _is_null(value: Any) -> bool:
    if isinstance(value, _ROW_TYPES):
        return False
    value = simplify(value)[0]
    return value is None or value != value


def _is_binary_grid(rows: list[Any]) -> bool:
    """Whether these are equally long sequences of indicator values."""
    if not rows or not isinstance(rows[0], list | tuple | np.ndarray) or len(rows[0]) < 2:
        return False
    return all(
        isinstance(row, list | tuple | np.ndarray)
        and len(row) == len(rows[0])
        and all(simplify(value)[0] in (0, 1, -1) or _is_null(value) for value in row)
        for row in rows
    )


def _flatten_tags(rows: list[Any], name: str) -> tuple[Array, list[Any]]:
    tags: list[Any] = []
    starts = np.zeros(len(rows) + 1, np.int64)
    for place, row in enumerate(rows):
        if isinstance(row, _ROW_TYPES):
            try:
                tags += set(row.tolist() if isinstance(row, np.ndarray) else row)
            except TypeError:
                cause = t"{Argument(name)} has a tag that is no label at {Row(place)}."
                raise ValueError(Message.of(cause)) from None
        elif _is_null(row):
            tags.append(None)
        else:
            cause = t"{Argument(name)} has {row!r:.60} at {Row(place)}. "
            remedy = t"With multilabel=True, a row is a list or set of tags."
            raise ValueError(Message.of(cause + remedy))
        starts[place + 1] = len(tags)
    return starts, tags
