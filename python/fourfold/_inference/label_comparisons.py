"""Paired tests of two models' predicted labels."""

from typing import Any

import numpy as np

from .. import _core
from .._types import Array, Floats
from .joint import Joint
from .paired_test import Settings, Tests
from .reasons import no_interval


def positive_class(classes: list[Any], pos_label: Any, settings: Settings) -> Any:
    """Counts of these classes say which is positive, or why none is, and check the listed ones."""
    one_of_each = _core.ConfusionCounts(None, None, "raise", "raise", False)
    one_of_each.update(classes, classes, None, [], [], False)
    return one_of_each.score(settings.metric, (pos_label, settings.labels, 0.0))[2]


def compare_labels(joint: Joint, edges: list[int], positive: Any, settings: Settings) -> Tests:
    """A test of the cells between each two `edges`."""
    asked = _as_places(joint.labels, positive, settings)
    return Tests.of(*_core.label_changes(asked, _native(joint), edges), settings)


def influences_of(joint: Joint, positive: Any, settings: Settings, models: int) -> list[Floats]:
    """Each cell's influence on the metric of the baseline and of the model, or only the first."""
    asked, cells, found = _as_places(joint.labels, positive, settings), _native(joint), []
    for model in range(models):
        if isinstance(own := _core.label_influences(asked, cells, model), str):
            raise no_interval(settings.metric, own)
        found.append(own)
    return found


def _as_places(
    found: list[Any], positive: Any, settings: Settings
) -> tuple[str, int, int, list[int] | None]:
    """A label that is absent gets a place beyond those found."""
    places, listed = {label: place for place, label in enumerate(found)}, None
    if settings.labels is not None:
        labels = enumerate(_core.plain_labels(settings.labels), len(found))
        listed = [places.get(label, beyond) for beyond, label in labels]
    return settings.metric, len(found), places.get(positive, len(found)), listed


def _native(joint: Joint) -> tuple[Array, Array, Array | None, Array | None]:
    _, cells, (weights, squares, buckets) = joint
    squares = None if squares is None else squares.astype(np.float64)
    buckets = None if buckets is None else buckets.astype(np.uint32)
    return cells.astype(np.uint32, order="C"), np.array(weights, np.float64), squares, buckets
