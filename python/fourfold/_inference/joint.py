"""How often each true label met each pair of two models' predictions."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._inputs.sampling import Sample, squared
from .._types import Array, Data

NO_ANSWER = -1
"""Stands in a cell for a prediction that is no class."""


class Units(NamedTuple):
    """The cells, or the rows, that a test sums over. None stands for single independent rows."""

    weights: Array | None = None
    squares: Array | None = None
    """The sums of the rows' squared weights, unless the weights are frequencies."""
    buckets: Array | None = None


class Joint(NamedTuple):
    """Each row of `cells` has the places of a true label, a's and b's, or `NO_ANSWER`."""

    labels: list[Any]
    cells: Array
    units: Units
    rows: int
    dropped: int

    def renamed(self, name_of: Callable[[Any], Any]) -> Joint:
        """A label that is renamed to None is no answer."""
        return joined([self._replace(labels=list(map(name_of, self.labels)))], sorted)


def squares_of(weights: Data) -> Array:
    if (squares := squared(weights)) is None:
        raise OverflowError("The weights are too large or too small to square. Scale them.")
    return squares


def count_joint(columns: Sequence[Data], sample: Sample, rules: tuple[Data, Any, str]) -> Joint:
    """`rules` are `classes`, `ignore` and `unknown`."""
    of_rows = sample.buckets()

    def count(weights: Data) -> tuple[list[Any], Array, Array, Array, int, int]:
        return _core.count_together(columns, sample.missing, rules, weights, of_rows)

    labels, cells, buckets, weights, rows, dropped = count(sample.weights)
    squares = count(squares_of(sample.weights))[3] if sample.has_sampling_weights else None
    units = Units(weights, squares, None if of_rows is None else buckets)
    return Joint(labels, cells, units, rows, dropped)


def joined(parts: Sequence[Joint], ordered: Callable[[Any], list[Any]] = list) -> Joint:
    """The sum of parts that were sampled alike."""
    labels = ordered(dict.fromkeys(own for it in parts for own in it.labels if own is not None))
    places = {label: place for place, label in enumerate(labels)}
    cells = np.concatenate(
        [
            np.array([places.get(own, NO_ANSWER) for own in (*it.labels, None)])[it.cells]
            for it in parts
        ]
    )
    weights, squares, buckets = (
        None if column[0] is None else np.concatenate(column)
        for column in zip(*(part.units for part in parts), strict=True)
    )
    keys = cells if buckets is None else np.column_stack([cells, buckets])
    order = np.lexsort(keys.T[::-1])
    starts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=NO_ANSWER - 1).any(axis=1))
    weights, squares = (
        None if own is None else np.add.reduceat(own[order], starts) for own in (weights, squares)
    )
    units = Units(weights, squares, None if buckets is None else buckets[order[starts]])
    rows, dropped = sum(part.rows for part in parts), sum(part.dropped for part in parts)
    return Joint(labels, cells[order[starts]], units, rows, dropped)
