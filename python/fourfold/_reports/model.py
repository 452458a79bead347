"""What a report holds. Values are built-in ones, and a figure that is undefined is None."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from .traces import Trace

CONFIDENCE = 0.95

POSITIVE_METRICS = ("precision", "recall", "f1")
LABEL_METRICS = ("accuracy", "balanced_accuracy", "f1_macro", "f1_weighted", "matthews_corrcoef")
MULTILABEL_METRICS = ("accuracy", "f1_micro", "f1_macro", "f1_samples", "hamming_loss")
SCORE_METRICS = ("roc_auc", "average_precision", "ks", "calibration_error")
ANSWER_RATE = "answer_rate"
METRICS = tuple(
    dict.fromkeys(
        (*POSITIVE_METRICS, *LABEL_METRICS, *MULTILABEL_METRICS, *SCORE_METRICS, ANSWER_RATE)
    )
)

CLASS_COUNTS = ("support", "tp", "fp", "fn", "tn", "unanswered")
CLASS_COLUMNS = ("label", *POSITIVE_METRICS, *CLASS_COUNTS)

GROUP_LABEL_METRICS = ("accuracy", "f1_macro")
GROUP_SCORE_METRICS = ("roc_auc", "average_precision")
GROUP_COLUMNS = (
    *("key", "rows", "dropped", "classes"),
    *(GROUP_LABEL_METRICS + POSITIVE_METRICS + GROUP_SCORE_METRICS),
    ANSWER_RATE,
)


class Gate(NamedTuple):
    """A requirement such as "f1>=0.9", checked on one group, or on all rows if that is None."""

    requirement: str
    group: tuple[Any, ...] | None
    value: float
    status: Literal["passed", "failed", "skipped"]
    reason: str | None = None
    """Why it failed, where its value does not show that."""


class Figure(NamedTuple):
    """A metric's value, and its confidence interval if it has one."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    method: str | None = None


class Matrix(NamedTuple):
    """True labels are the rows. The lists are empty where a report has no matrix."""

    labels: list[Any]
    counts: list[list[float]]
    unanswered: list[float]
    """For each true label, what is in no column."""


class Mistake(NamedTuple):
    true: Any
    predicted: Any
    amount: float


class Listing(NamedTuple):
    """The listed part of a table of `total` classes or groups, and the column it is sorted by."""

    columns: dict[str, list[Any]]
    total: int = 0
    order: str | None = None

    def records(self) -> Iterator[dict[str, Any]]:
        rows = zip(*self.columns.values(), strict=True)
        return (dict(zip(self.columns, row, strict=True)) for row in rows)


class Scores(NamedTuple):
    """The rows behind the metrics of scores. Dropping can make them differ from the labels'."""

    rows: int
    dropped: int
    positives: float
    negatives: float
    score_digits: int | None
    auc_error_bound: float | None


class Report(NamedTuple):
    rows: int
    dropped: int
    unanswered: float
    weighted: bool
    multilabel: bool
    pos_label: Any
    labels: list[Any] | None
    """The classes that are listed and averaged over, if not all."""
    scores: Scores | None
    figures: dict[str, Figure]
    slow_intervals: list[str]
    """The metrics whose intervals were not tried, because redrawing would take too long."""
    matrix: Matrix
    mistakes: list[Mistake]
    classes: Listing
    by: tuple[str, ...]
    groups: Listing
    gates: Sequence[Gate]
    limit: int | None
    traces: list[Trace]


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
