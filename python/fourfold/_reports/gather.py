"""Puts a report together from what each set of counts has to say."""

import contextlib
import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from .._core import Metric
from .._inference.gates import Gated
from .._inference.intervals import CONFIDENCE, Intervals
from .._inference.reasons import cause
from .._messages import Message
from .._types import Array, Data, Table
from . import traces
from .listing import COUNTERPART, listing
from .model import CLASS_COUNTS, Figure, Matrix, Mistake, Report, defined, with_ends
from .names import Classes, class_names
from .thresholds import Thresholded, best_thresholds

MOST_MATRIX_CLASSES = 20
MOST_MISTAKES = 10


class Reported(Gated, Protocol):
    @property
    def rows(self) -> int: ...
    @property
    def dropped(self) -> int: ...
    @property
    def weighted(self) -> bool: ...
    @property
    def by(self) -> tuple[str, ...]: ...
    def _describe(self, report: Gathering) -> None: ...
    def _intervals(
        self, metrics: tuple[str, ...], labels: Data, confidence: float, *, by_group: bool
    ) -> list[Intervals]: ...
    def _summary(self) -> tuple[str, str]: ...
    def _reported(self) -> list[Any]: ...


def gather(states: Sequence[Reported], *, names: Data = None, **options: Any) -> Report:
    """The first of `states` leads. The others saw the same rows."""
    # With copies, the figures agree even while another thread adds rows.
    main, *others = map(copy.copy, states)
    report = Gathering(main.rows, main.dropped, main.weighted, main.by, **options)
    for state in (*others, main):
        # What the leading counts say goes in front, and they have the last word.
        later = report.figures, report.group_table
        report.figures, report.group_table = {}, {}
        state._describe(report)
        report.figures |= later[0]
        report.group_table |= {k: v for k, v in later[1].items() if k not in report.group_table}
    if report.metrics is not None:
        report.figures = {metric: report.figures[metric] for metric in report.metrics}
        for metric in report.metrics if report.group_table else ():
            report.group_table |= {own: report.group_table.pop(own) for own in with_ends(metric)}
    if report.group_table:
        report.groups = listing(report.group_table, report.sort, report.limit, "rows", report.keys)
    report.names = class_names(names, report.to_name, report.labels)
    return report


def why(reason: str) -> str:
    """The words for a reason why there is no interval."""
    return str(Message.of(cause(reason)))


@dataclass
class Gathering(Report):
    """A report in the making, with the steps that counts of any kind can take."""

    metrics: Sequence[str] | None = None
    """Those that were chosen in place of the usual ones."""
    sort: str | None = None
    with_traces: bool = False
    is_glance: bool = False
    """Leaves out the groups, the thresholds and the intervals of the model's own figures."""
    keys: list[list[Any]] | None = None
    group_table: Table = field(default_factory=dict)
    class_figures: Table = field(default_factory=dict)
    """More metrics for each listed class."""
    to_name: Classes = field(default=Classes([]))

    def set_classes(
        self, labels: list[Any], *, are_fixed: bool = False, pooled: list[Any] | None = None
    ) -> None:
        """The counts at a threshold leave it to their curve, which knows what it pooled."""
        if not (self.scores and labels == self.to_name.labels):
            self.to_name = Classes(labels, are_fixed, pooled)

    def wanted(self, state: Gated, usual: Sequence[str]) -> Sequence[str]:
        if self.metrics is None:
            return usual
        return [metric for metric in self.metrics if state._answers(Metric(metric))]

    def leading(self, metrics: Sequence[str]) -> str:
        """The one to test groups and segments on."""
        sorts = self.sort, COUNTERPART.get(self.sort or "")
        return next((sort for sort in sorts if sort and sort in metrics), metrics[0])

    def add_figures(self, state: Reported, metrics: Sequence[str]) -> None:
        if self.is_glance:
            line = state._lines(tuple(metrics), self.labels, None, by_group=False)
            self.figures |= {
                name: Figure(defined(own[0]))
                for name, own in zip(metrics, line.figures, strict=True)
            }
            return
        found = state._intervals(tuple(metrics), self.labels, CONFIDENCE, by_group=False)
        for metric, ((value,), (low,), (high,), (word,)) in zip(metrics, found, strict=True):
            if math.isnan(low):
                self.figures[metric] = Figure(defined(value), reason=why(word))
            else:
                self.figures[metric] = Figure(float(value), float(low), defined(high), word)

    def add_groups(self, state: Reported, metrics: Sequence[str]) -> None:
        if self.is_glance or not self.by:
            return
        lines = state._lines((), self.labels, None, by_group=True)
        if self.keys not in (None, lines.keys):
            raise ValueError("The labels and the scores of one report need the same groups.")
        self.keys = lines.keys
        self.group_table |= {"rows": lines.rows, "dropped": lines.dropped, "classes": lines.classes}
        found = state._intervals(tuple(metrics), self.labels, CONFIDENCE, by_group=True)
        for metric, (values, lows, highs, _) in zip(metrics, found, strict=True):
            self.group_table |= zip(with_ends(metric), (values, lows, highs), strict=True)

    def add_classes(self, table: Table, classes: list[Any], unanswered: Array) -> None:
        """`unanswered` goes with all the `classes`, of which the table may list a few."""
        if self.labels is not None:
            places = {label: place for place, label in enumerate(classes)}
            unanswered = np.append(unanswered, 0)[[places.get(own, -1) for own in self.labels]]
        figures = {name: table[name] for name in table if name not in CLASS_COUNTS}
        table = figures | self.class_figures | table
        self.classes = listing(table | {"unanswered": unanswered}, self.sort, self.limit, "f1")

    def add_matrix(
        self,
        classes: list[Any],
        matrix: Callable[[], Array],
        unanswered: Array,
        top_confusions: Callable[[int], Table],
    ) -> None:
        if len(classes) <= MOST_MATRIX_CLASSES:
            self.matrix = Matrix(classes, matrix().tolist(), unanswered.tolist())
        top = top_confusions(MOST_MISTAKES)
        mistakes = zip(top["true"], top["predicted"], top["count"].tolist(), strict=True)
        self.mistakes = [Mistake(*mistake) for mistake in mistakes]

    def add_thresholds(self, curve: Thresholded) -> None:
        if not self.is_glance and self.scores and self.scores.positives and self.scores.negatives:
            self.thresholds = best_thresholds(curve)

    def add_traces(self, curve: traces.Traced, kinds: Sequence[str]) -> None:
        """Stops at the first that cannot be drawn."""
        with contextlib.suppress(ValueError):
            for kind in kinds if self.with_traces else ():
                self.traces = [*self.traces, traces.trace(curve, kind, 400)]
