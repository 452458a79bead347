"""Joins labels and cells that turn out to be one, such as those of `1` and `1.0`."""

from typing import Any

import numpy as np

from .._types import Array


def sorted_with_places(labels: list[Any]) -> tuple[list[Any], Any]:
    """The distinct labels in order, and the place among them of each that was given."""
    distinct = sorted(set(labels))
    places = {label: place for place, label in enumerate(distinct)}
    return distinct, np.array([places[label] for label in labels], np.int64)


def merged_cells(cells: Array, amounts: Array) -> tuple[Array, Array]:
    """The distinct rows of `cells` in order, each with the sum of its amounts."""
    if not len(amounts):
        return cells, amounts
    order = np.lexsort(cells.T[::-1])
    cells = cells[order]
    starts = np.flatnonzero(np.append(True, (cells[1:] != cells[:-1]).any(axis=1)))
    return cells[starts], np.add.reduceat(amounts[order], starts)
