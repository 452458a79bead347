"""Reads a score for each class, or lists of the best classes, in whatever container they come."""

import math
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import numpy as np

from .. import _core
from .._errors import ArgumentError
from .._messages import Argument, Message, Option, Phrase, Row
from .._types import Array, Data
from . import list_columns
from .adapters import Adapted, Form, adapt, is_instance, plain_form
from .scalars import simplify, to_numbers
from .score_columns import (
    are_unnamed,
    check_beside_array,
    check_spare_columns,
    classes_of_columns,
    column_order,
)
from .shapes import as_array, check_shapes, is_table
from .structs import unnested
from .tags import true_tags

_CURVE = Phrase("Curve", command="--score")

type Shape = tuple[int, ...] | None
"""Of the true labels, if they have several dimensions."""

_SHORTEST_PLANE = 256
"""Scores whose classes are not the last axis are read in place if that axis is this long."""
_SMALLEST_SLAB = 1 << 14
"""A slice such as `logits[:, :-1]` is read in place if each sequence has this many scores."""


def argmax(
    scores: Data, axis: int, shape: Shape, classes: list[Any] | None, y_true: Data
) -> Adapted:
    """A column of the class with the highest score, which is found as the rows are counted.

    `y_true` has one dimension. It shows how the names of a dataframe's columns spell the classes.
    """
    scores = unnested(scores)
    tables = _tables(_score_array(scores), axis, shape, classes)
    columns = _column_classes(scores, tables.shape[2], axis, classes, lambda: _labels_in(y_true))
    if columns is None:
        return Adapted(("objects", np.full(tables.shape[1], None)))
    return Adapted(("argmax", plain_form(tables, "scores"), _as_column(columns)))


def matrices(
    scores: Data, axis: int, shape: Shape, classes: list[Any] | None, y_true: Data, ignore: Any
) -> tuple[list[Data], Data]:
    """The scores as matrices that lie one under another, and the class of each of their columns.

    The classes are None if nothing shows them, in which case no row can count.
    """
    scores = unnested(scores)
    parts, width = _parts(scores, axis, shape, classes)
    columns = _column_classes(scores, width, axis, classes, lambda: _labels_in(y_true, ignore))
    return parts, Adapted(_as_column(columns)) if columns else None


def with_indicators(
    y_true: Data, scores: Data, classes: list[Any] | None
) -> tuple[Data, list[Data], list[Any]]:
    """For multilabel rows: indicators, matrices with the same columns, and the label of each."""
    scores = unnested(scores)
    if (tags := true_tags(y_true)) is not None:
        parts, width = _parts(scores, -1, None, classes)
        found = list(dict.fromkeys(simplify(tag)[0] for tag in tags[1] if tag is not None))
        columns = _column_classes(scores, width, -1, classes, lambda: found)
        labels = list(columns or _column_names(scores))
        return _indicators(*tags, labels), parts, labels
    names = _column_names(y_true)
    own = names if names and not are_unnamed(names) else None
    if own and classes and are_unnamed(_column_names(scores)):
        _check_one_order(own, classes)
    if theirs := _column_names(scores):
        if own is None and classes is None:
            check_beside_array("scores", theirs)
        elif len(wanted := own or classes or []) == len(theirs):
            order = column_order("y_true" if own else "classes", wanted, "scores", theirs)
            is_pandas = hasattr(scores, "iloc")
            scores = (
                scores.iloc[:, order] if is_pandas else scores.select([theirs[at] for at in order])
            )
    parts, width = _parts(scores, -1, None, classes)
    return y_true, parts, own or classes or list(range(width))


def _check_one_order(names: list[Any], classes: list[Any]) -> None:
    """Scores without names could lie as the true columns do, or as `classes` lists them."""
    if names != classes and set(names) == set(classes):
        raise ValueError(
            f"The columns of y_true are {names!r:.200}, but classes is {classes!r:.200}, so the "
            "columns of scores could be in either order. Give both one order, or name the scores' "
            "columns in a dataframe."
        )


def _indicators(starts: Array, tags: list[Any], labels: list[Any]) -> Adapted:
    """A missing tag becomes NaN."""
    places = {label: place for place, label in enumerate(labels)} | {None: -1}
    positions = np.array([places.get(simplify(tag)[0], -2) for tag in tags], np.int64)
    if len(strays := np.flatnonzero(positions == -2)):
        row = Row(int(np.searchsorted(starts, strays[0], "right")) - 1)
        cause = t"{Argument('y_true')} has {tags[strays[0]]!r:.60} at {row}, which has no scores. "
        raise ValueError(Message.of(cause + t"Name the columns' labels with {Option('classes')}."))
    values = np.where(positions < 0, np.nan, 1.0)
    return Adapted(("sparse", len(labels), starts, np.maximum(positions, 0), values))


def ranked_places(ranked: Data, shape: Shape) -> list[Data]:
    """A column for each place in the lists, from the best on."""
    if (columns := list_columns.places(ranked)) is not None:
        return columns
    if is_table(ranked):
        return [ranked[name] for name in _column_names(ranked)]
    if shape is None and getattr(ranked, "ndim", 1) == 1:
        rows = [_as_list(row, at) for at, row in enumerate(ranked)]
        return [list(place) for place in zip_longest(*rows)] or [[None] * len(rows)]
    array = as_array(ranked, "ranked", False)
    check_shapes("y_true", shape, "ranked without its last axis", array.shape[:-1])
    if not array.shape[-1]:
        raise ValueError("ranked has no columns, so there is nothing to score.")
    return list(array.reshape(-1, array.shape[-1]).T)


def _as_list(row: Any, at: int) -> Any:
    if isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1:
        return row.tolist() if hasattr(row, "tolist") else row
    if simplify(row)[0] is None or row != row:
        return ()
    cause = t"{Argument('ranked')} has {row!r:.60} at {Row(at)}, not a list of labels in order."
    raise ValueError(Message.of(cause))


def _parts(
    scores: Data, axis: int, shape: Shape, classes: list[Any] | None
) -> tuple[list[Data], int]:
    """Matrices, read where they lie, and their width: zero if every row is null."""
    if axis in (1, -1) and (_is_float_matrix(scores) or _column_names(scores)):
        _check_axes(scores.shape, 1, shape, classes)
        return [scores], scores.shape[1]
    if axis in (1, -1) and (parts := list_columns.matrices(scores, "scores")) is not None:
        if width := parts[0].shape[1]:
            _check_axes((sum(map(len, parts)), width), 1, shape, classes)
        return list(parts), width
    if isinstance(scores, list | tuple) and not scores:
        return [np.zeros((0, 0))], 0
    tables = _tables(_score_array(scores), axis, shape, classes)
    return list(tables) or [tables.reshape(0, tables.shape[2])], tables.shape[2]


def _is_float_matrix(scores: Data) -> bool:
    return type(scores) is np.ndarray and scores.ndim == 2 and scores.dtype.kind == "f"


def _check_axes(sizes: tuple[int, ...], axis: int, shape: Shape, classes: list[Any] | None) -> None:
    check_shapes("y_true", shape, "scores without its class axis", sizes[:axis] + sizes[axis + 1 :])
    if sizes[axis] < 2 or (classes is not None and len(classes) != sizes[axis]):
        wanted = "two or more" if classes is None else len(classes)
        cause = (
            t"{Argument('scores')} has {sizes[axis]} classes along axis {axis}, but needs {wanted}."
        )
        raise ValueError(Message.of(cause))


def _tables(array: Array, axis: int, shape: Shape, classes: list[Any] | None) -> Array:
    """With three axes: two of rows, and then the classes."""
    if array.ndim < 2:
        cause = t"{Argument('scores')} needs an axis of classes. For one score a row, use {_CURVE}."
        raise ValueError(Message.of(cause))
    if not isinstance(axis, int | np.integer) or not -array.ndim <= axis < array.ndim:
        raise ArgumentError(f"class_axis is {axis!r}, but scores has {array.ndim} axes.")
    axis %= array.ndim
    _check_axes(array.shape, axis, shape, classes)
    outer, count = math.prod(array.shape[:axis]), array.shape[axis]
    inner = math.prod(array.shape[axis + 1 :])
    if inner >= _SHORTEST_PLANE:
        return array.reshape(outer, count, inner).swapaxes(1, 2)
    if (
        axis == array.ndim - 1 > 1
        and not array.flags.c_contiguous
        and array.shape[-2] * count >= _SMALLEST_SLAB
    ):
        return array.reshape(-1, array.shape[-2], count)
    last = array if axis == array.ndim - 1 else np.moveaxis(array, axis, -1)
    return last.reshape(1, outer * inner, count)


def _column_classes(
    scores: Data, count: int, axis: int, classes: list[Any] | None, found: Callable[[], list[Any]]
) -> list[Any] | range | None:
    """None if no row has a label, so that nothing shows whether names are numbers or text."""
    names = _column_names(scores) if axis in (1, -1) else []
    if not names or are_unnamed(names):
        return classes if classes and count else range(count)
    if classes is not None:
        return classes_of_columns("scores", names, "classes", classes, "all") or classes
    if not (labels := found()):
        return None
    named = classes_of_columns("scores", names, "y_true", labels, "batch")
    check_spare_columns("scores", scores, names, named or [], labels)
    return named or range(count)


def _as_column(classes: list[Any] | range) -> Form:
    if isinstance(classes, range):
        return "array", np.arange(len(classes))
    entries = np.array(classes)
    return adapt(
        entries if entries.tolist() == classes else np.array(classes, object), "classes", False
    )


def _score_array(scores: Data) -> Array:
    """The scores in a numeric dtype that keeps their order, with NaN for a missing one."""
    if is_instance(scores, "scipy.sparse", "sparray", "spmatrix"):
        raise ArgumentError("scores cannot be sparse. Pass scores.toarray().")
    if (parts := list_columns.matrices(scores, "scores")) is not None:
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
    array = np.asarray(scores) if is_table(scores) else as_array(scores, "scores", True)
    if array.dtype == object and array.ndim == 1 and len(array) and np.ndim(array[0]):
        array = as_array(list(array), "scores", True)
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
    """Empty for anything but a dataframe."""
    is_arrow = is_instance(frame, "pyarrow", "Table", "RecordBatch")
    return list(frame.column_names if is_arrow else getattr(frame, "columns", ()))


def _labels_in(y_true: Data, ignore: Any = None) -> list[Any]:
    counts = _core.ConfusionCounts(None, ignore, "raise", "drop", False)
    counts.update(column := Adapted(adapt(y_true, "y_true", False)), column, None, [], [], False)
    return counts.found_labels()
