"""Asks the counts for everything that a report shows."""

import contextlib
import copy
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._confusion import Confusion
from .._core import Metric, plain_labels
from .._curve import Curve
from .._errors import ArgumentError, NoIntervalError
from .._inference.intervals import OF_ALL_ROWS, LabelIntervals, positions
from .._state import State
from .._types import Data, Table
from . import model, traces
from .listing import listing
from .model import Figure, Gate, Listing, Matrix, Mistake, Report, Scores, defined

MOST_MATRIX_CLASSES = 20
MOST_MISTAKES = 10
MOST_REDRAWN_CELLS = 2_000
"""Redrawn intervals draw every cell, or every distinct score, a thousand times."""
MOST_REDRAWN_GROUPS = 20_000
"""Before that, it adds up the cells of all groups."""


def split(state: State) -> tuple[Confusion | None, Curve | None]:
    return (
        state if isinstance(state, Confusion) else None,
        state if isinstance(state, Curve) else None,
    )


def gather(
    confusion: Confusion | None,
    curve: Curve | None,
    labels: Data,
    sort: str | None,
    limit: int | None,
    gates: Sequence[Gate],
    *,
    with_traces: bool = False,
) -> Report:
    # With copies, the figures agree even while another thread adds rows.
    confusion, curve = copy.copy(confusion), copy.copy(curve)
    main = confusion or curve
    if main is None:
        raise ArgumentError("A report needs a Confusion, a Curve or both.")
    if labels is not None and confusion is None:
        raise ArgumentError("labels picks among the classes of predicted labels, not of scores.")
    labels = None if labels is None else plain_labels(labels)
    positive = positive_label(confusion, curve)
    groups = _groups(confusion, curve, positive, labels, sort, limit) if main.by else Listing({})
    figures: dict[str, Figure] = {}
    slow: list[str] = []

    def add(values: dict[str, float], ask: Callable[[str], None], is_quick: bool) -> None:
        for metric, value in values.items():
            figures[metric] = Figure(defined(value))
            if main.weighted or math.isnan(value) or Metric(metric).statistic() == "Gaps":
                continue
            if not (is_quick or _needs_few_draws(metric)):
                slow.append(metric)
                continue
            with contextlib.suppress(NoIntervalError):
                ask(metric)

    classes, mistakes, scores = Listing({}), [], None
    if confusion is not None:
        classes = class_listing(confusion, labels, sort, limit)
        mistakes = _mistakes(confusion, MOST_REDRAWN_CELLS)
        # A class has one cell on the diagonal, and an interval adds at most two as its prior.
        cells = len(mistakes) + 3 * len(confusion.labels)
        is_quick = cells <= MOST_REDRAWN_CELLS and groups.total <= MOST_REDRAWN_GROUPS
        intervals = LabelIntervals(confusion, positive, labels, model.CONFIDENCE)
        add(
            label_values(confusion, positive, labels),
            intervals.ask,
            is_quick or confusion.multilabel,
        )
        figures.update((metric, Figure(*found)) for metric, found in intervals.answers().items())
    if curve is not None:

        def ask(metric: str) -> None:
            figures[metric] = Figure(*curve.interval(metric, confidence=model.CONFIDENCE))

        scores, distinct = _scores(curve)
        add(score_values(curve), ask, distinct <= MOST_REDRAWN_CELLS)
    return Report(
        rows=main.rows,
        dropped=main.dropped,
        unanswered=0 if confusion is None else confusion.unanswered.sum().item(),
        weighted=main.weighted,
        multilabel=confusion is not None and confusion.multilabel,
        pos_label=positive,
        labels=labels,
        scores=scores,
        figures=figures,
        slow_intervals=slow,
        matrix=small_matrix(confusion),
        mistakes=mistakes[:MOST_MISTAKES],
        classes=classes,
        by=main.by,
        groups=groups,
        gates=gates,
        limit=limit,
        traces=_traces(curve, figures) if curve is not None and with_traces else [],
    )


def positive_label(confusion: Confusion | None, curve: Curve | None) -> Any:
    """The class that precision, recall and F1 are of, or None if none is known."""
    of_scores = None if curve is None else curve.pos_label
    if confusion is None or not (labels := confusion.labels):
        return of_scores
    named = of_scores if confusion.pos_label is None else confusion.pos_label
    try:
        _, _, positive = confusion._counts.score("f1", (named, None, None))
    except ValueError:
        return None
    # The label as the data has it: True rather than 1.
    return labels[labels.index(positive)] if positive in labels else positive


def label_values(confusion: Confusion, positive: Any, labels: Data = None) -> dict[str, float]:
    accuracy, *averages = model.MULTILABEL_METRICS if confusion.multilabel else model.LABEL_METRICS
    if labels is not None:
        # Over some classes, the pooled F1 is no longer the accuracy, and whole rows do not apply.
        averages = [metric for metric in ("f1_micro", *averages) if metric != "f1_samples"]
    metrics = (accuracy, *_answer_metrics(confusion), *_positive_metrics(positive), *averages)
    asked = positive, labels, None
    return {metric: confusion._counts.score(metric, asked)[0] for metric in metrics}


def score_values(curve: Curve) -> dict[str, float]:
    *metrics, calibration = model.SCORE_METRICS
    values = {metric: curve._counts.score(metric) for metric in metrics}
    # Scores that are not probabilities are refused.
    with contextlib.suppress(ValueError):
        values[calibration] = curve._counts.score(calibration)
    return values


def class_listing(
    confusion: Confusion, labels: Data, sort: str | None, limit: int | None
) -> Listing:
    table = confusion.per_class(*model.POSITIVE_METRICS, labels=labels, zero_division=math.nan)
    unanswered = confusion.unanswered
    if labels is not None:
        unanswered = np.append(unanswered, 0)[
            np.minimum(positions(confusion.labels, labels) or [], len(unanswered))
        ]
    return listing(table | {"unanswered": unanswered}, sort, limit, "f1")


def small_matrix(confusion: Confusion | None) -> Matrix:
    if confusion is None or confusion.multilabel or len(confusion.labels) > MOST_MATRIX_CLASSES:
        return Matrix([], [], [])
    return Matrix(confusion.labels, confusion.matrix().tolist(), confusion.unanswered.tolist())


def _positive_metrics(positive: Any) -> tuple[str, ...]:
    return () if positive is None else model.POSITIVE_METRICS


def _answer_metrics(confusion: Confusion) -> tuple[str, ...]:
    return (model.ANSWER_RATE,) if confusion.unanswered.any() else ()


def _needs_few_draws(metric: str) -> bool:
    """Whether the interval has a closed form, or redraws only the four cells of one class."""
    return Metric(metric).statistic() in (*OF_ALL_ROWS, "Share", "OneClass", "Pairs")


def _mistakes(confusion: Confusion, most: int) -> list[Mistake]:
    if confusion.multilabel:
        return []
    top = confusion.top_confusions(most)
    return list(map(Mistake, top["true"], top["predicted"], top["count"].tolist(), strict=True))


def _scores(curve: Curve) -> tuple[Scores, int]:
    """What the curve rests on, and its number of distinct scores."""
    distinct, totals = curve._counts.totals()
    positives, negatives = totals.tolist()
    bound = defined(abs(curve.auc_error_bound))
    scores = Scores(curve.rows, curve.dropped, positives, negatives, curve.score_digits, bound)
    return scores, distinct


def _traces(curve: Curve, figures: dict[str, Figure]) -> list[traces.Trace]:
    if figures["roc_auc"].value is None:
        return []
    drawn = [kind for kind, metric in traces.METRIC_OF.items() if metric in figures]
    return [traces.trace(curve, kind, columns=400) for kind in drawn]


def _groups(
    confusion: Confusion | None,
    curve: Curve | None,
    positive: Any,
    labels: Data,
    sort: str | None,
    limit: int | None,
) -> Listing:
    # The public `table` has no dropped rows, and refuses a key that is named like a column.
    questions: list[tuple[State, tuple[str, ...], Any]] = []
    if confusion is not None:
        metrics = (
            model.GROUP_LABEL_METRICS + _answer_metrics(confusion) + _positive_metrics(positive)
        )
        questions.append((confusion, metrics, (positive, labels, None)))
    if curve is not None:
        questions.append((curve, model.GROUP_SCORE_METRICS, False))
    table: Table = {}
    keys: list[list[Any]] = []
    for state, metrics, options in questions:
        lines = state._lines(metrics, options)
        if not table:
            keys = lines.keys
            table = {"rows": lines.rows, "dropped": lines.dropped, "classes": lines.classes}
        elif lines.keys != keys:
            raise ValueError("The labels and the scores of one report need the same groups.")
        table |= zip(metrics, lines.figures, strict=True)
    return listing(table, sort, limit, "rows", keys)
