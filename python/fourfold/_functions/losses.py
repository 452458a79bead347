"""Metrics that judge each row's scores on their own."""

from typing import Literal

from .. import _core
from .._types import Data, Label


def log_loss(
    y_true: Data,
    y_proba: Data,
    *,
    normalize: bool = True,
    sample_weight: Data = None,
    labels: Data = None,
) -> float:
    """The mean of minus the natural logarithm of the probability given to the true class.

    Probabilities are kept their dtype's epsilon away from 0 and 1, float32's at most. The rest is
    in float64.

    Args:
        y_true: The true label of each row, or one-hot rows.
        y_proba: A column for each class, or one for the greater of two classes. Columns are in
            sorted order, unless they are a dataframe's and named after the classes.
        normalize: False gives the sum instead of the mean.
        sample_weight: How much each row counts.
        labels: All the classes, sorted, if `y_true` lacks some.
    """
    return _core.log_loss(y_true, y_proba, sample_weight, labels, normalize, False)


def d2_log_loss_score(
    y_true: Data, y_proba: Data, *, sample_weight: Data = None, labels: Data = None
) -> float:
    """The share of log loss that is avoided, against always predicting the classes' frequencies.

    The parameters are as for `log_loss`.
    """
    return _core.log_loss(y_true, y_proba, sample_weight, labels, True, True)


def brier_score_loss(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data = None,
    pos_label: Label | None = None,
    labels: Data = None,
    scale_by_half: bool | Literal["auto"] = "auto",
) -> float:
    """The mean squared distance between the probabilities and the truth.

    Args:
        y_true: The true label of each row, or one-hot rows.
        y_proba: A column for each class in sorted order, or one column for `pos_label`.
        sample_weight: How much each row counts.
        pos_label: The class of a single column. For numeric labels it defaults to the greater.
        labels: All the classes, sorted, if `y_true` lacks some.
        scale_by_half: Halve the result, so that it lies from 0 to 1. "auto" does for two classes.
    """
    return _core.brier(y_true, y_proba, sample_weight, pos_label, labels, scale_by_half, False)


def d2_brier_score(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data = None,
    pos_label: Label | None = None,
    labels: Data = None,
) -> float:
    """The share of Brier score that is avoided, against always predicting the frequencies.

    The parameters are as for `brier_score_loss`.
    """
    return _core.brier(y_true, y_proba, sample_weight, pos_label, labels, False, True)


def hinge_loss(
    y_true: Data, pred_decision: Data, *, labels: Data = None, sample_weight: Data = None
) -> float:
    """The mean of how far the true class's margin over its best rival falls short of one.

    `pred_decision` has a column for each class in sorted order, or one for the greater of two.
    """
    return _core.hinge(y_true, pred_decision, labels, sample_weight)


def top_k_accuracy_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Data = None,
    labels: Data = None,
) -> float:
    """The share of rows whose true class is among the `k` highest scores.

    Of equal scores, the later column ranks higher. A single column is for the greater of two
    classes, which it picks above 0.5, or above 0 if any score lies outside 0 to 1. The other
    parameters are as for `log_loss`.
    """
    return _core.top_k(y_true, y_score, k, normalize, sample_weight, labels)
