"""How often each true label met each pair of a baseline's and a model's predictions."""

from typing import Any, NamedTuple, Self

import numpy as np

from .. import _core
from .._types import Array

NO_ANSWER = -1
"""Stands in a cell for a prediction that is no class."""


class Units(NamedTuple):
    """The cells, or the rows, that a test sums over. None stands for single independent rows."""

    weights: Array | None = None
    squares: Array | None = None
    """The sums of the rows' squared weights, unless the weights are frequencies."""
    buckets: Array | None = None

    def pick(self, places: Array | slice) -> Units:
        return Units(*(None if column is None else column[places] for column in self))


class Joint(NamedTuple):
    """Each row of `cells` has the places of a true label, the baseline's and the model's."""

    labels: list[Any]
    cells: Array
    units: Units

    @classmethod
    def of_all(cls, counts: _core.PairedCounts, model: int) -> Self:
        cells, *columns = counts.cells(model)
        units, labels = Units(*columns), counts.found_labels()
        if not len(cells) or cells[0, 0] == cells[-1, 0]:
            return cls(labels, cells[:, 1:], units)
        keys = (
            cells[:, 1:]
            if units.buckets is None
            else np.column_stack([units.buckets, cells[:, 1:]])
        )
        order = np.lexsort(keys.T[::-1])
        starts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=NO_ANSWER - 1).any(axis=1))
        weights, squares = (
            None if own is None else np.add.reduceat(own[order], starts) for own in units[:2]
        )
        units = Units(weights, squares, units.pick(order[starts]).buckets)
        return cls(labels, cells[order[starts], 1:], units)

    @classmethod
    def of_groups(
        cls, counts: _core.PairedCounts, model: int, groups: int
    ) -> tuple[Self, list[int]]:
        """The cells of one group after another, with where each starts and the last ends."""
        cells, *columns = counts.cells(model)
        edges = np.searchsorted(cells[:, 0], np.arange(groups + 1)).tolist()
        return cls(counts.found_labels(), cells[:, 1:], Units(*columns)), edges

    def used_labels(self) -> list[Any]:
        """Without those that only other models predict."""
        return [self.labels[at] for at in np.unique(self.cells).tolist() if at != NO_ANSWER]

    def fixed_and_broken(self) -> tuple[Array, Array]:
        """For each label, the weight of its rows that only the model gets right, and only the
        baseline."""
        (truth, *models), weights = self.cells.T, np.asarray(self.units.weights)
        was_right, is_right = models == truth
        sums = np.zeros((2, len(self.labels)), weights.dtype)
        for own, moved in zip(sums, (is_right & ~was_right, was_right & ~is_right), strict=True):
            np.add.at(own, truth[moved], weights[moved])
        return sums[0], sums[1]
