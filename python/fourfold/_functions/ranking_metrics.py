"""Curves over all thresholds of a score, and the areas under them."""

from typing import Any, Literal

from .. import _core
from .._types import Array, Data, Floats, Label

type AreaAverage = Literal["macro", "micro", "weighted", "samples"]


def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: AreaAverage | None = "macro",
    sample_weight: Data = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: Data = None,
    pos_label: Label | None = None,
) -> Any:
    """The area under the ROC curve: the chance that a positive scores above a negative.

    A tie counts half. Without both positives and negatives the area is NaN, with a warning.

    Args:
        y_true: The true label of each row, or a matrix of multilabel indicators.
        y_score: For two classes, one score a row, higher for the positive class. Otherwise a
            column for each label, or a column of probabilities for each class in sorted order.
        average: How to combine several columns: "macro", "weighted" by support, "micro" over all
            entries, "samples" over multilabel rows, or None for an array with each column's area.
        sample_weight: How much each row counts, from zero up.
        max_fpr: Take the area only up to this false positive rate, rescaled so that chance is 0.5.
        multi_class: Set each class against the rest ("ovr") or against each other one ("ovo").
        labels: The classes of the columns, sorted, if `y_true` lacks some.
        pos_label: The positive one of two classes. By default, the greater.
    """
    return _core.roc_auc(
        y_true, y_score, average, sample_weight, max_fpr, multi_class, labels, pos_label
    )


def average_precision_score(
    y_true: Data,
    y_score: Data,
    *,
    average: AreaAverage | None = "macro",
    pos_label: Label = 1,
    sample_weight: Data = None,
) -> Any:
    """The mean precision over the thresholds, each weighted by the recall that it adds.

    The parameters are as for `roc_auc_score`. With several classes, each is set against the rest.
    """
    return _core.average_precision(y_true, y_score, average, pos_label, sample_weight)


def roc_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label | None = None,
    sample_weight: Data = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """The false positive rate, the true positive rate and the threshold of each point.

    A row is flagged when its score is at least the threshold. Thresholds fall from infinity.

    Args:
        y_true: The true label of each row.
        y_score: One score a row, higher for the positive class.
        pos_label: The positive class. It can be left out for labels within {0, 1} or {-1, 1}.
        sample_weight: How much each row counts, from zero up.
        drop_intermediate: Leave out points that would not change a plot.
    """
    return _core.curve("roc", y_true, y_score, pos_label, sample_weight, drop_intermediate)


def precision_recall_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label | None = None,
    sample_weight: Data = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """The precision, the recall and the threshold of each point, from the lowest threshold up.

    A last point, with precision 1 and recall 0, has no threshold. The parameters are as for
    `roc_curve`.
    """
    return _core.curve("pr", y_true, y_score, pos_label, sample_weight, drop_intermediate)


def det_curve(
    y_true: Data,
    y_score: Data,
    pos_label: Label | None = None,
    sample_weight: Data = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """The false positive rate, the false negative rate and the threshold of each point.

    Thresholds rise, over the stretch in which one kind of error is traded for the other. The
    parameters are as for `roc_curve`.
    """
    return _core.curve("det", y_true, y_score, pos_label, sample_weight, drop_intermediate)


def confusion_matrix_at_thresholds(
    y_true: Data, y_score: Data, *, pos_label: Label | None = None, sample_weight: Data = None
) -> tuple[Floats, Floats, Floats, Floats, Array]:
    """TN, FP, FN, TP and the threshold, at each distinct score from the highest down.

    The parameters are as for `roc_curve`.
    """
    return _core.threshold_tables(y_true, y_score, pos_label, sample_weight)


def auc(x: Data, y: Data) -> float:
    """The area under the straight lines between points whose `x` only rises or only falls."""
    return _core.trapezoids(x, y)
