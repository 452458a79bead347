"""The lines of curves such as the ROC curve, for SVG and matplotlib alike."""

from typing import NamedTuple, Protocol

import numpy as np

from .._inference.gates import Gated
from .._types import Floats, Table

_WORDS = {
    "roc": ("ROC curve", "False positive rate", "True positive rate", "Chance", "roc_auc"),
    "pr": ("Precision-recall curve", "Recall", "Precision", "Chance", "average_precision"),
    "gains": ("Gains", "Share of rows flagged", "Share of positives found", "Chance", "roc_auc"),
    "calibration": (
        "Calibration",
        "Mean score",
        "Share of positives",
        "Perfect",
        "calibration_error",
    ),
    "reliability": (
        "Reliability",
        "Probability of the top class",
        "Accuracy",
        "Perfect",
        "calibration_error",
    ),
    "coverage": (
        "Accuracy of the surest rows",
        "Share of rows kept",
        "Accuracy",
        "All rows",
        "accuracy",
    ),
}
_AXES = {
    "roc": ("fpr", "recall"),
    "pr": ("recall", "precision"),
    "gains": ("flag_rate", "recall"),
    "coverage": ("flag_rate", "precision"),
}
_FEWEST_KEPT = 30
"""The accuracy of fewer rows swings from 0 to 1 by chance, so the coverage curve starts here."""


class Traced(Gated, Protocol):
    @property
    def rows(self) -> int: ...
    def calibration(self) -> Table: ...
    def _at_thresholds(self, *metrics: str) -> list[Floats]: ...


class Trace(NamedTuple):
    """A line within the unit square, and a straight one to compare it with."""

    title: str
    x_name: str
    y_name: str
    baseline_name: str
    metric: str
    value: float
    x: Floats
    y: Floats
    baseline: tuple[float, float] = (0.0, 1.0)
    """Its heights at the left and the right edge."""
    dots: Floats | None = None
    """The radius of a dot at each point, up to 1, where some points rest on more rows."""


def trace(curve: Traced, kind: str, columns: int) -> Trace:
    """The curve, with no more detail than a picture of `columns` pixels across can show."""
    metric = _WORDS[kind][-1]
    [[value]] = curve._lines((metric,), None, None, by_group=False).figures
    if np.isnan(value):
        raise ValueError(
            f"There is no curve to draw: these rows lack a class, so {metric} is undefined."
        )
    names = (*_WORDS[kind], float(value))
    if kind not in _AXES:
        bins = curve.calibration()
        dots = 0.3 + 0.7 * np.sqrt(bins["weight"] / bins["weight"].max())
        return Trace(*names, bins["score"], bins["positive_rate"], dots=dots)
    x, y = curve._at_thresholds(*_AXES[kind])
    if kind == "coverage":
        least = min(_FEWEST_KEPT / curve.rows, 0.1)
        first = int(np.searchsorted(x, least))
        x, y = thinned(x[first:], y[first:], columns)
        return Trace(*names, np.append(least, x), np.append(y[0], y), baseline=(y[-1], y[-1]))
    # Precision is undefined while only rows of no weight are flagged.
    first = int(np.isfinite(y).argmax())
    x, y = thinned(x[first:], y[first:], columns)
    if kind in ("roc", "gains"):
        return Trace(*names, np.append(0.0, x), np.append(0.0, y))
    # Each precision holds back to the recall before it, so the area is the average precision.
    steps = np.append(0.0, x).repeat(2)[1:-1], y.repeat(2)
    return Trace(*names, *steps, baseline=(y[-1], y[-1]))


def thinned(x: Floats, y: Floats, columns: int) -> tuple[Floats, Floats]:
    """The first, last, lowest and highest point in each column, for `x` that rises from 0 to 1."""
    if len(x) <= 4 * columns:
        return x, y
    edges = np.append(np.searchsorted(x, np.arange(columns) / columns), len(x))
    is_filled = edges[:-1] < edges[1:]
    starts, ends = edges[:-1][is_filled], edges[1:][is_filled]
    kept = np.zeros(len(x), bool)
    kept[starts] = kept[ends - 1] = True
    if (y[1:] < y[:-1]).any():
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            kept[start + y[start:end].argmin()] = kept[start + y[start:end].argmax()] = True
    return x[kept], y[kept]
