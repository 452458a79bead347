"""Confusion matrices, and the metrics that judge all classes at once."""

import math
import numbers
from typing import Any, Literal

from .. import _core
from .._errors import ArgumentError
from .._types import Array, Data, Normalize


def confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    sample_weight: Data = None,
    normalize: Normalize | None = None,
) -> Array:
    """How often each true label (the rows) got each prediction (the columns).

    For the labels 0 and 1 that is `[[TN, FP], [FN, TP]]`.

    Args:
        y_true: The true label of each row.
        y_pred: The predicted label of each row.
        labels: The classes to show, in order; rows with any other are left out. By default, all
            that occur, sorted.
        sample_weight: How much each row counts. The result is int64 unless these are floats.
        normalize: Divide so that each row ("true"), each column ("pred") or the whole ("all")
            adds up to one.
    """
    return _core.confusion_matrix(y_true, y_pred, labels, sample_weight, normalize)


def multilabel_confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data = None,
    labels: Data = None,
    samplewise: bool = False,
) -> Array:
    """A table `[[TN, FP], [FN, TP]]` for each class, or with `samplewise` each multilabel row."""
    return _core.tables(y_true, y_pred, sample_weight, labels, samplewise)


def accuracy_score(
    y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data = None
) -> float:
    """The share of rows that are right, or with `normalize=False` their number.

    A multilabel row is right only if all its labels are.
    """
    return _core.verdict(True, y_true, y_pred, normalize, sample_weight)


def zero_one_loss(
    y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data = None
) -> float:
    """The share of rows that are wrong, or with `normalize=False` their number."""
    return _core.verdict(False, y_true, y_pred, normalize, sample_weight)


def hamming_loss(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> float:
    """The share of labels that are wrong. A multilabel row can be partly right."""
    return _core.hamming_loss(y_true, y_pred, sample_weight)


def balanced_accuracy_score(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes in `y_true`. With `adjusted`, guessing scores 0."""
    return _core.balanced_accuracy(y_true, y_pred, sample_weight, adjusted)


def matthews_corrcoef(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> float:
    """The correlation of truth and prediction, from -1 to 1. It is 0 if either has one class."""
    return _core.matthews(y_true, y_pred, sample_weight)


def cohen_kappa_score(
    y1: Data,
    y2: Data,
    *,
    labels: Data = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: Data = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """How much two raters agree beyond chance: 1 is always, and 0 is no more than chance.

    Args:
        y1: The first rater's label for each row.
        y2: The second rater's.
        labels: The classes, in order; rows with any other are left out.
        weights: Count a disagreement by how many positions apart its labels are, or by the square
            of that. The order is `labels`, or else that of an ordered categorical, or else sorted.
        sample_weight: How much each row counts.
        replace_undefined_by: The result if the raters could not disagree even by chance.
    """
    return _core.cohen_kappa(y1, y2, labels, weights, sample_weight, replace_undefined_by)


def class_likelihood_ratios(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    sample_weight: Data = None,
    replace_undefined_by: float | dict[str, float] = math.nan,
) -> tuple[float, float]:
    """How a positive prediction (LR+) and a negative one (LR-) change the odds of the positive.

    `labels` is `[negative, positive]`, by default in sorted order. `replace_undefined_by` stands
    in for a ratio that divides by zero: NaN, 1.0, or a dict such as `{"LR+": 1.0, "LR-": 0.0}`.
    """
    stand_ins = _likelihood_stand_ins(replace_undefined_by)
    return _core.likelihood_ratios(y_true, y_pred, labels, sample_weight, stand_ins)


def _likelihood_stand_ins(given: Any) -> tuple[float, float]:
    pair: tuple[Any, Any] = (
        (given.get("LR+"), given.get("LR-")) if isinstance(given, dict) else (given, given)
    )
    positive, negative = pair
    is_numeric = all(isinstance(value, numbers.Real) for value in pair)
    if not is_numeric or positive < 1 or negative < 0 or negative > 1:
        raise ArgumentError(
            'replace_undefined_by has to be NaN, 1.0 or a dict with "LR+" from 1 up and "LR-" '
            f"from 0 to 1, not {given!r}."
        )
    return positive, negative
