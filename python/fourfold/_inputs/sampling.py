"""Decides how a batch was sampled, and what its second counts are made with."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._errors import ArgumentError
from .._types import Array, Data, Missing, WeightKind
from .keys import key_column

_LEAST_SQUARE = 1e-280


class Sample(NamedTuple):
    """What says how some rows were sampled."""

    weights: Data
    cluster: Data
    weight_kind: WeightKind
    missing: Missing

    def buckets(self) -> Array | None:
        """Where missing values are allowed, the rows without an id are one cluster."""
        if self.cluster is None:
            return None
        return _core.buckets(key_column(self.cluster).data, self.missing != "raise")

    @property
    def has_sampling_weights(self) -> bool:
        return self.weights is not None and self.weight_kind == "sampling"


class Second(NamedTuple):
    """The rows are counted once more, with these weights and these keys beyond their own."""

    weights: Data
    keys: list[Data]


def check_weight_kind(kind: WeightKind) -> WeightKind:
    if not isinstance(kind, str) or kind not in ("sampling", "frequency"):
        raise ArgumentError(f'weight_kind has to be "sampling" or "frequency", not {kind!r:.60}.')
    return kind


def squared(weights: Data) -> Array | None:
    """None if they are too large to square, or all too small: zeros would claim certainty."""
    squares = _core.squares(weights)
    if squares is None or not len(squares) or np.fmax.reduce(squares) >= _LEAST_SQUARE:
        return squares
    rows = np.ones(len(squares), bool)
    classes, read, _ = _core.scored_rows(rows, weights, None, "sample_weight", (1,), "drop")
    return None if read[classes == 1].any() else squares


def sampling_of(sample: Sample, shape: tuple[int, ...] | None) -> tuple[str, Second | None]:
    """`shape` is that of the true labels, if they came with several dimensions."""
    if sample.cluster is not None:
        return "clusters", Second(sample.weights, [sample.buckets()])
    if any(size > 1 for size in (shape or ())[1:]):
        return "pixels", None
    if not sample.has_sampling_weights:
        return "rows", None
    squares = squared(sample.weights)
    return ("weights alone", None) if squares is None else ("weights", Second(squares, []))
