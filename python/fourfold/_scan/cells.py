"""Joins the cells of labels that turn out to be one, such as `1` and `1.0`."""

from typing import Any

import numpy as np


def sorted_with_places(labels: list[Any]) -> tuple[list[Any], Any]:
    """The distinct labels in order, and the place among them of each that was given."""
    distinct = sorted(set(labels))
    places = {label: place for place, label in enumerate(distinct)}
    return distinct, np.array([places[label] for label in labels], np.int64)


def merged_cells(sides: list[Any], amounts: Any) -> tuple[list[Any], Any]:
    """The distinct cells in order, each with the sum of its amounts."""
    if not len(amounts):
        return sides, amounts
    order = np.lexsort(sides[::-1])
    cells = np.stack(sides)[:, order]
    starts = np.flatnonzero(np.append(True, (cells[:, 1:] != cells[:, :-1]).any(0)))
    return list(cells[:, starts]), np.add.reduceat(amounts[order], starts)
