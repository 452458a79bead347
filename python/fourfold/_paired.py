"""Several models on the same rows, each counted together with the first."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import numpy as np

from . import _core
from ._columns import Columns
from ._confusion import Confusion
from ._curve import MOST_SCORES, Curve
from ._errors import ArgumentError
from ._inference.changes import depends_on_the_classes, paired_tests
from ._inference.class_changes import ClassChanges, class_changes
from ._inference.gates import Verdict, states_for
from ._inference.intervals import CONFIDENCE, Interval, Intervals, check_averaged
from ._inference.joint import Joint
from ._inference.paired_test import RESAMPLES, Comparison, Settings
from ._inference.reasons import OTHER_CLASSES, no_interval
from ._inference.statistics import check_confidence, check_settings, holm
from ._inputs.models import named_models
from ._model_counts import ModelCounts
from ._scanning.reading import Reading
from ._state import State
from ._types import (
    Array,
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

_OF_LABELS = ("classes", "ignore", "pos_label", "unknown", "missing", "weight_kind")


class Paired(ModelCounts):
    """Several models' predictions for the same rows, to tell whether each beats the first.

    Give it rows now, later with `update`, or both. Counts add with `+` and `sum`. Those of labels
    do not grow with the rows. Scores are kept row by row.

    Args:
        y_true: The true labels.
        y_pred: A dict from each model's name to its predicted labels, or a dataframe with a column
            for each. The first is the baseline.
        scores: Instead, each model's scores for the positive class.
        sample_weight: As for `Confusion`, like all that follows. A row that `missing="drop"` leaves
            out for one model is left out for all.
    """

    KIND = "Paired"

    def __init__(
        self,
        y_true: Data = None,
        y_pred: Mapping[str, Data] | Data = None,
        *,
        scores: Mapping[str, Data] | Data = None,
        sample_weight: Data = None,
        by: Data = None,
        cluster: Data = None,
        weight_kind: WeightKind = "sampling",
        classes: Data = None,
        ignore: Label | None = None,
        pos_label: Label | None = None,
        unknown: Unknown = "raise",
        missing: Missing = "raise",
    ) -> None:
        given = classes, ignore, pos_label, unknown, missing, weight_kind
        of_labels = Confusion(**dict[str, Any](zip(_OF_LABELS, given, strict=True)))
        self._options = {name: of_labels._options[name] for name in _OF_LABELS}
        of_scores = _core.CurveCounts(pos_label, ignore, None, self._missing_scores, MOST_SCORES)
        self._counts = _core.PairedCounts(of_labels._counts, of_scores)
        if any(data is not None for data in (y_true, y_pred, scores, sample_weight, by, cluster)):
            self.update(
                y_true, y_pred, scores=scores, sample_weight=sample_weight, by=by, cluster=cluster
            )
            self._check_positive()

    def update(
        self,
        y_true: Data,
        y_pred: Mapping[str, Data] | Data = None,
        *,
        scores: Mapping[str, Data] | Data = None,
        sample_weight: Data = None,
        by: Data = None,
        cluster: Data = None,
    ) -> None:
        """Count more rows of the same models. If any is refused, none is counted."""
        if y_true is None or (y_pred is None) == (scores is None):
            raise ArgumentError("Pass y_true, and either y_pred or scores.")
        argument, given = ("y_pred", y_pred) if scores is None else ("scores", scores)
        models = named_models(argument, given, self._names)
        arguments = {name: f"{argument}[{name!r}]" for name in models}
        columns = {"y_true": y_true} | {arguments[name]: own for name, own in models.items()}
        columns |= {"sample_weight": sample_weight, "cluster": cluster}
        self._update_from(columns, by, arguments=arguments, are_scores=scores is not None)

    @classmethod
    def scan(
        cls,
        source: Any,
        *,
        true: Column,
        pred: Iterable[Column] | None = None,
        scores: Iterable[Column] | None = None,
        truth: Any = None,
        on: Column | Iterable[Column] | None = None,
        weight: Column | None = None,
        by: Column | Iterable[Column] | None = None,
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

        `pred`, or else `scores`, lists a column for each model, with the baseline first. The models
        are named after them. See `Confusion.scan` for the rest.
        """
        from ._scanning.paired import model_columns
        from ._scanning.scan import scan

        given = classes, ignore, pos_label, unknown, missing, weight_kind
        blank = cls(**dict[str, Any](zip(_OF_LABELS, given, strict=True)))
        return scan(
            blank,
            source,
            *model_columns(true, pred, scores),
            weight,
            by,
            cluster,
            truth,
            on,
            reading,
        )

    def score(
        self,
        metric: str,
        model: str | None = None,
        *,
        pos_label: Label | None = None,
        labels: Data = None,
        zero_division: ZeroDivision = "warn",
    ) -> float:
        """A metric of one model, which can be left out if there is only one beside the baseline."""
        fixed = self._of(model, metric)._for_class(pos_label)
        own = fixed._model(fixed._candidate, [metric])
        check_averaged(labels, metric)
        if isinstance(own, Curve):
            return own.score(metric)
        return own.score(metric, labels=labels, zero_division=zero_division)

    def interval(
        self,
        metric: str,
        model: str | None = None,
        *,
        confidence: float = CONFIDENCE,
        pos_label: Label | None = None,
        labels: Data = None,
    ) -> Interval:
        """One model's metric with its own confidence interval. `compare` has that of the change."""
        check_averaged(labels, metric)
        fixed = self._of(model, metric)._for_class(pos_label)
        return fixed._intervals((metric,), labels, confidence, by_group=False)[0].single(metric)

    def compare(
        self,
        metric: str,
        model: str | None = None,
        *,
        pos_label: Label | None = None,
        labels: Data = None,
        confidence: float = CONFIDENCE,
        resamples: int = RESAMPLES,
        seed: int | None = 0,
    ) -> Comparison:
        """Test a model, `b`, against the baseline, `a`, on all groups together. See `compare`."""
        check_settings(confidence, resamples, seed)
        check_averaged(labels, metric)
        fixed = self._against(model, metric)._for_class(pos_label)
        if not fixed.rows:
            raise ValueError("y_true has no rows to compare the models on.")
        settings = Settings(metric, confidence, resamples, seed, labels)
        if fixed._are_apart(metric, labels, by_group=False).any():
            raise no_interval(f"The difference in {metric}", OTHER_CLASSES)
        tests = paired_tests(fixed._counts, fixed._place, fixed._options, settings)
        return tests.single(metric, fixed.rows, fixed.dropped)

    def table(
        self,
        metric: str | None = None,
        *,
        pos_label: Label | None = None,
        labels: Data = None,
        confidence: float = CONFIDENCE,
    ) -> Table:
        """A row for each group and each model but the baseline. The metric is by default
        "accuracy", or "roc_auc" for scores.

        The columns are the keys, "model", "rows", its "value", that of the "baseline", the "change"
        with its "low" and "high" ends, and the "p_value". Those are adjusted over the rows by
        Holm's method; the ends are not. A figure that is undefined, or that no test gives, is NaN.
        """
        check_confidence(confidence)
        fixed = self.__copy__()._for_class(pos_label)
        metric = metric or ("roc_auc" if fixed._are_scores else "accuracy")
        check_averaged(labels, metric)
        states_for(metric, [fixed], f"The metric {metric}")
        names = fixed._names[1:]
        lines = fixed._model(0, [metric])._lines((metric,), labels, None, by_group=True)
        figures = np.empty((5, len(lines.rows), len(names)))
        for at, own in enumerate(map(fixed._of, names)):
            found, p_values = own._changes(metric, labels, confidence, by_group=True)
            [values] = own._lines((metric,), labels, None, by_group=True).figures
            changes = np.where(found.words == OTHER_CLASSES, np.nan, values - lines.figures[0])
            figures[..., at] = values, changes, found.lows, found.highs, p_values
        values, changes, lows, highs, p_values = figures.reshape(5, -1)
        rows, baselines = (own.repeat(len(names)) for own in (lines.rows, *lines.figures))
        columns: Table = {"model": names * len(lines.rows), "rows": rows, "value": values}
        columns |= {"baseline": baselines, "change": changes}
        columns |= {"low": lows, "high": highs, "p_value": holm(p_values)}
        return fixed._with_keys(
            [[key for key in own for _ in names] for own in lines.keys], columns
        )

    def changes(self, model: str | None = None) -> Table:
        """A row for each class: its "label", how many of its rows the model "fixed", which the
        baseline gets wrong, and how many it has "broken". Rows count by their weights."""
        fixed = self._against(model)
        if fixed._are_scores:
            raise ValueError("changes needs predicted labels, and these counts are of scores.")
        joint, labels = Joint.of_all(fixed._counts, fixed._place), fixed.labels
        places = {label: place for place, label in enumerate(joint.labels)}
        listed = np.array([places.get(label, -1) for label in labels], int)
        gained, lost = (np.append(own, 0)[listed] for own in joint.fixed_and_broken())
        return Columns({"label": labels, "fixed": gained, "broken": lost})

    def check(
        self,
        *gates: str,
        each: Iterable[str] = (),
        min_rows: int = 0,
        labels: Data = None,
        model: str | None = None,
    ) -> Verdict:
        """Whether gates such as "f1_macro.change.low>=-0.01" hold for `model`, or else for every
        model but the baseline. See `Confusion.check`."""
        fixed, each = self.__copy__(), [each] if isinstance(each, str) else list(each)

        def verdict(name: str | None) -> Verdict:
            return State.check(
                fixed._against(name), *gates, each=each, min_rows=min_rows, labels=labels
            )

        if model is not None or len(names := fixed._names[1:]) < 2:
            return verdict(model)
        return Verdict(
            [gate._replace(model=name) for name in names for gate in verdict(name).gates]
        )

    def plot(
        self,
        kind: Literal["metrics", "groups", "classes"] = "metrics",
        *,
        metrics: Iterable[str] | None = None,
        labels: Data = None,
        top: int = 30,
        names: Data = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw the changes of `report` with matplotlib, each with its interval.

        Of more than `top` groups or classes, those that moved show, the losses first.
        """
        from ._plots import plot_changes
        from ._reports import changes_to_plot

        return plot_changes(changes_to_plot(self, kind, metrics, labels, top, names), kind, ax)

    def _against_baseline(self) -> Self:
        return self

    def _changes(
        self, metric: str, labels: Data, confidence: float, *, by_group: bool
    ) -> tuple[Intervals, Floats]:
        fixed, settings = self.__copy__(), Settings(metric, confidence, labels=labels)
        keys = fixed._counts.keys()[0] if by_group else []
        groups = len(keys[0]) if keys else int(fixed.rows + fixed.dropped > 0) if by_group else None
        tests = paired_tests(fixed._counts, fixed._place, fixed._options, settings, groups)
        found, p_values = tests.differences, tests.p_values
        order = fixed._group_order(keys) if keys else None
        if order is not None:
            found, p_values = found.pick(order), p_values[order]
        are_apart = np.flatnonzero(fixed._are_apart(metric, labels, by_group=by_group))
        for column in (*found[:3], p_values):
            column[are_apart] = np.nan
        found.words[are_apart] = OTHER_CLASSES
        return found, p_values

    def _are_apart(self, metric: str, labels: Data, *, by_group: bool) -> Array:
        """Whether the two models' averages are over different classes."""
        if not depends_on_the_classes(metric, labels):
            return np.zeros(0, bool)
        each = self._model(0), self._model(self._candidate), self._pooled()
        *own, both = (model._lines((), None, None, by_group=by_group).classes for model in each)
        return np.asarray(np.min(own, axis=0) < both)

    def _class_changes(self, labels: list[Any] | None) -> ClassChanges:
        return class_changes(self._counts, self._place, self.labels if labels is None else labels)

    def __repr__(self) -> str:
        from ._reports import wording
        from ._text import name

        baseline, *others = [*map(name, self._names)] or [""]
        facts = [wording.extent(self.rows, self.dropped, self.weighted)]
        facts += [f"{', '.join(others)} against {baseline}"] * bool(others)
        facts += [wording.grouping(self.by)] if self.by else []
        return f"<Paired: {', '.join(facts)}>"

    def _describe(self, report: Gathering) -> None:
        from ._reports.changes import contrast

        self._model(self._candidate, report.metrics or ())._describe(report)
        if len(self._names) < 2 or not self.rows:
            return
        if not self._are_scores:
            report.set_classes(self.labels, are_fixed=self._options["classes"] is not None)
        report.model = self._names[self._candidate]
        report.contrast = contrast(self._for_class(report.pos_label), report)
