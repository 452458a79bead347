"""A model against its baseline on the rows of each class."""

from collections.abc import Iterator
from itertools import accumulate, batched, pairwise
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._types import Array, Floats
from .changes import refusal
from .intervals import CONFIDENCE, Intervals
from .joint import Joint, Units
from .label_comparisons import compare_labels
from .paired_test import Settings, Tests

METRIC = "recall"
"""What the rows that a model fixed and those that it broke move."""
_TESTED_AT_ONCE = 256
"""With clusters, each class has a cell for every bucket."""


class ClassChanges(NamedTuple):
    """For each class that has true rows. They count by their weights."""

    labels: list[Any]
    support: Array
    fixed: Array
    broken: Array
    baselines: Floats
    values: Floats
    found: Intervals
    p_values: Floats


def class_changes(counts: _core.PairedCounts, model: int, labels: list[Any]) -> ClassChanges:
    """What a paired test of each of the `labels` gives, for the cost of about one."""
    joint = Joint.of_all(counts, model)
    (truth, *guesses), weights = joint.cells.T, np.asarray(joint.units.weights)
    sums = np.zeros((3, len(joint.labels)), weights.dtype)
    for own, guess in zip(sums, (truth, *guesses), strict=True):
        np.add.at(own, truth[guess == truth], weights[guess == truth])
    places = {label: place for place, label in enumerate(joint.labels) if sums[0, place]}
    labels = [label for label in labels if label in places]
    listed = [places[label] for label in labels]
    if (reason := refusal(counts) or "") or not listed:
        tests = Tests.refused(reason, len(listed))
    else:
        batches = batched(_against_the_rest(joint, listed), _TESTED_AT_ONCE, strict=False)
        tests = Tests._make(map(np.concatenate, zip(*map(_tested, batches), strict=True)))
    (support, *found), (fixed, broken) = sums[:, listed], joint.fixed_and_broken()
    baselines, values = found / support
    figures = baselines, values, tests.differences, tests.p_values
    return ClassChanges(labels, support, fixed[listed], broken[listed], *figures)


def _tested(joints: tuple[Joint, ...]) -> Tests:
    columns = zip(*(own.units for own in joints), strict=True)
    units = Units(*(None if parts[0] is None else np.concatenate(parts) for parts in columns))
    joint = Joint([False, True], np.concatenate([own.cells for own in joints]), units)
    edges = list(accumulate((len(own.cells) for own in joints), initial=0))
    return compare_labels(joint, edges, True, Settings(METRIC, CONFIDENCE))


def _against_the_rest(joint: Joint, places: list[int]) -> Iterator[Joint]:
    """The other classes' rows do not move a recall, so one cell a bucket stands for them."""
    order = np.argsort(joint.cells[:, 0], kind="stable")
    cells, units = joint.cells[order], joint.units.pick(order)
    buckets = np.zeros(len(cells), int) if units.buckets is None else units.buckets
    width = int(buckets.max(initial=0)) + 1
    starts = np.searchsorted(cells[:, 0], np.arange(len(joint.labels) + 1))
    spans = [slice(*ends) for ends in pairwise(starts)]

    def by_bucket(span: slice) -> Floats:
        """The cells, the weights and any squared weights."""
        amounts = [None, *(own[span] for own in units[:2] if own is not None)]
        return np.array([np.bincount(buckets[span], own, width) for own in amounts], float)

    totals = by_bucket(slice(None))
    for place in places:
        span = spans[place]
        rest = np.maximum(totals - by_bucket(span), 0)
        used = np.flatnonzero(rest[0])
        others = rest[1, used], rest[-1, used], used
        joined = (
            None if own is None else np.append(own[span], more)
            for own, more in zip(units, others, strict=True)
        )
        sides = np.vstack([cells[span] == place, np.zeros((len(used), 3), bool)])
        yield Joint([False, True], sides.astype(cells.dtype), Units(*joined))
