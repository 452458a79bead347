"""Metrics of each class against the rest, and their averages."""

from collections.abc import Collection
from typing import Any

from .. import _core
from .._errors import ArgumentError
from .._types import Average, Data, Label, ZeroDivision


def f1_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The harmonic mean of precision and recall: 2TP / (2TP + FP + FN).

    Args:
        y_true: The true label of each row, or a matrix of multilabel indicators.
        y_pred: The predictions, in the same shape.
        labels: The classes to score, in order. By default, all that occur, sorted. For
            multilabel data they are column numbers.
        pos_label: The class that `average="binary"` scores.
        average: "binary" scores `pos_label` alone. "micro" pools the counts of all classes.
            "macro" is the plain mean over classes, and "weighted" weighs each by its support.
            "samples" is the mean over multilabel rows. None gives each class's score.
        sample_weight: How much each row counts.
        zero_division: What 0/0 gives: 0, 1, or NaN, which also leaves the class out of averages.
            "warn" gives 0 and an `UndefinedMetricWarning`.

    Returns:
        A float, or with `average=None` an array with one for each class.
    """
    return _core.class_metric(
        "f1", None, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


def precision_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The share of predicted positives that are right: TP / (TP + FP).

    The parameters and the result are as for `f1_score`.
    """
    return _core.class_metric(
        "precision", None, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


def recall_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The share of true positives that are found: TP / (TP + FN).

    The parameters and the result are as for `f1_score`.
    """
    return _core.class_metric(
        "recall", None, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


def fbeta_score(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float,
    labels: Data = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The F-score in which recall matters `beta` times as much as precision.

    The other parameters and the result are as for `f1_score`.
    """
    return _core.class_metric(
        "fbeta", beta, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


def jaccard_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """Intersection over union: TP / (TP + FP + FN).

    The parameters and the result are as for `f1_score`.
    """
    return _core.class_metric(
        "jaccard", None, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


def specificity_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The share of true negatives that are left alone: TN / (TN + FP).

    The parameters and the result are as for `f1_score`.
    """
    return _core.class_metric(
        "specificity",
        None,
        y_true,
        y_pred,
        labels,
        pos_label,
        average,
        sample_weight,
        zero_division,
    )


def npv_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The negative predictive value, the share of predicted negatives that are right.

    The parameters and the result are as for `f1_score`.
    """
    return _core.class_metric(
        "npv", None, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


def precision_recall_fscore_support(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float = 1.0,
    labels: Data = None,
    pos_label: Label | None = 1,
    average: Average | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Any, Any, Any, Any]:
    """Precision, recall, the F-score and the support, from one pass over the rows.

    Support is the weight of each class's true rows, and None if there is an `average`. `warn_for`
    names the metrics that may warn. The other parameters are as for `fbeta_score`.
    """
    if not isinstance(warn_for, list | tuple | set):
        raise ArgumentError(f"warn_for has to be a list, tuple or set, not {warn_for!r}.")
    warns = ("precision" in warn_for, "recall" in warn_for, "f-score" in warn_for)
    return _core.precision_recall_fscore_support(
        beta, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, warns
    )
