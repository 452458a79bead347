"""True labels against a score for each class, counted once and then asked about."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import numpy as np

from . import _core, _curve
from ._columns import Columns
from ._confusion import Confusion
from ._curve import Curve, filled_bins
from ._errors import ArgumentError
from ._inference.intervals import CONFIDENCE, RESAMPLES, Interval, check_averaged
from ._inputs import class_scores
from ._inputs.adapters import readable_twice
from ._messages import Message, Option
from ._scanning.reading import Reading
from ._state import Beside, State
from ._types import (
    Axes,
    Column,
    Data,
    Floats,
    Label,
    Missing,
    Table,
    Unknown,
    WeightKind,
    ZeroDivision,
)

if TYPE_CHECKING:
    from ._reports.gather import Gathering

_TOP_OPTIONS = ("classes", "ignore", "pos_label", "multilabel", "unknown", "missing", "weight_kind")
_OF_EACH_CLASS = ("roc_auc", "average_precision")


class ClassScores(State):
    """The top class, the rank of the true one, the losses and each class's curve.

    Give it rows now, later with `update`, or both. Counts add with `+` and `sum`.

    Args:
        y_true: The true labels, in any shape.
        scores: A probability for each class. For multilabel data, each label's own probability.
        ranked: Instead of `scores`, each row's best labels, from the best down.
        class_axis: The axis of `scores` that runs over the classes, here and in `update`.
        sample_weight: How much each row counts, from zero up.
        by: Key columns to break the counts down by, as a dict from name to column.
        cluster: The id of each row's patient, user or image, where rows are not independent.
        weight_kind: For intervals. "sampling" weights say how much of the population a row stands
            for, and "frequency" weights how many independent rows.
        classes: The class of each column. Without it, columns go by their names, or are numbered.
        logits: The scores are logits, for a softmax or, for multilabel data, a sigmoid.
        multilabel: Each row has any number of labels: a row of indicators, or a list of tags.
        curves: False leaves out the curves, which alone grow with the rows.
        score_digits: Round the curves' probabilities down to this many significant digits.
        ignore: Rows with this true label are left out.
        pos_label: The class that metrics such as "f1" and "roc_auc" score, if that is not 1.
        unknown: "wrong" takes a first ranked label outside `classes` for no answer.
        missing: "drop" leaves out rows with a missing label, score or weight, and counts them.
            "wrong" takes an empty list of ranked labels for no answer.
    """

    KIND = "ClassScores"
    _counts: _core.ClassScoreCounts

    def __init__(
        self,
        y_true: Data = None,
        scores: Data = None,
        *,
        ranked: Data = None,
        class_axis: int = -1,
        sample_weight: Data = None,
        by: Data = None,
        cluster: Data = None,
        weight_kind: WeightKind = "sampling",
        classes: Data = None,
        logits: bool = False,
        multilabel: bool = False,
        curves: bool = True,
        score_digits: int | None = None,
        ignore: Label | None = None,
        pos_label: Label | None = None,
        unknown: Unknown = "raise",
        missing: Missing = "raise",
    ) -> None:
        given = classes, ignore, pos_label, multilabel, unknown, missing, weight_kind
        top = Confusion(**dict[str, Any](zip(_TOP_OPTIONS, given, strict=True)))
        limit = _curve.MOST_SCORES
        self._counts = _core.ClassScoreCounts(top._counts, logits, curves, score_digits, limit)
        digits = None if score_digits is None else int(score_digits)
        own = {"logits": bool(logits), "curves": bool(curves), "score_digits": digits}
        self._options, self._class_axis = top._options | own, class_axis
        if any(data is not None for data in (y_true, scores, ranked, sample_weight, by, cluster)):
            self.update(
                y_true, scores, ranked=ranked, sample_weight=sample_weight, by=by, cluster=cluster
            )

    def update(
        self,
        y_true: Data,
        scores: Data = None,
        *,
        ranked: Data = None,
        class_axis: int | None = None,
        sample_weight: Data = None,
        by: Data = None,
        cluster: Data = None,
    ) -> None:
        """Count more rows. If any is refused, none is counted."""
        if y_true is None or (scores is None) == (ranked is None):
            raise ArgumentError("Pass y_true, and either scores or ranked.")
        self._check_options_suit(is_ranked=scores is None)
        axis = self._class_axis if class_axis is None else class_axis
        given = {"y_true": y_true, "sample_weight": sample_weight, "cluster": cluster}
        if self._update_on_dask(given | {"scores": scores, "ranked": ranked}, by, class_axis=axis):
            return

        scores, ranked = readable_twice(scores), readable_twice(ranked)
        if self.multilabel and axis not in (1, -1):
            raise ArgumentError("Multilabel scores have a row for each row, so class_axis is 1.")

        def count(counts: Any, batch: dict[str, Data], shape: Any, beside: Beside) -> None:
            truth, classes = batch["y_true"], self._options["classes"]
            if self.multilabel:
                counts.update_multilabel(
                    *class_scores.with_indicators(truth, scores, classes), beside
                )
                return
            if scores is None:
                counts.update_ranked(
                    truth, "ranked", class_scores.ranked_places(ranked, shape), beside
                )
                return
            ignore = self._options["ignore"]
            parts, columns = class_scores.matrices(scores, axis, shape, classes, truth, ignore)
            if columns is None:
                counts.update_ranked(
                    truth, "scores", [np.full(sum(map(len, parts)), np.nan)], beside
                )
            else:
                counts.update(truth, parts, columns, beside)

        self._count(given, by, count, flat=not self.multilabel)

    @classmethod
    def scan(
        cls,
        source: Any,
        *,
        true: Column,
        scores: Column | Iterable[Column] | None = None,
        ranked: Column | Iterable[Column] | None = None,
        truth: Any = None,
        on: Column | Iterable[Column] | None = None,
        weight: Column | None = None,
        by: Column | Iterable[Column] | None = None,
        cluster: Column | None = None,
        weight_kind: WeightKind = "sampling",
        classes: Data = None,
        logits: bool = False,
        multilabel: bool = False,
        curves: bool = True,
        score_digits: int | None = None,
        ignore: Label | None = None,
        pos_label: Label | None = None,
        unknown: Unknown = "raise",
        missing: Missing = "raise",
        **reading: Unpack[Reading],
    ) -> Self:
        """Count the named columns of files, a table or a cluster's dataframe, batch by batch.

        The options from `weight_kind` to `missing` are the constructor's. See `Confusion.scan` too.

        Args:
            scores: A column for each class, as a list or a glob such as "p_*", or one column of
                lists. "*" is all of a two-dimensional `.npy` file.
            ranked: Instead, a column for each place from the best down, or one column of lists.
        """
        from ._scanning.scan import scan

        if (scores is None) == (ranked is None):
            raise ArgumentError("Pass either scores or ranked.")
        given = classes, ignore, pos_label, multilabel, unknown, missing, weight_kind
        top = dict[str, Any](zip(_TOP_OPTIONS, given, strict=True))
        blank = cls(logits=logits, curves=curves, score_digits=score_digits, **top)
        blank._check_options_suit(is_ranked=scores is None)
        labels = {"y_true": true} | ({} if ranked is None else {"ranked": ranked})
        numbers = {} if scores is None else {"scores": scores}
        return scan(blank, source, labels, numbers, weight, by, cluster, truth, on, reading)

    def _check_options_suit(self, *, is_ranked: bool) -> None:
        options = self._options
        if is_ranked and (options["multilabel"] or options["logits"]):
            unsuited = t"{Option('multilabel')} and {Option('logits')} are for scores"
            raise ArgumentError(Message.of(unsuited + t", not for {Option('ranked')} labels."))
        if not is_ranked and "wrong" in (options["missing"], options["unknown"]):
            unsuited = t"{Option('missing', 'wrong')} and {Option('unknown', 'wrong')} are for "
            raise ArgumentError(
                Message.of(unsuited + t"{Option('ranked')} labels, not for scores.")
            )

    def _for_groups(self) -> Self:
        """Columns of scores are the same in every group, and ranked labels are made so."""
        counts, classes = self._counts.copy_for_groups(), self._options["classes"]
        found = None if counts.shape()[0] else counts.found_labels() or None
        return self._with(counts, classes=classes or found)

    @property
    def multilabel(self) -> bool:
        """Whether each row has any number of labels."""
        return bool(self._options["multilabel"])

    def _blank_confusion(self) -> Confusion:
        return self._derived(Confusion(**{name: self._options[name] for name in _TOP_OPTIONS}))

    @property
    def confusion(self) -> Confusion:
        """The counts of predicting the first highest score or, for multilabel data, `at(0.5)`."""
        confusion = self._blank_confusion()
        self._counts.top(confusion._counts)
        return confusion

    def at(self, threshold: float) -> Confusion:
        """For multilabel data, the counts of predicting each label from this probability up.

        Metrics of whole rows, such as "accuracy" and "f1_samples", are defined only at 0.5.
        """
        confusion = self._blank_confusion()
        self._counts.at(
            threshold, isinstance(threshold, np.generic | np.ndarray), confusion._counts
        )
        return confusion

    def _curve(self, label: Label | None) -> Curve:
        missing: Any = "drop" if self._options["missing"] == "drop" else "raise"
        shared = {name: self._options[name] for name in ("score_digits", "weight_kind")}
        curve = self._derived(Curve(missing=missing, **shared))
        self._counts.curve(label, curve._counts)
        return curve

    def curve(self, label: Label) -> Curve:
        """One class against the rest, by its probability. Its label there is True."""
        if label is None:
            raise ArgumentError("curve needs the label of a class.")
        return self._curve(label)

    @property
    def confidence(self) -> Curve:
        """Whether the top class is right, against its probability."""
        return self._curve(None)

    def score(
        self,
        metric: str,
        *,
        pos_label: Label | None = None,
        labels: Data = None,
        zero_division: ZeroDivision = "warn",
    ) -> float:
        """A metric by name, such as "top_5_accuracy", "log_loss", "roc_auc_ovr" or any metric of
        `confusion`, over all groups together. See `Confusion.score` for the options."""
        check_averaged(labels, metric)
        positive = self._for_class(pos_label)._options["pos_label"]
        return self._counts.score(metric, (positive, labels, zero_division))[0]

    def table(
        self,
        *metrics: str,
        pos_label: Label | None = None,
        labels: Data = None,
        zero_division: ZeroDivision = "warn",
        intervals: bool = False,
        confidence: float = CONFIDENCE,
    ) -> Table:
        """A row for each group: its keys, "rows", the number of "classes" present and the metrics.

        The metrics are by default those of a report's groups. See `Confusion.table`.
        """
        metrics = metrics or ("accuracy", "f1_macro", *self._usual_metrics(of_groups=True))
        state = self._for_class(pos_label)
        return state._table(metrics, labels, zero_division, confidence if intervals else None)

    def per_class(
        self, *metrics: str, labels: Data = None, zero_division: ZeroDivision = "warn"
    ) -> Table:
        """As `Confusion.per_class`, with metrics of each class's curve too.

        By default it adds "roc_auc" and "average_precision", if there are curves.
        """
        fixed = self.__copy__()
        usual = ("precision", "recall", "f1", *_OF_EACH_CLASS * fixed._has_curves())
        metrics, listed = metrics or usual, fixed.labels if labels is None else labels
        of_scores = [name for name in metrics if _core.Metric(name).is_of_scores]
        of_labels = [name for name in metrics if name not in of_scores] or ["recall"]
        top = fixed._for_report().per_class(*of_labels, labels=labels, zero_division=zero_division)
        top |= {name: fixed._of_each_class(name, listed) for name in of_scores}
        order = ("label", *metrics, "support", "tp", "fp", "fn", "tn")
        return Columns({name: top[name] for name in order})

    def _of_each_class(self, metric: str, labels: Data) -> Floats:
        return self._counts.of_each_class(metric, labels) if len(labels) else np.zeros(0)

    def calibration(self) -> Table:
        """How often the top class is right, by tenths of its probability, as `Curve` has it."""
        return filled_bins(bins := self._counts.calibration(), np.arange(len(bins)) / len(bins))

    def interval(
        self,
        metric: str,
        *,
        confidence: float = CONFIDENCE,
        pos_label: Label | None = None,
        labels: Data = None,
        resamples: int = RESAMPLES,
        seed: int | None = 0,
    ) -> Interval:
        """The metric with a confidence interval. Rows are independent unless `cluster` said not.

        Raises `NoIntervalError`, a `ValueError` that says why, where no method holds. No method
        draws at random, so `resamples` and `seed` change nothing.
        """
        return self._for_class(pos_label)._interval(metric, labels, confidence, resamples, seed)

    def plot(
        self,
        kind: Literal["reliability", "coverage"] = "reliability",
        *,
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw with matplotlib the reliability diagram or, for "coverage", the accuracy against the
        share of rows that a threshold on the top class's probability keeps. See `Curve.plot`."""
        from ._plots import plot_curve

        return plot_curve(self.__copy__(), kind, ("reliability", "coverage"), label, ax)

    def _at_thresholds(self, *metrics: str) -> list[Floats]:
        return self.confidence._at_thresholds(*metrics)

    def _has_curves(self) -> bool:
        return bool(self._options["curves"] and self._counts.shape()[0])

    def _usual_metrics(self, *, of_groups: bool = False) -> list[str]:
        """Those that the counts can give, beyond the metrics of the top classes."""
        columns, depth = self._counts.shape()
        top = min(depth, 5) if not columns else 5 if columns > 5 else 2 if columns > 2 else 0
        metrics = [f"top_{top}_accuracy"] * (top > 1 and not self.multilabel)
        metrics += ["mrr"] * (depth > 0 and not columns)
        if columns and not self.multilabel:
            metrics += ["log_loss", *(() if of_groups else ("brier_score", "calibration_error"))]
        if self._has_curves():
            metrics += ["roc_auc_ovr", *(() if of_groups else ("average_precision_macro",))]
        return metrics

    def _for_report(self) -> Confusion:
        """With every class that has scores, even one that no row has or predicts."""
        classes = self._options["classes"] or self.labels or None
        return self._with(self._counts, classes=classes).confusion

    def _answers(self, metric: _core.Metric) -> bool:
        return True

    def _summary(self) -> tuple[str, str]:
        from ._reports.wording import class_count

        return class_count(len(self.labels), self.multilabel), "accuracy"

    def _describe(self, report: Gathering) -> None:
        def wanted(usual: list[str]) -> list[str]:
            return [name for name in report.wanted(self, usual) if _core.Metric(name).is_of_scores]

        if self._has_curves() and not report.is_glance:
            listed = self.labels if report.labels is None else report.labels
            report.class_figures = {own: self._of_each_class(own, listed) for own in _OF_EACH_CLASS}
        self._for_report()._describe(report)
        report.set_classes(self.labels, are_fixed=self._options["classes"] is not None)
        state = self._for_class(report.pos_label)
        report.add_groups(state, wanted(self._usual_metrics(of_groups=True)))
        report.add_figures(state, wanted(self._usual_metrics()))
        if self._counts.shape()[0] and not self.multilabel:
            report.add_traces(self, ("reliability", "coverage")[: 1 + self._has_curves()])
