"""Two classes against a score, counted once and then asked about any threshold."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, Unpack

import numpy as np

from . import _core
from ._columns import Columns
from ._confusion import Confusion
from ._errors import ArgumentError, warn_undefined
from ._inference.intervals import CONFIDENCE, RESAMPLES, Interval
from ._inputs.sampling import check_weight_kind
from ._scanning.reading import Reading
from ._state import Beside, State
from ._text import name
from ._types import Axes, Column, Data, Floats, Label, Table, WeightKind

if TYPE_CHECKING:
    from ._reports.gather import Gathering

MOST_SCORES = 100_000_000
"""The distinct scores that a `Curve` holds, over all its groups. Each takes 24 bytes."""


class Best(NamedTuple):
    """The best threshold, the value there, and the counts of flagging the scores from it up."""

    threshold: float
    value: float
    confusion: Confusion


class Curve(State):
    """The positives and negatives at each distinct score, from which every threshold follows.

    Give it rows now, later with `update`, or both. Counts add with `+` and `sum`.

    Args:
        y_true: The true labels, in any shape.
        y_score: A score for each, higher for the positive class.
        sample_weight: How much each row counts, from zero up.
        by: Key columns to break the counts down by, as a dict from name to column.
        cluster: The id of each row's patient, user or image, where rows are not independent.
        weight_kind: For intervals. "sampling" weights say how much of the population a row stands
            for, and "frequency" weights how many independent rows.
        pos_label: The positive class, which stands against all others. It can be left out for
            labels within {0, 1} or {-1, 1}.
        ignore: Rows with this true label are left out.
        score_digits: Round scores down to this many significant digits, for streams with too many
            distinct scores to hold. See `auc_error_bound`.
        missing: "drop" leaves out rows with a missing label, score or weight, and counts them.
    """

    KIND = "Curve"
    _counts: _core.CurveCounts

    def __init__(
        self,
        y_true: Data = None,
        y_score: Data = None,
        *,
        sample_weight: Data = None,
        by: Data = None,
        cluster: Data = None,
        weight_kind: WeightKind = "sampling",
        pos_label: Label | None = None,
        ignore: Label | None = None,
        score_digits: int | None = None,
        missing: Literal["raise", "drop"] = "raise",
    ) -> None:
        self._counts = _core.CurveCounts(pos_label, ignore, score_digits, missing, MOST_SCORES)
        self._options = {
            "pos_label": _core.plain_label("pos_label", pos_label),
            "ignore": _core.plain_label("ignore", ignore),
            "score_digits": None if score_digits is None else int(score_digits),
            "missing": missing,
            "weight_kind": check_weight_kind(weight_kind),
        }
        if any(data is not None for data in (y_true, y_score, sample_weight, by, cluster)):
            self.update(y_true, y_score, sample_weight=sample_weight, by=by, cluster=cluster)
            if pos_label is not None:
                self._check_positive()

    def _check_positive(self) -> None:
        """Refuses a `pos_label` that no row has. A batch of `update` may well lack it."""
        self._counts.labels()

    def update(
        self,
        y_true: Data,
        y_score: Data,
        *,
        sample_weight: Data = None,
        by: Data = None,
        cluster: Data = None,
    ) -> None:
        """Count more rows. If any is refused, none is counted."""
        columns = {
            "y_true": y_true,
            "y_score": y_score,
            "sample_weight": sample_weight,
            "cluster": cluster,
        }
        are_arrays = type(y_true) is type(y_score) is np.ndarray
        if are_arrays and y_true.ndim == 1 and sample_weight is by is cluster is None:
            self._counts.update(y_true, y_score, None, [], [])
        elif not self._update_on_dask(columns, by):
            self._count(columns, by, _count)

    @classmethod
    def scan(
        cls,
        source: Any,
        *,
        true: Column,
        score: Column,
        truth: Any = None,
        on: Column | Iterable[Column] | None = None,
        weight: Column | None = None,
        by: Column | Iterable[Column] | None = None,
        cluster: Column | None = None,
        weight_kind: WeightKind = "sampling",
        pos_label: Label | None = None,
        ignore: Label | None = None,
        score_digits: int | None = None,
        missing: Literal["raise", "drop"] = "raise",
        **reading: Unpack[Reading],
    ) -> Self:
        """Count the columns `true` and `score` of files, a table or a cluster's dataframe.

        The options from `weight_kind` to `missing` are the constructor's. See `Confusion.scan` too.
        """
        from ._scanning.scan import scan

        blank = cls(
            weight_kind=weight_kind,
            pos_label=pos_label,
            ignore=ignore,
            score_digits=score_digits,
            missing=missing,
        )
        return scan(
            blank,
            source,
            {"y_true": true},
            {"y_score": score},
            weight,
            by,
            cluster,
            truth,
            on,
            reading,
        )

    @property
    def labels(self) -> list[Any]:
        """The negative label and the positive one. Several negative classes are called
        "not cat" beside "cat", 0 beside a number, and 1 beside 0."""
        return self._counts.labels()

    @property
    def pos_label(self) -> Any:
        """The positive label."""
        return self.labels[1]

    @property
    def score_digits(self) -> int | None:
        """The significant digits that scores are rounded down to, or None if they are exact."""
        digits: int | None = self._options["score_digits"]
        return digits

    @property
    def auc_error_bound(self) -> float:
        """The most by which `score_digits` can have moved the ROC AUC. Zero for exact scores."""
        return 0.0 if self.score_digits is None else self._counts.auc_tie_bound()

    def score(self, metric: str) -> float:
        """A metric of the scores, such as "roc_auc", "average_precision", "ks" or
        "calibration_error", over all groups together. It is NaN where it is undefined."""
        value = self._counts.score(metric, (None, None, None))[0]
        if math.isnan(value):
            warn_undefined(f"{metric} is undefined on these rows, which lack a class. It is NaN.")
        return value

    def table(
        self, *metrics: str, intervals: bool = False, confidence: float = CONFIDENCE
    ) -> Table:
        """A row for each group: its keys, "rows", the number of "classes" present and the metrics.

        The metrics are by default "roc_auc" and "average_precision". See `Confusion.table`.
        """
        return self._table(
            metrics or ("roc_auc", "average_precision"),
            None,
            "warn",
            confidence if intervals else None,
        )

    def interval(
        self,
        metric: str,
        *,
        confidence: float = CONFIDENCE,
        resamples: int = RESAMPLES,
        seed: int | None = 0,
    ) -> Interval:
        """The metric with a confidence interval. Rows are independent unless `cluster` said not.

        Raises `NoIntervalError`, a `ValueError` that says why, where no method holds. No method
        draws at random, so `resamples` and `seed` change nothing.
        """
        return self._interval(metric, None, confidence, resamples, seed)

    def at(self, threshold: float) -> Confusion:
        """The counts of predicting the positive class where `score >= threshold`, by group too.

        As in numpy, a Python number is first rounded to the type that the scores came in.
        """
        return self._at(threshold, is_exact=isinstance(threshold, np.generic | np.ndarray))

    def _at(self, threshold: float, *, is_exact: bool) -> Confusion:
        labels = self.labels
        shared = {name: self._options[name] for name in ("missing", "weight_kind")}
        confusion = Confusion(classes=labels, pos_label=labels[1], **shared)
        self._counts.at(threshold, is_exact, confusion._counts)
        return self._derived(confusion)

    def best(
        self,
        metric: str = "f1",
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        min_flag_rate: float | None = None,
        max_flag_rate: float | None = None,
        max_flagged: float | None = None,
        fp_cost: float | None = None,
        fn_cost: float | None = None,
    ) -> Best:
        """The threshold at which a metric of labels is best, among those that meet the bounds.

        The metric may also be "ks", or "cost": `fp_cost` times the false positives plus `fn_cost`
        times the false negatives. `max_flagged` counts rows by their weights.

        Flagging nothing is a candidate, with the threshold infinity. Of equally good
        thresholds the highest wins, unless a lower one finds more positives with no more false
        alarms. If none meets the bounds, the error says what is reachable.
        """
        if [cost is not None for cost in (fp_cost, fn_cost)] != [metric == "cost"] * 2:
            raise ArgumentError('The metric "cost" needs fp_cost and fn_cost, and no other does.')
        costs = (fp_cost, fn_cost) if metric == "cost" else None
        fixed = self.__copy__()
        bounds = min_precision, min_recall, max_fpr, min_flag_rate, max_flag_rate, max_flagged
        threshold, value = fixed._counts.best(metric, costs, bounds)
        return Best(threshold, value, fixed._at(threshold, is_exact=True))

    def thresholds(self, *metrics: str) -> Table:
        """A row for each distinct score, falling: "threshold", "tp", "fp", "fn", "tn" and metrics.

        The metrics are by default "precision", "recall" and "fpr". An undefined one is NaN.
        """
        metrics = metrics or ("precision", "recall", "fpr")
        fixed = self._counts.copy()
        columns, (scores, amounts) = fixed.columns(metrics), fixed.scores()
        tp, fp = np.cumsum(amounts[0::2]), np.cumsum(amounts[1::2])
        counts = {"threshold": scores, "tp": tp, "fp": fp, "fn": tp[-1:] - tp, "tn": fp[-1:] - fp}
        return Columns(counts | dict(zip(metrics, columns, strict=True)))

    def gains(self, bins: int = 10) -> Table:
        """What flagging the highest tenth of the rows finds, the highest two tenths, and so on.

        The columns are "threshold", the "rows" and "positives" from there up, "precision", "recall"
        and "lift". Equal scores are never split, so a line may hold more than its share.
        """
        fixed = self._counts.copy()
        thresholds, counts = fixed.quantile_cuts(bins)
        totals = fixed.totals()
        tp, fp = np.reshape(counts, (-1, 2)).T.astype(totals.dtype)
        with np.errstate(invalid="ignore", divide="ignore"):
            precision, recall = tp / (tp + fp), tp / totals[0]
            lift = precision / (totals[0] / totals.sum())
        counted = {"threshold": thresholds, "rows": tp + fp, "positives": tp}
        return Columns(counted, precision=precision, recall=recall, lift=lift)

    def calibration(
        self, bins: int = 10, *, strategy: Literal["uniform", "quantile"] = "uniform"
    ) -> Table:
        """A row for each of `bins` stretches of 0 to 1 that holds a score.

        They are equally wide or, with "quantile", hold equal shares of the rows. The columns are a
        stretch's "low" and "high" edges, its "weight", its mean "score" and its "positive_rate". A
        calibrated model's last two agree.
        """
        if strategy == "uniform":
            return filled_bins(self._counts.calibration(bins, None), np.arange(bins) / bins)
        if strategy != "quantile":
            raise ArgumentError(f'strategy has to be "uniform" or "quantile", not {strategy!r}.')
        fixed = self._counts.copy()
        lows = fixed.quantile_cuts(bins)[0][::-1].astype(np.float64)
        return filled_bins(fixed.calibration(bins, lows.tolist()), lows)

    def plot(
        self,
        kind: Literal["roc", "pr", "calibration", "gains"] = "roc",
        *,
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw the ROC, precision-recall, calibration or gains curve with matplotlib.

        `label` names the model in the legend. Pass the returned axes as `ax` to add another.
        """
        from ._plots import plot_curve

        return plot_curve(self.__copy__(), kind, ("roc", "pr", "calibration", "gains"), label, ax)

    def __repr__(self) -> str:
        try:
            self._check_positive()
        except ValueError:
            return f"<Curve: no row has pos_label={self._options['pos_label']!r} yet>"
        return super().__repr__()

    def _answers(self, metric: _core.Metric) -> bool:
        return metric.is_of_scores and not metric.is_of_class_scores

    def _for_named_class(self, text: str) -> Self | None:
        named = super()._for_named_class(text)
        return self if named and named._options["pos_label"] == self.pos_label else None

    def _at_thresholds(self, *metrics: str) -> list[Floats]:
        return self._counts.columns(metrics)

    def _summary(self) -> tuple[str, str]:
        return f"positive class {name(self.pos_label)}", "roc_auc"

    def _describe(self, report: Gathering) -> None:
        from ._reports import model

        positives, negatives = self._counts.totals().tolist()
        bound = model.defined(abs(self.auc_error_bound))
        report.pos_label, report.sampling = self.pos_label, self._counts.sampling()
        others = [label for label in self._counts.found_labels() if label != self.pos_label]
        report.set_classes(self.labels, pooled=None if others == self.labels[:1] else others)
        report.scores = model.Scores(
            self.rows, self.dropped, positives, negatives, self.score_digits, bound
        )
        report.add_groups(self, report.wanted(self, model.GROUP_SCORE_METRICS))
        report.add_figures(self, report.wanted(self, model.RANKING_METRICS))
        if report.metrics is None:
            try:
                report.add_figures(self, [model.CALIBRATION_ERROR])
            except ValueError:
                report.notes.append("Calibration is left out: some scores lie outside 0 to 1.")
        report.add_thresholds(self)
        report.add_traces(self, ("roc", "pr", "calibration"))


def _count(counts: _core.CurveCounts, batch: dict[str, Data], _: Any, beside: Beside) -> None:
    counts.update(batch["y_true"], batch["y_score"], *beside)


def filled_bins(bins: list[list[float]], lows: Floats) -> Table:
    """A calibration table, from each bin's weight, positives and promised positives."""
    weight, positives, expected = np.reshape(bins, (-1, 3)).T
    filled = np.flatnonzero(weight)
    return Columns(
        low=lows[filled],
        high=np.append(lows[1:], 1.0)[filled],
        weight=weight[filled],
        score=expected[filled] / weight[filled],
        positive_rate=positives[filled] / weight[filled],
    )
