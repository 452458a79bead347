"""A model's counts for the values of some features and their crossings, to find weak spots."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from . import _core
from ._columns import Columns
from ._confusion import Confusion
from ._errors import ArgumentError
from ._inference.gates import Verdict, states_for
from ._inference.intervals import CONFIDENCE, Interval, check_averaged
from ._inference.label_comparisons import positive_class
from ._inference.paired_test import Settings
from ._inference.reasons import OTHER_CLASSES, no_interval
from ._inference.segments.grid import Grid, Segment
from ._inference.segments.weakest import Figure, Finding, weakest
from ._inference.statistics import check_whole_number
from ._paired import Paired
from ._scanning.reading import Reading
from ._segment_counts import SegmentCounts
from ._types import Array, Column, Data, Label, Missing, Table, Unknown, WeightKind, ZeroDivision

if TYPE_CHECKING:
    from ._reports.gather import Gathering

type Bins = Mapping[str, Iterable[float] | None] | None

_MANY_EDGES = 8


class Segments(SegmentCounts):
    """Counts for every value of some features and for their crossings, from one pass over the rows.

    Give it rows now, later with `update`, or both. Counts add with `+` and `sum` if their `bins`
    agree, and do not grow with the rows.

    Args:
        y_true: The true labels.
        y_pred: The predicted labels.
        features: A dict from each feature's name to its column, or a dataframe. A missing value is
            a value of its own.
        baseline: Another model's predicted labels. `weakest` then finds where `y_pred` lost most.
        depth: The most features that a segment crosses.
        bins: For numeric features, the edges where their ranges meet, or None to keep each value.
            Any other with more than 20 values is cut at the deciles of the first batch.
        sample_weight: As for `Confusion`, like all that follows.
    """

    KIND = "Segments"

    def __init__(
        self,
        y_true: Data = None,
        y_pred: Data = None,
        *,
        features: Mapping[str, Data] | Data = None,
        baseline: Data = None,
        depth: int = 2,
        bins: Bins = None,
        sample_weight: Data = None,
        cluster: Data = None,
        weight_kind: WeightKind = "sampling",
        classes: Data = None,
        ignore: Label | None = None,
        pos_label: Label | None = None,
        unknown: Unknown = "raise",
        missing: Missing = "raise",
    ) -> None:
        blank = Paired(
            weight_kind=weight_kind,
            classes=classes,
            ignore=ignore,
            pos_label=pos_label,
            unknown=unknown,
            missing=missing,
        )
        super().__init__(blank._counts, blank._options, depth, bins)
        beside = {"baseline": baseline, "sample_weight": sample_weight, "cluster": cluster}
        if any(data is not None for data in (y_true, y_pred, features, *beside.values())):
            self.update(y_true, y_pred, features=features, **beside)

    def update(
        self,
        y_true: Data,
        y_pred: Data,
        *,
        features: Mapping[str, Data] | Data,
        baseline: Data = None,
        sample_weight: Data = None,
        cluster: Data = None,
    ) -> None:
        """Count more rows of the same features. If any is refused, none is counted."""
        if y_true is None or y_pred is None or features is None:
            raise ArgumentError("Pass y_true, y_pred and features.")
        columns = {"y_true": y_true, "y_pred": y_pred, "baseline": baseline}
        self._update_from(columns | {"sample_weight": sample_weight, "cluster": cluster}, features)

    @classmethod
    def scan(
        cls,
        source: Any,
        *,
        true: Column,
        pred: Column,
        features: Column | Iterable[Column],
        baseline: Column | None = None,
        depth: int = 2,
        bins: Bins = None,
        truth: Any = None,
        on: Column | Iterable[Column] | None = None,
        weight: Column | None = None,
        cluster: Column | None = None,
        weight_kind: WeightKind = "sampling",
        classes: Data = None,
        ignore: Label | None = None,
        pos_label: Label | None = None,
        unknown: Unknown = "raise",
        missing: Missing = "raise",
        **reading: Unpack[Reading],
    ) -> Self:
        """Count the named columns of files, a table or a cluster's dataframe, batch by batch.

        The first million rows settle the ranges of the features that `bins` does not name. See
        `Confusion.scan` for the rest.
        """
        from ._scanning.scan import scan

        blank = cls(
            depth=depth,
            bins=bins,
            weight_kind=weight_kind,
            classes=classes,
            ignore=ignore,
            pos_label=pos_label,
            unknown=unknown,
            missing=missing,
        )
        labels = {"y_true": true} | ({} if baseline is None else {"baseline": baseline})
        labels |= {"y_pred": pred}
        return scan(blank, source, labels, {}, weight, None, cluster, truth, on, reading, features)

    @property
    def overall(self) -> Confusion | Paired:
        """The counts of all rows. With a baseline, a `Paired` of "baseline" and "y_pred"."""
        fixed = self.__copy__()
        whole = fixed._as_paired(fixed._of_all_rows())
        return whole if fixed._has_baseline else whole._model(0)  # type: ignore[return-value]

    def _as_paired(self, counts: _core.PairedCounts) -> Paired:
        return Paired(**self._label_options)._with(counts)

    def _confusion(self, place: int = -1) -> Any:
        """Of all rows, for the model or else the baseline."""
        return self._as_paired(self._of_all_rows())._model(place)

    def score(
        self,
        metric: str,
        *,
        pos_label: Label | None = None,
        labels: Data = None,
        zero_division: ZeroDivision = "warn",
    ) -> float:
        """A metric of all rows. See `Confusion.score`."""
        whole: Confusion = self._confusion()
        return whole.score(metric, pos_label=pos_label, labels=labels, zero_division=zero_division)

    def interval(
        self,
        metric: str,
        *,
        confidence: float = CONFIDENCE,
        pos_label: Label | None = None,
        labels: Data = None,
    ) -> Interval:
        """A metric of all rows, with a confidence interval. See `Confusion.interval`."""
        whole: Confusion = self._confusion()
        return whole.interval(metric, confidence=confidence, pos_label=pos_label, labels=labels)

    def check(
        self, *gates: str, each: Iterable[str] = (), min_rows: int = 0, labels: Data = None
    ) -> Verdict:
        """Whether gates hold for all rows. See `Confusion.check`."""
        if each:
            raise ArgumentError("each needs groups. Count them with Confusion and by=.")
        return self.overall.check(*gates, min_rows=min_rows, labels=labels)

    def weakest(
        self,
        metric: str = "accuracy",
        *,
        min_rows: int = 100,
        limit: int = 10,
        pos_label: Label | None = None,
        labels: Data = None,
    ) -> Table:
        """The segments that are worse than the rest of the rows beyond chance, the clearest first.

        It allows for how many were tried, and leaves out one that the listed ones explain. The
        columns are "segment", "rows", "value", its 95% interval from "low" to "high", the value in
        the "rest" of the rows, and "p_value". A segment is a dict from feature to value, or to a
        range `(low, high)` that lacks its high end.

        With a baseline, they are those where the model lost, and by more than in the rest. Then
        "baseline" and "change" follow "value", and "low", "high" and "rest" are of the change.

        Args:
            metric: Any metric of labels.
            min_rows: Smaller segments are not tried. A frequency weight counts as so many rows.
            limit: The most segments to list.
            pos_label: As for `Confusion.score`, like `labels`.
        """
        check_whole_number("min_rows", min_rows)
        check_whole_number("limit", limit)
        states_for(metric, [self], f"The metric {metric}")
        check_averaged(labels, metric)
        fixed = self._for_class(pos_label).__copy__()
        segments, found, _ = fixed._weakest(metric, labels, (int(min_rows), int(limit)))
        figures = [(*own.own.models, *own.own[:3], own.rest.value, own.p_value) for own in found]
        names = ["value", "baseline", "change"] if fixed._has_baseline else ["value"]
        names += ["low", "high", "rest", "p_value"]
        columns = dict(zip(names, np.reshape(figures, (-1, len(names))).T.copy(), strict=True))
        rows = np.array([own.rows for own in found], np.int64)
        return Columns({"segment": segments, "rows": rows} | columns)

    def _weakest(
        self, metric: str, labels: Data, bounds: tuple[int, int]
    ) -> tuple[list[dict[str, Any]], list[Finding], int]:
        """The weak segments by name, their figures, and how many were tried."""
        if not self.rows:
            return [], [], 0
        grid, settings = self._grid(), Settings(metric, CONFIDENCE, labels=labels)
        positive = positive_class(self.labels, self.pos_label, settings)
        if self._has_baseline and _are_apart(self._as_paired(self._of_all_rows()), settings):
            raise no_interval(f"The difference in {metric}", OTHER_CLASSES)
        # Each segment has the classes of all rows, so that a metric means the same in all.
        whole = self._as_paired(self._counts)._for_groups()
        whole = whole._for_class(positive if _core.Metric(metric).is_of_one_class else None)
        measure = partial(_figure, whole, settings)
        are_frequencies = self._options["weight_kind"] == "frequency"
        found, tries = weakest(
            self._counts, grid, positive, settings, bounds, measure, are_frequencies=are_frequencies
        )
        return [self._named(own.segment, grid) for own in found], found, tries

    def _coarse_features(self) -> list[str]:
        """As when the rows are sorted by one, and its deciles are those of the first rows alone."""
        if not self.rows:
            return []
        grid, rows, coarse = self._grid(), self._counts.group_rows(), []
        for at, name in enumerate(self._key_names[1:]):
            if len(edges := self._options["bins"][name] or ()) >= _MANY_EDGES:
                sizes = dict(zip(grid.values[at], rows[grid.groups[at,]], strict=True))
                coarse += [name] * bool(
                    2 * max(sizes.get(0, 0), sizes.get(len(edges), 0)) > self.rows
                )
        return coarse

    def _named(self, segment: Segment, grid: Grid) -> dict[str, Any]:
        bins, named = self._options["bins"], {}
        for feature, start, stop in segment:
            name, values = self._key_names[1 + feature], grid.values[feature][start:stop]
            if bins[name] is None or values[0] is None:
                named[name] = values[0]
            else:
                edges = [-math.inf, *bins[name], math.inf]
                named[name] = edges[values[0]], edges[values[-1] + 1]
        return {name: named[name] for name in bins if name in named}

    def _answers(self, metric: _core.Metric) -> bool:
        return not metric.is_of_scores

    def __repr__(self) -> str:
        from ._reports import wording
        from ._text import name

        facts = [wording.extent(self.rows, self.dropped, self.weighted)]
        if features := ", ".join(map(name, self.features)):
            facts.append(f"{features} to depth {self.depth}")
        facts += ["against a baseline"] * self._has_baseline
        return f"<Segments: {', '.join(facts)}>"

    def _summary(self) -> tuple[str, str]:
        return self.overall._summary()

    def _reported(self) -> list[Any]:
        fixed = self.__copy__()
        return [fixed.overall, fixed]

    def _describe(self, report: Gathering) -> None:
        """The counts that lead the report describe all rows."""
        from ._reports.model import ANSWER_RATE, GROUP_LABEL_METRICS, POSITIVE_METRICS
        from ._reports.segments import search

        if self.rows:
            has_class = self._confusion()._reported_positive(report.pos_label) is not None
            usual = *GROUP_LABEL_METRICS, ANSWER_RATE, *POSITIVE_METRICS * has_class
            metric = report.leading(report.wanted(self, ()) or usual)
            needs_class = self.pos_label is None and _core.Metric(metric).is_of_one_class
            state = self._for_class(report.pos_label if needs_class else None)
            report.search = search(state, metric, report)


def _figure(whole: Paired, settings: Settings, groups: Array) -> Figure:
    counts = whole._counts.blank()
    for group in groups.tolist():
        counts.add(whole._counts.part(group))
    own, metrics, labels = whole._with(counts), (settings.metric,), settings.labels
    if len(own._names) == 1:
        [found] = own._intervals(metrics, labels, CONFIDENCE, by_group=False)
        return Figure._make([*(column.item() for column in found), ()])
    if _are_apart(own, settings):  # One stray prediction would move just one of the averages.
        first: Any = own._model(0)
        labels = first._counts.sides()[0]
    lines = (own._model(at)._lines(metrics, labels, None, by_group=False) for at in (1, 0))
    value, baseline = (line.figures[0].item() for line in lines)
    _, *ends = own._changes(settings.metric, labels, CONFIDENCE, by_group=False)[0]
    low, high, reason = (column.item() for column in ends)
    return Figure(value - baseline, low, high, reason, (value, baseline))


def _are_apart(pair: Paired, settings: Settings) -> bool:
    return bool(pair._are_apart(settings.metric, settings.labels, by_group=False).any())
