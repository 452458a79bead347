"""Joins cells that are one, such as those of several groups."""

import numpy as np

from .._types import Array


def merged_cells(cells: Array, amounts: Array) -> tuple[Array, Array]:
    """The distinct rows of `cells` in order, each with the sum of its amounts."""
    if not len(amounts):
        return cells, amounts
    order = np.lexsort(cells.T[::-1])
    cells = cells[order]
    starts = np.flatnonzero(np.append(True, (cells[1:] != cells[:-1]).any(axis=1)))
    return cells[starts], np.add.reduceat(amounts[order], starts)
