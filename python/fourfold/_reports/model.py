"""What a report holds. Values are built-in ones, and a figure that is undefined is None."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .._core import Metric
from .._inference.gates import Gate
from .names import Names
from .thresholds import Choice
from .traces import Trace

POSITIVE_METRICS = ("precision", "recall", "f1")
LABEL_METRICS = ("accuracy", "balanced_accuracy", "f1_macro", "f1_weighted", "matthews_corrcoef")
MULTILABEL_METRICS = ("accuracy", "f1_micro", "f1_macro", "f1_samples", "hamming_loss")
RANKING_METRICS = ("roc_auc", "average_precision", "ks")
CALIBRATION_ERROR = "calibration_error"
SCORE_METRICS = (*RANKING_METRICS, CALIBRATION_ERROR)
ANSWER_RATE = "answer_rate"
CLASS_SCORE_METRICS = (
    *("top_5_accuracy", "mrr", "log_loss", "brier_score"),
    *("roc_auc_ovr", "average_precision_macro"),
)
METRICS = tuple(
    dict.fromkeys(
        (
            *(POSITIVE_METRICS + LABEL_METRICS + MULTILABEL_METRICS + SCORE_METRICS),
            *(ANSWER_RATE, *CLASS_SCORE_METRICS),
        )
    )
)

CLASS_COUNTS = ("support", "tp", "fp", "fn", "tn", "unanswered")
CLASS_COLUMNS = ("label", *POSITIVE_METRICS, "roc_auc", "average_precision", *CLASS_COUNTS)

GROUP_LABEL_METRICS = ("accuracy", "f1_macro")
GROUP_SCORE_METRICS = ("roc_auc", "average_precision")
GROUP_COLUMNS = (
    *("key", "rows", "dropped", "classes"),
    *(GROUP_LABEL_METRICS + POSITIVE_METRICS + GROUP_SCORE_METRICS),
    *(ANSWER_RATE, "top_5_accuracy", "mrr", "log_loss", "roc_auc_ovr"),
)


def with_ends(metric: str) -> tuple[str, str, str]:
    """The columns of a metric of the groups, and of its interval."""
    return metric, f"{metric}_low", f"{metric}_high"


def leading_metric(columns: Collection[str], order: str | None) -> str | None:
    """Of the groups: the metric that orders them, or else the first."""
    measured = [column for column in columns if with_ends(column)[1] in columns]
    return order if order in measured else next(iter(measured), None)


def is_metric(column: str) -> bool:
    """Of a column of the classes or the groups."""
    return column not in ("label", *CLASS_COUNTS, "key", "rows", "dropped", "classes")


def worst_is_lowest(column: str) -> bool:
    """Whether a table that is sorted by the column starts with its lowest values."""
    return is_metric(column) and Metric(column).higher_is_better


def label_metrics(multilabel: bool, extras: Sequence[str], has_labels: bool) -> list[str]:
    accuracy, *averages = MULTILABEL_METRICS if multilabel else LABEL_METRICS
    if has_labels:
        # Over some classes, the pooled F1 is no longer the accuracy, and whole rows do not apply.
        averages = [metric for metric in ("f1_micro", *averages) if metric != "f1_samples"]
    return list(dict.fromkeys([accuracy, *extras, *averages]))


class Figure(NamedTuple):
    """A metric's value, and its confidence interval if it has one."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    reason: str | None = None
    """Why it has none."""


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


class Weakest(NamedTuple):
    """The class or group with the worst value of a metric."""

    metric: str
    record: dict[str, Any]
    place: int | None
    """Among those that are listed."""
    least_rows: int = 0
    """What it took to be considered, if smaller groups do worse still."""


class Listing(NamedTuple):
    """The listed part of a table of `total` classes or groups, and the column it is sorted by."""

    columns: dict[str, list[Any]]
    total: int = 0
    order: str | None = None
    weakest: Weakest | None = None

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


type Outcome = Literal["worse", "better", "unclear"]


class Change(NamedTuple):
    """A model's metric beside its baseline's."""

    model: str
    metric: str
    baseline: float | None
    value: float | None
    change: float | None
    low: float | None
    high: float | None
    p_value: float | None
    outcome: Outcome
    method: str | None
    reason: str | None
    """Why there is no test."""
    part: dict[str, Any]
    """What it is of, if not of all rows: a group's key and rows, or a class's label and counts."""


class Moves(NamedTuple):
    """The changes of the groups or the classes, the losses first and those within chance last."""

    listed: Sequence[Change] = ()
    metric: str = ""
    outcomes: Mapping[str, int] = {}
    """How many have each, of those that were tested."""
    untested: Mapping[str, int] = {}
    """How many have each reason."""


class Contrast(NamedTuple):
    """Some models against their baseline."""

    baseline: str | None = None
    models: Sequence[str] = ()
    changes: Sequence[Change] = ()
    groups: Moves = Moves()
    classes: Moves = Moves()


class WeakSegment(NamedTuple):
    """With a baseline, `low`, `high` and `rest` are of the change."""

    conditions: dict[str, Any]
    rows: int
    value: float | None
    baseline: float | None
    change: float | None
    low: float | None
    high: float | None
    rest: float | None
    p_value: float
    reason: str | None
    """Why it has no interval."""


class Search(NamedTuple):
    """For weak segments."""

    metric: str
    features: Sequence[str]
    has_baseline: bool
    min_rows: int
    limit: int
    tried: int = 0
    found: Sequence[WeakSegment] = ()
    reason: str | None = None
    """Why there was none."""
    coarse: Sequence[str] = ()
    """The features that have most rows beyond the first or the last of their many edges."""


@dataclass
class Report:
    rows: int
    dropped: int
    weighted: bool
    by: tuple[str, ...]
    labels: list[Any] | None = None
    """The classes that are listed and averaged over, if not all."""
    limit: int | None = None
    is_limit_given: bool = False
    threshold: float | None = None
    """The score from which the positive class was predicted, if labels came from scores."""
    title: str | None = None
    source: str | None = None
    names: Names = field(default_factory=Names)
    sampling: str = "rows"
    """How the rows were drawn, as the native counts name it."""
    gates: Sequence[Gate] = ()
    unanswered: float = 0
    multilabel: bool = False
    pos_label: Any = None
    scores: Scores | None = None
    figures: dict[str, Figure] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """On the figures."""
    matrix: Matrix = field(default=Matrix([], [], []))
    mistakes: Sequence[Mistake] = ()
    classes: Listing = field(default=Listing({}))
    groups: Listing = field(default=Listing({}))
    thresholds: Sequence[Choice] = ()
    traces: Sequence[Trace] = ()
    model: str | None = None
    """Whose figures those above are, if there is a baseline."""
    contrast: Contrast = field(default=Contrast())
    search: Search | None = None


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
