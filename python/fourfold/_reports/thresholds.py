"""The best thresholds of a curve, for the goals that are most often set."""

import math
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._types import Data, GroupLines

METRICS = ("flag_rate", "precision", "recall", "f1", "fpr")

_FEWEST_DIGITS = 4


class Goal(NamedTuple):
    words: str
    metric: str
    bounds: dict[str, float]

    def __str__(self) -> str:
        return ", ".join([self.metric, *(f"{name}={at}" for name, at in self.bounds.items())])


_GOALS = (
    Goal("Highest F1", "f1", {}),
    Goal("Highest balanced accuracy", "balanced_accuracy", {}),
    Goal("Precision of 90% or more", "recall", {"min_precision": 0.9}),
    Goal("Recall of 90% or more", "precision", {"min_recall": 0.9}),
    Goal("False positive rate of 1% or less", "recall", {"max_fpr": 0.01}),
)


class Choice(NamedTuple):
    """The threshold is None where none that flags a row meets the goal."""

    goal: Goal
    threshold: float | None = None
    short: float | None = None
    """One with few digits that flags the same rows."""
    figures: tuple[float | None, ...] = (None,) * len(METRICS)


class Flagged(Protocol):
    def matrix(self) -> Any: ...
    def _lines(
        self, metrics: tuple[str, ...], labels: Data, zero_division: None, *, by_group: bool
    ) -> GroupLines: ...


class Thresholded(Protocol):
    def best(self, metric: str) -> tuple[float, float, Flagged]: ...
    def at(self, threshold: float) -> Flagged: ...


def best_thresholds(curve: Thresholded) -> list[Choice]:
    """Of a curve with both classes."""
    return [_choice(curve, goal) for goal in _GOALS]


def _choice(curve: Thresholded, goal: Goal) -> Choice:
    try:
        threshold, _, flagged = curve.best(goal.metric, **goal.bounds)
    except ValueError:
        return Choice(goal)
    if math.isinf(threshold):
        return Choice(goal)
    lines = flagged._lines(METRICS, None, None, by_group=False)
    figures = tuple(float(value) if math.isfinite(value) else None for [value] in lines.figures)
    return Choice(goal, threshold, _shortened(curve, threshold, flagged), figures)


def _shortened(curve: Thresholded, threshold: float, flagged: Flagged) -> float:
    """People copy a threshold, so it is rounded only as far as its figures stay true."""
    for digits in range(_FEWEST_DIGITS, 17) if isinstance(threshold, float) else ():
        contexts = (Context(digits, rounding) for rounding in (ROUND_HALF_EVEN, ROUND_FLOOR))
        for short in dict.fromkeys(float(own.create_decimal(repr(threshold))) for own in contexts):
            if np.array_equal(curve.at(short).matrix(), flagged.matrix()):
                return short
    return threshold
