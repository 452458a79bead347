"""Whether two models that saw the same rows really differ."""

from . import _core
from ._errors import ArgumentError
from ._inference import statistics
from ._inference.intervals import check_averaged
from ._inference.joint import count_joint
from ._inference.label_comparisons import compare_counted
from ._inference.paired_test import Comparison, Settings
from ._inference.score_comparisons import compare_scores
from ._inputs.adapters import readable_twice
from ._inputs.dask_rows import computed_together
from ._inputs.sampling import Sample, check_weight_kind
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
    confidence: float = 0.95,
    resamples: int = 2000,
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
        classes: As for `Confusion`, like `ignore` and `unknown`. They are for metrics of labels.
        missing: "drop" leaves out the rows in which any of the three has a missing value. "wrong"
            takes a missing predicted label for no answer.
        confidence: Of the interval for the difference.
        resamples: How many times to redraw, for "ks".
        seed: Of the draws.
    """
    statistics.check_settings(confidence, resamples, seed)
    check_averaged(labels, metric)
    check_weight_kind(weight_kind)
    given = {"y_true": y_true, "a": a, "b": b, "sample_weight": sample_weight, "cluster": cluster}
    y_true, a, b, sample_weight, cluster = map(readable_twice, computed_together(given))
    settings = Settings(metric, confidence, resamples, seed, labels)
    sample = Sample(sample_weight, cluster, weight_kind, missing)
    if _core.Metric(metric).is_of_scores:
        if classes is not None or ignore is not None or unknown != "raise":
            raise ArgumentError(f"classes, ignore and unknown are for labels, not for {metric}.")
        return compare_scores((y_true, a, b), sample, pos_label, settings)
    joint = count_joint((y_true, a, b), sample, (classes, ignore, unknown))
    return compare_counted(joint, pos_label, settings)
