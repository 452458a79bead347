"""Reads multilabel rows that list their tags."""

from typing import Any

import numpy as np

from .._messages import Argument, Message, Row
from .._types import Array, Data
from .scalars import simplify
from .shapes import is_table

type Tags = tuple[Array, list[Any]]
"""Where each row starts, and all the tags."""

_ROW_TYPES = (list, tuple, set, frozenset, np.ndarray)


def tag_lists(y_true: Data, y_pred: Data) -> list[Tags] | None:
    """For both, where each row starts and all the tags. None if they are indicators instead."""
    truth, predicted = _rows(y_true), _rows(y_pred)
    if truth is None or predicted is None:
        if not all(_is_binary_grid(rows) for rows in (truth, predicted) if rows is not None):
            raise ValueError("One of y_true and y_pred lists tags, and the other is a matrix.")
        return None
    return _unless_indicators({"y_true": truth, "y_pred": predicted})


def true_tags(y_true: Data) -> Tags | None:
    """None if they are indicators instead."""
    sides = None if (rows := _rows(y_true)) is None else _unless_indicators({"y_true": rows})
    return sides[0] if sides else None


def _unless_indicators(sides: dict[str, list[Any]]) -> list[Tags] | None:
    if _is_binary_grid(rows := [row for own in sides.values() for row in own if not _is_null(row)]):
        if all(len(set(row)) == len(row) for row in rows):
            raise ValueError(
                "These rows could be indicators, or lists of the tags 0 and 1. Pass a numpy array "
                "for indicators, or sets for tags."
            )
        for name, side in sides.items():
            if nulls := [place for place, row in enumerate(side) if _is_null(row)]:
                cause = t"{Argument(name)} has no indicators at {Row(nulls[0])}. "
                remedy = t"To mark that row as missing, give it None for each label."
                raise ValueError(Message.of(cause + remedy))
        return None
    return [_flatten_tags(rows, name) for name, rows in sides.items()]


def _rows(data: Data) -> list[Any] | None:
    """The rows as Python objects, unless the container is a matrix."""
    if is_table(data) or (getattr(data, "ndim", 1) > 1 and not _is_text(data)):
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


def _flatten_tags(rows: list[Any], name: str) -> Tags:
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
