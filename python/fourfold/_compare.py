"""Whether two models that saw the same rows really differ."""

from . import _core
from ._errors import ArgumentError
from ._inference import statistics
from ._inference.comparisons import Comparison, Settings, compare_counted, compare_scores
from ._inference.intervals import check_averaged
from ._inputs.dask_rows import computed_together
from ._types import Data, Label, Missing, Unknown


def compare(
    y_true: Data,
    a: Data,
    b: Data,
    *,
    metric: str = "accuracy",
    pos_label: Label | None = None,
    labels: Data = None,
    classes: Data = None,
    ignore: Label | None = None,
    unknown: Unknown = "raise",
    missing: Missing = "raise",
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int | None = 0,
) -> Comparison:
    """Compare two models on the same rows, which have to be an independent sample.

    Accuracy, under any of its names, gets the exact McNemar test. ROC AUC gets DeLong's, and any
    other metric is redrawn for both models together.

    Args:
        y_true: The true labels.
        a: The first model's predicted labels or, for a metric such as "roc_auc", its scores.
        b: The second model's.
        metric: The metric's name.
        pos_label: The positive class, for metrics that have one, if it is not 1.
        labels: The classes that an average is taken over, if not all.
        classes: As for `Confusion`, like `ignore` and `unknown`. They are for metrics of labels.
        missing: "drop" leaves out the rows in which any of the three has a missing value. "wrong"
            takes a missing predicted label for no answer.
        confidence: Of the interval for the difference.
        resamples: How many times to redraw. No p-value is below 2 / (resamples + 1).
        seed: Of the draws.
    """
    statistics.check_settings(confidence, resamples)
    check_averaged(labels, metric)
    y_true, a, b = computed_together({"y_true": y_true, "a": a, "b": b})
    settings = Settings(metric, confidence, resamples, seed, labels)
    if _core.Metric(metric).is_of_scores:
        if classes is not None or ignore is not None or unknown != "raise":
            raise ArgumentError(f"classes, ignore and unknown are for labels, not for {metric}.")
        return compare_scores(y_true, a, b, pos_label, missing, settings)
    joint = _core.count_together(y_true, a, b, missing, classes, ignore, unknown)
    return compare_counted(*joint, pos_label, settings)
