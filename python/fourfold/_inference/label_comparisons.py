"""Paired tests of two models' predicted labels."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._types import Array, Data, Floats
from . import statistics
from .joint import NO_ANSWER, Joint
from .paired_test import Comparison, Settings, Test, check_spread, comparison, t_test
from .reasons import no_interval

_OF_ALL_ROWS = ("Right", "Wrong", "Answered")


def positive_class(classes: list[Any], pos_label: Any, settings: Settings) -> Any:
    """Counts of these classes say which is positive, or why none is, and check the listed ones."""
    one_of_each = _core.ConfusionCounts(None, None, "raise", "raise", False)
    one_of_each.update(classes, classes, None, [], [], False)
    return one_of_each.score(settings.metric, (pos_label, settings.labels, 0.0))[2]


def compare_labels(joint: Joint, positive: Any, settings: Settings) -> Comparison:
    labels, cells, units = joint
    metric, facts = settings.metric, _core.Metric(settings.metric)
    weights = np.asarray(units.weights, np.float64)
    if not weights.any():
        raise no_interval(f"The difference in {metric}", "Undefined")
    if (weights < 0).any():
        raise no_interval(f"The difference in {metric}", "NegativeWeights")
    chosen = _positions(labels, settings.labels)
    statistic = facts.statistic(
        classes=len(labels),
        over_all_classes=chosen is None or set(chosen) >= set(range(len(labels))),
        all_answered=not (cells == NO_ANSWER).any(),
    )
    if statistic in _OF_ALL_ROWS:
        return _compare_shares(joint, statistic == "Answered", settings)
    models, position = influences_of(joint, positive, settings), _position(labels, positive)
    true_classes = np.unique(cells[weights > 0, 0])
    if len(true_classes) < 2 and not facts.suits_one_class:
        raise no_interval(f"The difference in {metric}", "OneClass")
    if facts.is_of_one_class or len(true_classes) == 2:
        side = position if facts.is_of_one_class else true_classes[0]
        check_spread(cells[:, 0] == side, units, metric)
    (a, bias_a, step_a, of_a), (b, bias_b, step_b, of_b) = models
    unseen = max(step_a, step_b) ** 2 / 2
    test = t_test((b - bias_b) - (a - bias_a), of_b - of_a, units, unseen, settings)
    return comparison([a, b], (*test, "jackknife"))


def influences_of(
    joint: Joint, positive: Any, settings: Settings, models: int = 2
) -> list[tuple[float, float, float, Floats]]:
    """`_influences` of the baseline and of the model, or of only the first."""
    labels, cells, (weights, squares, _) = joint
    amounts = np.array([weights, weights if squares is None else squares], np.float64)
    asked = _position(labels, positive), _positions(labels, settings.labels)
    return [
        _influences(settings.metric, len(labels), *asked, cells[:, [0, 1 + at]], amounts)
        for at in range(models)
    ]


def _position(labels: list[Any], positive: Any) -> int:
    return labels.index(positive) if positive in labels else -1


def _positions(found: list[Any], labels: Data) -> list[int] | None:
    """Where the listed labels are among those found. One that is absent gets a place beyond."""
    if labels is None:
        return None
    places = {label: place for place, label in enumerate(found)}
    return [
        places.get(label, len(found) + at) for at, label in enumerate(_core.plain_labels(labels))
    ]


def _influences(
    metric: str,
    classes: int,
    positive: int,
    chosen: list[int] | None,
    cells: Array,
    amounts: Floats,
) -> tuple[float, float, float, Floats]:
    """One model's metric, its bias, the most that one row moves it, and each cell's influence."""
    facts, own = _core.Metric(metric), chosen or np.unique(cells[cells != NO_ANSWER]).tolist()
    found = _core.label_influences(
        metric, classes, positive, own, np.ascontiguousarray(cells, np.uint32), amounts
    )
    if isinstance(found, str):
        raise no_interval(metric, found)
    value, bias, step, influences = found
    if math.isinf(facts.range[1] - facts.range[0]):  # A ratio comes as a share of itself plus 1.
        if value == 1:
            raise no_interval(metric, "Undefined")
        slope = (1 - value) ** -2
        value, step, influences = value / (1 - value), slope * step, slope * influences
    return facts.sign * value, facts.sign * bias, step, facts.sign * influences


def _compare_shares(joint: Joint, of_answers: bool, settings: Settings) -> Comparison:
    """Of the rows that are right, or wrong, or have an answer."""
    _, cells, units = joint
    facts, weights = _core.Metric(settings.metric), np.asarray(units.weights)
    is_good = cells[:, 1:] != NO_ANSWER if of_answers else cells[:, 1:] == cells[:, :1]
    is_counted = is_good if facts.higher_is_better == (facts.sign > 0) else ~is_good
    scores, total = facts.sign * is_counted.T, float(weights.sum())
    values, gains = (scores @ weights / total).tolist(), scores[1] - scores[0]
    if units.buckets is None and units.squares is None and (weights % 1 == 0).all():
        won, lost = (int(weights[gains == sign].sum()) for sign in (1, -1))
        return comparison(values, _mcnemar(won, lost, int(total), settings.confidence))
    difference = values[1] - values[0]
    row = 1.0 if units.squares is None else float(units.squares.sum()) / total
    test = t_test(difference, (gains - difference) / total, units, (row / total) ** 2, settings)
    return comparison(values, (*test, "jackknife"))


def _mcnemar(gains: int, losses: int, rows: int, confidence: float) -> Test:
    """The interval is Agresti and Min's, which adds half a row to each of the four cells."""
    centre = (gains - losses) / (rows + 2)
    variance = ((gains + losses + 1) / (rows + 2) - centre**2) / (rows + 2)
    reach = statistics.normal_quantile(confidence) * math.sqrt(variance)
    ends = max(centre - reach, -1.0), min(centre + reach, 1.0)
    return ends, statistics.sign_test(gains, losses), "mcnemar"
