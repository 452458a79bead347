"""Whether two models that saw the same rows really differ."""

from . import _core
from ._errors import ArgumentError
from ._inference.intervals import CONFIDENCE, check_averaged
from ._inference.paired_test import RESAMPLES, Comparison
from ._inference.statistics import check_settings
from ._paired import Paired
from ._types import Data, Label, Missing, Unknown, WeightKind


def compare(
    y_true: Data,
    a: Data,
    b: Data,
    *,
    metric: str = "accuracy",
    sample_weight: Data = None,
    cluster: Data = None,
    weight_kind: WeightKind = "sampling",
    pos_label: Label | None = None,
    labels: Data = None,
    classes: Data = None,
    ignore: Label | None = None,
    unknown: Unknown = "raise",
    missing: Missing = "raise",
    confidence: float = CONFIDENCE,
    resamples: int = RESAMPLES,
    seed: int | None = 0,
) -> Comparison:
    """Compare two models on the same rows, which are an independent sample unless `cluster` says
    otherwise.

    Accuracy, under any of its names, gets the exact McNemar test. Other metrics, and rows with
    weights or clusters, get a t-test on each row's influence, which for ROC AUC is DeLong's.

    Args:
        y_true: The true labels.
        a: The first model's predicted labels or, for a metric such as "roc_auc", its scores.
        b: The second model's.
        metric: The metric's name.
        sample_weight: As for `Confusion`, like `cluster` and `weight_kind`.
        pos_label: The positive class, for metrics that have one, if it is not 1.
        labels: The classes that an average is taken over, if not all.
        classes: As for `Confusion`, like `ignore` and `unknown`. Scores take only `ignore`.
        missing: "drop" leaves out the rows in which any of the three has a missing value. "wrong"
            takes a missing predicted label for no answer.
        confidence: Of the interval for the difference.
        resamples: How many times to redraw, for "ks".
        seed: Of the draws.
    """
    check_settings(confidence, resamples, seed)
    check_averaged(labels, metric)
    if _core.Metric(metric).is_of_class_scores:
        raise ArgumentError(f"{metric} needs a score for each class, and a and b have one a row.")
    paired = Paired(
        weight_kind=weight_kind,
        classes=classes,
        ignore=ignore,
        pos_label=pos_label,
        unknown=unknown,
        missing=missing,
    )
    columns = {"y_true": y_true, "a": a, "b": b, "sample_weight": sample_weight, "cluster": cluster}
    if lacking := [name for name in ("y_true", "a", "b") if columns[name] is None]:
        raise ArgumentError(f"{lacking[0]} is None.")
    are_scores = _core.Metric(metric).is_of_scores
    paired._update_from(columns, None, arguments={"a": "a", "b": "b"}, are_scores=are_scores)
    return paired.compare(
        metric, labels=labels, confidence=confidence, resamples=resamples, seed=seed
    )
