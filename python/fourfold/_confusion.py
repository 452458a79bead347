"""True labels against predicted ones, counted once and then asked anything."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, Unpack

from . import _core
from ._columns import Columns
from ._errors import ArgumentError
from ._inference.intervals import CONFIDENCE, RESAMPLES, Interval, check_averaged
from ._inputs import class_scores, tags
from ._inputs.adapters import readable_twice
from ._inputs.sampling import check_weight_kind
from ._scanning.reading import Reading
from ._state import Beside, State
from ._types import (
    Array,
    Axes,
    Column,
    Data,
    Label,
    Missing,
    Normalize,
    Table,
    Unknown,
    WeightKind,
    ZeroDivision,
)

if TYPE_CHECKING:
    from ._reports.gather import Gathering


class Confusion(State):
    """The counts of true against predicted labels, from which every label metric follows.

    Give it rows now, later with `update`, or both. Counts add with `+` and `sum`, matched by label.

    Args:
        y_true: The true labels, in any container and of any shape.
        y_pred: The predicted labels, in the same shape.
        scores: Instead of `y_pred`, a score for each class. The first highest is the prediction.
        class_axis: The axis of `scores` that runs over the classes, here and in `update`.
        sample_weight: How much each row counts.
        by: Key columns to break the counts down by, as a dict from name to column.
        cluster: The id of each row's patient, user or image, where rows are not independent.
        weight_kind: For intervals. "sampling" weights say how much of the population a row stands
            for, and "frequency" weights how many independent rows.
        classes: All the classes, in order. Any other label is then an error. They also name the
            columns of `scores` and of indicators.
        ignore: Rows with this true label are left out. As a prediction, it is no answer.
        unknown: "wrong" takes a prediction outside `classes` for no answer: a miss for its true
            class, and a false alarm for none.
        pos_label: The class that metrics such as "f1" score, if that is not 1.
        multilabel: Each row has any number of labels: a row of indicators, or a list of tags.
        missing: "drop" leaves out rows with a missing label or weight, and counts them.
            "wrong" takes a missing prediction for no answer.
    """

    KIND = "Confusion"
    _counts: _core.ConfusionCounts

    def __init__(
        self,
        y_true: Data = None,
        y_pred: Data = None,
        *,
        scores: Data = None,
        class_axis: int = -1,
        sample_weight: Data = None,
        by: Data = None,
        cluster: Data = None,
        weight_kind: WeightKind = "sampling",
        classes: Data = None,
        ignore: Label | None = None,
        pos_label: Label | None = None,
        multilabel: bool = False,
        unknown: Unknown = "raise",
        missing: Missing = "raise",
    ) -> None:
        self._counts = _core.ConfusionCounts(classes, ignore, unknown, missing, multilabel)
        self._options = {
            "classes": self._counts.classes(),
            "ignore": _core.plain_label("ignore", ignore),
            "pos_label": _core.plain_label("pos_label", pos_label),
            "multilabel": bool(multilabel),
            "unknown": unknown,
            "missing": missing,
            "weight_kind": check_weight_kind(weight_kind),
        }
        self._class_axis = class_axis
        if any(data is not None for data in (y_true, y_pred, scores, sample_weight, by, cluster)):
            self.update(
                y_true, y_pred, scores=scores, sample_weight=sample_weight, by=by, cluster=cluster
            )

    def update(
        self,
        y_true: Data,
        y_pred: Data = None,
        *,
        scores: Data = None,
        class_axis: int | None = None,
        sample_weight: Data = None,
        by: Data = None,
        cluster: Data = None,
    ) -> None:
        """Count more rows. If any is refused, none is counted."""
        is_plain = scores is None and by is None and sample_weight is None and cluster is None
        if not (is_plain and self._counts.update_flat(y_true, y_pred)):
            given = {"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight}
            self._update(given | {"cluster": cluster}, scores, class_axis, by)

    def _update(
        self, given: dict[str, Data], scores: Data, class_axis: int | None, by: Data
    ) -> None:
        """Apart from `update`, since making the cells of a closure would slow each small batch."""
        y_true, y_pred = given["y_true"], given["y_pred"]
        if y_true is None or (y_pred is None) == (scores is None):
            raise ArgumentError("Pass y_true, and either y_pred or scores.")
        axis = self._class_axis if class_axis is None else class_axis
        if self._update_on_dask(given | {"scores": scores}, by, class_axis=axis):
            return
        if self.multilabel and scores is not None:
            raise ArgumentError("scores picks one class a row. Apply a threshold instead.")

        lists, scores = self.multilabel and tags.tag_lists(y_true, y_pred), readable_twice(scores)

        def count(counts: Any, batch: dict[str, Data], shape: Any, beside: Beside) -> None:
            truth, predicted = batch["y_true"], batch["y_pred"]
            if lists:
                counts.update_tags(lists, *beside)
            elif self.multilabel:
                counts.update_indicators(truth, predicted, *beside)
            elif scores is None:
                counts.update(truth, predicted, *beside, False)
            else:
                tops = class_scores.argmax(scores, axis, shape, self._options["classes"], truth)
                counts.update(truth, tops, *beside, True)

        self._count(given, by, count, flat=not self.multilabel)

    @classmethod
    def scan(
        cls,
        source: Any,
        *,
        true: Column,
        pred: Column,
        truth: Any = None,
        on: Column | Iterable[Column] | None = None,
        weight: Column | None = None,
        by: Column | Iterable[Column] | None = None,
        cluster: Column | None = None,
        weight_kind: WeightKind = "sampling",
        classes: Data = None,
        ignore: Label | None = None,
        pos_label: Label | None = None,
        multilabel: bool = False,
        unknown: Unknown = "raise",
        missing: Missing = "raise",
        **reading: Unpack[Reading],
    ) -> Self:
        """Count the named columns of files, a table or a cluster's dataframe, batch by batch.

        The options from `weight_kind` to `missing` are the constructor's.

        Args:
            source: A file, folder, glob or list of them (Parquet, Arrow IPC, CSV, TSV or JSON
                Lines); a pandas, Polars or Arrow table; a LazyFrame; or a Dask or Spark dataframe.
            true: The column of true labels.
            pred: The column of predicted labels.
            truth: Another source, which has the column `true`. The predictions come from it only
                if `source` lacks them. A weight or key that is in both has to be equal in both.
            on: The column of ids, or several, that pairs the rows of the two. Without it, they
                pair by their order. An id that has no partner is a missing value.
            weight: The column of weights.
            by: The key column, or several, to break the counts down by.
            cluster: The column of ids of patients, users or documents that have several rows.
            encoding: Of text files, if it is not UTF-8.
            separator: Between the fields of CSV files, if it is no comma, tab, semicolon or bar.
            decimal: The decimal mark of CSV files, if their first rows do not show it.
            case: "fold" puts labels in lower case, and "keep" tells them apart by case. Without
                it, labels for which that is in doubt are refused.
            header: False for text files whose first line is a row like the others. Their columns
                are then given by number, from 1.
            null: A text that stands for a missing value in text files, such as "NA", or several.
            escape: The character that CSV files put before a quote within quotes, if they do not
                double it. Spark writes a backslash.
            sheet: The sheet to read, of a workbook that has several.
        """
        from ._scanning.scan import scan

        blank = cls(
            weight_kind=weight_kind,
            classes=classes,
            ignore=ignore,
            pos_label=pos_label,
            multilabel=multilabel,
            unknown=unknown,
            missing=missing,
        )
        return scan(
            blank,
            source,
            {"y_true": true, "y_pred": pred},
            {},
            weight,
            by,
            cluster,
            truth,
            on,
            reading,
        )

    def _for_groups(self) -> Self:
        counts = self._counts.copy_for_groups()
        return self._with(counts, classes=counts.classes())

    @property
    def multilabel(self) -> bool:
        """Whether each row has any number of labels."""
        return bool(self._options["multilabel"])

    @property
    def pos_label(self) -> Any:
        """The class that was named as the positive one, or None."""
        return self._options["pos_label"]

    @property
    def tp(self) -> Array:
        """Each class's true positives."""
        return self._corner(0)

    @property
    def fp(self) -> Array:
        """Each class's false positives."""
        return self._corner(1)

    @property
    def fn(self) -> Array:
        """Each class's false negatives."""
        return self._corner(2)

    @property
    def tn(self) -> Array:
        """Each class's true negatives."""
        return self._corner(3)

    @property
    def unanswered(self) -> Array:
        """Each class's rows whose prediction is no class. They are among its false negatives."""
        return self._counts.unanswered()

    def _corner(self, index: int) -> Array:
        return self._counts.per_class([], (None, None, 0.0))[1][index]

    def matrix(self, *, labels: Data = None, normalize: Normalize | None = None) -> Array:
        """The confusion matrix, with true labels as rows. See `confusion_matrix`."""
        return self._counts.matrix(labels, normalize)

    def top_confusions(self, n: int = 10) -> Table:
        """The `n` most frequent mistakes, as the columns "true", "predicted" and "count"."""
        if not hasattr(n, "__index__") or n < 0:
            raise ArgumentError(f"n has to be a whole number from 0 up, not {n!r}.")
        columns = self._counts.top_confusions(min(n, 2**62))
        return Columns(zip(("true", "predicted", "count"), columns, strict=True))

    def per_class(
        self, *metrics: str, labels: Data = None, zero_division: ZeroDivision = "warn"
    ) -> Table:
        """A row for each class: "label", the metrics, "support", "tp", "fp", "fn" and "tn".

        The metrics are by default "precision", "recall" and "f1".
        """
        metrics = metrics or ("precision", "recall", "f1")
        labels, (tp, fp, fn, tn), columns = self._counts.per_class(
            metrics, (None, labels, zero_division)
        )
        counts = {"support": tp + fn, "tp": tp, "fp": fp, "fn": fn, "tn": tn}
        return Columns({"label": labels} | dict(zip(metrics, columns, strict=True)) | counts)

    def score(
        self,
        metric: str,
        *,
        pos_label: Label | None = None,
        labels: Data = None,
        zero_division: ZeroDivision = "warn",
    ) -> float:
        """A metric by name, such as "accuracy" or "f1_macro", over all groups together.

        A name without an average, such as "recall", scores `pos_label` against all other classes.
        An average is taken over `labels`, if they are given. Without rows, every metric is NaN.
        """
        check_averaged(labels, metric)
        positive = self._for_class(pos_label).pos_label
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

        The metrics are by default "accuracy" and "f1_macro". An undefined one is NaN, unless
        `zero_division` gives it a value. `intervals` adds columns such as "accuracy_low" and
        "accuracy_high", which are NaN where no method holds.
        """
        metrics = metrics or ("accuracy", "f1_macro")
        state = self._for_class(pos_label)
        return state._table(metrics, labels, zero_division, confidence if intervals else None)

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
        *,
        top: int = 30,
        normalize: Normalize | None = None,
        names: Data = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw the matrix with matplotlib. Of more than `top` classes, the most confused show.

        `names` stand in for the labels, as in `report`.
        """
        from ._plots import plot_matrix
        from ._reports.names import Classes, class_names

        fixed = self.__copy__()
        classes = Classes(fixed.labels, are_fixed=self._options["classes"] is not None)
        return plot_matrix(fixed, top, normalize, class_names(names, classes), ax)

    def _answers(self, metric: _core.Metric) -> bool:
        return not metric.is_of_scores

    def _summary(self) -> tuple[str, str]:
        from ._reports.wording import class_count

        return class_count(len(self.labels), self.multilabel), "accuracy"

    def _describe(self, report: Gathering) -> None:
        from ._reports import model

        classes, unanswered = self.labels, self.unanswered
        positive = self._reported_positive(report.pos_label) if classes else report.pos_label
        state = self._with(self._counts, pos_label=positive)
        report.pos_label, report.multilabel = positive, self.multilabel
        report.sampling = self._counts.sampling()
        report.set_classes(classes, are_fixed=self._options["classes"] is not None)
        report.unanswered = unanswered.sum().item()
        extras = (model.ANSWER_RATE,) * bool(unanswered.any())
        extras += () if positive is None else model.POSITIVE_METRICS
        report.add_groups(state, report.wanted(self, model.GROUP_LABEL_METRICS + extras))
        table = self.per_class(
            *model.POSITIVE_METRICS, labels=report.labels, zero_division=math.nan
        )
        report.add_classes(table, classes, unanswered)
        if not self.multilabel:
            report.add_matrix(classes, self.matrix, unanswered, self.top_confusions)
        metrics = model.label_metrics(self.multilabel, extras, report.labels is not None)
        report.add_figures(state, report.wanted(self, metrics))

    def _reported_positive(self, suggested: Any) -> Any:
        """The class that precision, recall and F1 are of, or None if none is known."""
        named = suggested if self.pos_label is None else self.pos_label
        try:
            positive = self._counts.score("f1", (named, None, None))[2]
        except ValueError:
            return None
        # The label as the data has it: True rather than 1.
        return next((label for label in self.labels if label == positive), positive)
