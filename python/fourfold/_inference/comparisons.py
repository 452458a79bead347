"""Paired tests of two models that saw the same rows."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._errors import NoIntervalError
from .._types import Array, Data, Floats, Missing
from . import statistics
from .cells import merged_cells
from .intervals import (
    NO_ANSWER,
    OF_ALL_ROWS,
    check_class_sizes,
    check_score_metric,
    positions,
    statistic_of,
)

_DROPPED = 2
"""The class that the native module gives a row with something missing."""


class Comparison(NamedTuple):
    """Each model's metric, `b - a` with its confidence interval, and the two-sided p-value."""

    a: float
    b: float
    difference: float
    low: float
    high: float
    p_value: float
    method: str
    rows: int
    dropped: int

    def __str__(self) -> str:
        return (
            f"a {self.a:.4f}, b {self.b:.4f}, difference {self.difference:+.4f} "
            f"[{self.low:+.4f}, {self.high:+.4f}], p = {self.p_value:.3g} ({self.method})"
        )


class Settings(NamedTuple):
    metric: str
    confidence: float
    resamples: int
    seed: int | None
    labels: Data = None


def _result(
    values: list[float],
    ends: tuple[float, float],
    p_value: float,
    method: str,
    rows: int,
    dropped: int,
) -> Comparison:
    difference = values[1] - values[0]
    low, high = min(ends[0], difference), max(ends[1], difference)
    return Comparison(values[0], values[1], difference, low, high, p_value, method, rows, dropped)


def _check_defined(metric: str, values: list[float]) -> None:
    if any(map(math.isnan, values)):
        raise NoIntervalError(f"{metric} is undefined on these rows, so nothing can be compared.")


def _redrawn(
    counts: Floats, of_models: list[Callable[[Floats], Floats]], settings: Settings
) -> tuple[tuple[float, float], float, str]:
    def difference(draws: Floats) -> Floats:
        return of_models[1](draws) - of_models[0](draws)

    draws = statistics.redraw(counts, difference, settings.resamples, settings.seed)
    rarer = min(np.count_nonzero(draws <= 0), np.count_nonzero(draws >= 0))
    p_value = min(1.0, 2 * (int(rarer) + 1) / (len(draws) + 1))
    return statistics.middle(draws, settings.confidence), p_value, "dirichlet"


def compare_counted(
    labels: list[Any],
    cells: Array,
    counts: Array,
    dropped: int,
    pos_label: Any,
    settings: Settings,
) -> Comparison:
    """`cells` has the positions of a true label, a's and b's in each row, or `NO_ANSWER`."""
    metric, rows = settings.metric, int(counts.sum())
    if rows == 0:
        raise ValueError("y_true has no rows to compare the models on.")
    # Counts of these labels say which is positive, or why none is, and check the listed ones.
    one_of_each = _core.ConfusionCounts(None, None, "raise", "raise", False)
    one_of_each.update(labels, labels, None, [], [], False)
    positive = one_of_each.score(metric, (pos_label, settings.labels, 0.0))[2]
    position = labels.index(positive) if positive in labels else -1
    chosen = positions(labels, settings.labels)

    def of_model(cells: Array, model: int) -> Callable[[Floats], Floats]:
        pairs = np.ascontiguousarray(cells[:, [0, model]].astype(np.uint32))
        return lambda draws: _core.label_draws([metric], position, chosen, pairs, draws)[:, 0]

    values = [float(of_model(cells, model)(counts[None].astype(np.float64))[0]) for model in (1, 2)]
    _check_defined(metric, values)
    statistic = statistic_of(metric, len(labels), cells, chosen)
    if statistic in OF_ALL_ROWS:
        counted = (
            cells[:, 1:] != NO_ANSWER if statistic == "Answered" else cells[:, 1:] == cells[:, :1]
        )
        # More rows of the kind that was counted raise the metric just if more of it is better.
        in_a, in_b = counted.T if _core.Metric(metric).higher_is_better else ~counted.T
        gains, losses = int(counts[in_b & ~in_a].sum()), int(counts[in_a & ~in_b].sum())
        return _result(values, *_mcnemar(gains, losses, rows, settings.confidence), rows, dropped)
    check_class_sizes(metric, statistic, np.bincount(cells[:, 0], counts, len(labels)), chosen)
    # One row's worth of prior, on each model erring alone, keeps a few lucky rows from deciding.
    own = np.arange(len(labels))
    other = np.roll(own, 1)
    prior = np.concatenate([np.stack([own, other, own], 1), np.stack([own, own, other], 1)])
    cells, shapes = merged_cells(
        np.concatenate([cells, prior]), np.append(counts, np.full(len(prior), 1 / len(labels)))
    )
    test = _redrawn(shapes, [of_model(cells, 1), of_model(cells, 2)], settings)
    return _result(values, *test, rows, dropped)


def _mcnemar(
    gains: int, losses: int, rows: int, confidence: float
) -> tuple[tuple[float, float], float, str]:
    """The interval is Agresti and Min's, which adds half a row to each of the four cells."""
    centre = (gains - losses) / (rows + 2)
    variance = ((gains + losses + 1) / (rows + 2) - centre**2) / (rows + 2)
    reach = statistics.normal_quantile(confidence) * math.sqrt(variance)
    ends = max(centre - reach, -1.0), min(centre + reach, 1.0)
    return ends, statistics.sign_test(gains, losses), "mcnemar"


class _Ranked:
    """One model's distinct scores, falling, and the cell of each row: twice its score's place, plus
    one if it is a negative."""

    def __init__(self, scores: Array, is_positive: Array, metric: str) -> None:
        self.scores, self.amounts, self.cells = _core.score_cells(is_positive, scores)
        self.metric = metric
        self.precision = (
            "float32" if scores.dtype.kind == "f" and scores.itemsize < 8 else "float64"
        )

    def _values(self, draws: Floats) -> Floats:
        return _core.score_draws(self.metric, self.scores, self.precision, draws)

    def value(self) -> float:
        return float(self._values(self.amounts[None] * 1.0)[0])

    def __call__(self, draws: Floats) -> Floats:
        amounts = [np.bincount(self.cells, draw, len(self.amounts)) for draw in draws]
        return self._values(np.array(amounts))

    def placements(self) -> Floats:
        return np.stack(statistics.placements(*self.amounts.reshape(-1, 2).T), 1).ravel()[
            self.cells
        ]


def compare_scores(
    y_true: Data, a: Data, b: Data, pos_label: Any, missing: Missing, settings: Settings
) -> Comparison:
    check_score_metric(settings.metric)
    read = [
        _core.scored_rows(y_true, scores, None, name, (pos_label,), missing)
        for name, scores in (("a", a), ("b", b))
    ]
    kept = (read[0][0] != _DROPPED) & (read[1][0] != _DROPPED)
    is_positive = read[0][0][kept] == 1
    rows, dropped = len(is_positive), len(kept) - len(is_positive)
    if not 2 <= is_positive.sum() <= rows - 2:
        raise NoIntervalError("Comparing scores needs at least two rows of each class.")
    models = [_Ranked(scores[kept], is_positive, settings.metric) for _, scores, _ in read]
    values = [model.value() for model in models]
    if _core.Metric(settings.metric).statistic() != "Pairs":
        return _result(values, *_redrawn(np.ones(rows), list(models), settings), rows, dropped)
    gains = models[1].placements() - models[0].placements()
    variance = sum(statistics.variance_of_mean(gains[side]) for side in (is_positive, ~is_positive))
    difference, error = values[1] - values[0], math.sqrt(variance)
    if error == 0 and difference != 0:
        raise NoIntervalError(
            "Every row moves alike between the models, so the rows give no error."
        )
    z = statistics.normal_quantile(settings.confidence)
    reach = z * error
    if error == 0:
        # Models that rank these rows alike may still differ by as much as either is uncertain.
        positives = int(is_positive.sum())
        low, high = statistics.auc_score_bounds(values[0], positives, rows - positives, z)
        reach = high - low
    p_value = math.erfc(abs(difference) / error / math.sqrt(2)) if error else 1.0
    ends = max(difference - reach, -1.0), min(difference + reach, 1.0)
    return _result(values, ends, p_value, "delong", rows, dropped)
