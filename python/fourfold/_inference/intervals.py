"""Confidence intervals from counts. docs/uncertainty.md gives the methods and when they hold."""

import math
from collections import defaultdict
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._errors import ArgumentError, NoIntervalError
from .._types import Array, Data, Floats, Statistic
from . import statistics
from .cells import merged_cells

RESAMPLES = 1000
NO_ANSWER = -1
"""Stands in a cell for a prediction that is no class."""
OF_ALL_ROWS = ("Right", "Wrong", "Answered")


class Interval(NamedTuple):
    """A metric's value, the ends of its confidence interval, and how those were found."""

    value: float
    low: float
    high: float
    method: str

    def __str__(self) -> str:
        return f"{self.value:.4f} [{self.low:.4f}, {self.high:.4f}]"


def around(
    value: float, ends: tuple[float, float], limits: tuple[float, float], method: str
) -> Interval:
    """An interval that holds its value and stays within the metric's range."""
    low, high = sorted(ends)
    return Interval(
        value, min(value, max(low, limits[0])), max(value, min(high, limits[1])), method
    )


def _check_rows(counts: _core._Counts, metric: str, value: float) -> None:
    if counts.extent()[2]:
        raise NoIntervalError(
            "Weighted rows have no interval: the counts do not say how many independent rows "
            "the weights stand for."
        )
    if math.isnan(value):
        raise NoIntervalError(f"{metric} is undefined on these rows, so it has no interval.")


def _wilson(metric: str, value: float, rows: float, confidence: float) -> Interval:
    facts, z = _core.Metric(metric), statistics.normal_quantile(confidence)
    low, high = (facts.sign * end for end in statistics.wilson(abs(value), rows, z))
    return around(value, (low, high), facts.range, "wilson")


def share_interval(counts: _core._Counts, metric: str, confidence: float) -> Interval:
    statistics.check_settings(confidence, RESAMPLES)
    value, rows, _ = counts.score(metric, (None, None, None))
    _check_rows(counts, metric, value)
    return _wilson(metric, value, rows, confidence)


def check_averaged(labels: Data, *metrics: str) -> None:
    if labels is not None and not any(_core.Metric(metric).is_average for metric in metrics):
        raise ArgumentError(
            f"labels picks the classes of an average such as f1_micro, and {metrics[0]} is none."
        )


def positions(found: list[Any], labels: Data) -> list[int] | None:
    """Where the listed labels are among those found. One that is absent gets a place beyond."""
    if labels is None:
        return None
    places = {label: place for place, label in enumerate(found)}
    listed = _core.plain_labels(labels)
    return [places.get(label, len(found) + 2 + at) for at, label in enumerate(listed)]


def statistic_of(metric: str, classes: int, cells: Array, chosen: list[int] | None) -> Statistic:
    """Of single-label rows, which lie in `cells`."""
    return _core.Metric(metric).statistic(
        classes=classes,
        over_all_classes=chosen is None or set(chosen) >= set(range(classes)),
        all_answered=not (cells == NO_ANSWER).any(),
    )


def check_class_sizes(
    metric: str, statistic: Statistic, support: Array, chosen: list[int] | None
) -> None:
    """A mean over classes is biased by about 1/m for each class of m rows. Redrawing the cells
    doubles that bias, which has to stay small beside the interval's width. A mean of recalls has
    no bias, but redrawing understates each one's variance by about 2/m."""
    if chosen is not None:
        support = np.append(support, 0)[np.minimum(chosen, len(support))]
    if statistic == "Weighted":
        is_thin = len(support) ** 2 > support.sum()
    elif statistic == "Macro":
        is_thin = support.min() < 5 or (1 / support).sum() > 0.5
    else:
        is_thin = statistic == "Recalls" and support.min() < (5 if len(support) <= 2 else 15)
    if is_thin:
        raise NoIntervalError(
            f"{metric} averages over {len(support):,} classes with too few rows (the smallest has "
            f"{int(support.min()):,}), so an interval would miss the truth too often. Use "
            "accuracy, or more rows."
        )


class LabelIntervals:
    """The intervals of several metrics of counts that no longer change, which share their draws."""

    def __init__(
        self,
        counts: _core.ConfusionCounts,
        multilabel: bool,
        pos_label: Any,
        labels: Data,
        confidence: float,
        resamples: int = RESAMPLES,
        seed: int | None = 0,
    ) -> None:
        statistics.check_settings(confidence, resamples)
        self._counts, self._multilabel, self._pos_label = counts, multilabel, pos_label
        self._labels = labels
        self._confidence, self._resamples, self._seed = confidence, resamples, seed
        self._found: dict[str, Interval] = {}
        # Values by metric, under the class that they set against the rest, or None.
        self._to_redraw: dict[Any, dict[str, float]] = defaultdict(dict)

    def ask(self, metric: str) -> None:
        """Raises `NoIntervalError` if no method holds."""
        facts = _core.Metric(metric)
        asked = self._pos_label, self._labels, None
        value, denominator, positive = self._counts.score(metric, asked)
        _check_rows(self._counts, metric, value)
        if self._multilabel or facts.is_of_one_class:
            statistic = facts.statistic(multilabel=self._multilabel)
        else:
            statistic = statistic_of(metric, len(self._found_labels), self._cells[0], self._chosen)
        if statistic == "Dependent":
            raise NoIntervalError(
                f"{metric} has no interval for multilabel data: the labels of one row are not "
                "independent, and the counts do not keep which came together."
            )
        if statistic == "Share" or statistic in OF_ALL_ROWS:
            rows = denominator if statistic == "Share" else self._counts.extent()[0]
            self._found[metric] = _wilson(metric, value, rows, self._confidence)
            return
        if not facts.is_of_one_class:
            cells, counts = self._cells
            support = np.bincount(cells[:, 0], counts, len(self._found_labels))
            check_class_sizes(
                metric, statistic, support, self._chosen if facts.is_average else None
            )
        self._to_redraw[positive if facts.is_of_one_class else None][metric] = value

    def answers(self) -> dict[str, Interval]:
        for positive, values in self._to_redraw.items():
            cells, counts = _with_prior(*self._cells_of(positive))
            chosen = self._chosen if positive is None else None
            of_draws = partial(_core.label_draws, list(values), 1, chosen, cells)
            draws = statistics.redraw(counts, of_draws, self._resamples, self._seed)
            for (metric, value), own in zip(values.items(), draws.T, strict=True):
                ends = statistics.middle(own, self._confidence)
                self._found[metric] = around(value, ends, _core.Metric(metric).range, "dirichlet")
        return self._found

    @cached_property
    def _found_labels(self) -> list[Any]:
        return self._counts.found_labels()

    @cached_property
    def _chosen(self) -> list[int] | None:
        return positions(self._found_labels, self._labels)

    @cached_property
    def _cells(self) -> tuple[Array, Array]:
        return self._counts.cells()

    def _cells_of(self, positive: Any) -> tuple[Array, Array]:
        if positive is None:
            return merged_cells(*self._cells)
        labels, (tp, fp, fn, tn), _ = self._counts.per_class([], (None, None, 0.0))
        at = labels.index(positive)
        counts = np.array([tn[at], fp[at], fn[at], tp[at]], float)
        return np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), counts


def _with_prior(cells: Array, counts: Array) -> tuple[Array, Floats]:
    """Two rows' worth of prior, half of it on mistakes, gives a perfect score a width."""
    classes = np.arange(max(2, cells.max() + 1))
    prior = np.stack([np.tile(classes, 2), np.append(classes, np.roll(classes, 1))], 1)
    shares = np.full(len(prior), 1 / len(classes))
    return merged_cells(np.concatenate([cells, prior]).astype(np.uint32), np.append(counts, shares))


def check_score_metric(metric: str) -> None:
    if _core.Metric(metric).statistic() == "Gaps":
        raise NoIntervalError(
            "Calibration error has no interval: noise alone raises it, so the rows of a "
            "calibrated model would put it above the truth."
        )


def curve_interval(
    curve: _core.CurveCounts,
    auc_error_bound: float,
    metric: str,
    confidence: float,
    resamples: int,
    seed: int | None,
) -> Interval:
    statistics.check_settings(confidence, resamples)
    value = curve.score(metric, (None, None, None))[0]
    _check_rows(curve, metric, value)
    check_score_metric(metric)
    facts = _core.Metric(metric)
    if facts.statistic() == "Maximum":
        raise NoIntervalError(
            "KS has no interval: noise raises a maximum, so redrawn rows would put it above the "
            "truth too often. Use roc_auc."
        )
    limits = facts.range
    if facts.statistic() == "Pairs":
        (low, high), method = _auc_ends(curve, value, confidence)
        return around(value, (low - auc_error_bound, high + auc_error_bound), limits, method)
    (scores, amounts), precision = curve.scores(), curve.precision()
    # Half a mistake at each end gives a perfect ranking a width.
    counts = amounts.astype(np.float64)
    counts[[1, -2]] += 0.5
    draws = statistics.redraw(
        counts, lambda d: _core.score_draws(metric, scores, precision, d), resamples, seed
    )
    return around(value, statistics.middle(draws, confidence), limits, "dirichlet")


def _auc_ends(
    curve: _core.CurveCounts, auc: float, confidence: float
) -> tuple[tuple[float, float], str]:
    z, sizes = statistics.normal_quantile(confidence), curve.totals()[1].tolist()
    variance = curve.auc_variance(auc) if min(sizes) > 1 and 0 < auc < 1 else 0.0
    if variance == 0:
        return statistics.auc_score_bounds(auc, sizes[0], sizes[1], z), "score"
    logit, reach = math.log(auc / (1 - auc)), z * math.sqrt(variance) / (auc * (1 - auc))
    low, high = ((1 + math.tanh(end / 2)) / 2 for end in (logit - reach, logit + reach))
    return (low, high), "delong"
