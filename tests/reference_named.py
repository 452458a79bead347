"""Each metric name as a call of the references, or of the functions, which have the same names."""

import math
from fractions import Fraction

import reference
import reference_scores
from reference import NAN, divide, exact_weights

PER_CLASS = ["f1", "precision", "recall", "jaccard", "specificity", "npv"]
# These have no function: each is another's complement where it is defined.
COMPLEMENTS = {"fpr": "specificity", "fnr": "recall"}
FUNCTION_NAMES = {
    "accuracy": "accuracy_score",
    "balanced_accuracy": "balanced_accuracy_score",
    "cohen_kappa": "cohen_kappa_score",
    "roc_auc": "roc_auc_score",
    "average_precision": "average_precision_score",
    "brier_score": "brier_score_loss",
}
RATIOS = ["positive_likelihood_ratio", "negative_likelihood_ratio"]


def label_metric(name, y_true, y_pred, *, pos_label=1, zero_division=0.0, by=reference, **weights):
    """`by` is the module whose functions answer."""
    stem, _, average = name.partition("_")
    if stem in COMPLEMENTS:
        options = {"pos_label": pos_label, "zero_division": 1 - zero_division, "by": by} | weights
        return 1 - label_metric(name.replace(stem, COMPLEMENTS[stem]), y_true, y_pred, **options)
    if stem in PER_CLASS:
        options = {"average": average} if average else {"average": "micro", "labels": [pos_label]}
        function = getattr(by, f"{stem}_score")
        return function(y_true, y_pred, zero_division=zero_division, **options, **weights)
    if name == "answer_rate":
        return answer_rate(y_pred, {*y_true, *y_pred}, **weights)
    if name in (*RATIOS, "flag_rate"):
        [[[tn, fp], [fn, tp]]] = by.multilabel_confusion_matrix(
            y_true, y_pred, labels=[pos_label], **weights
        )
        if name == "flag_rate":
            return float(tp + fp) / float(tn + fp + fn + tp)
        cells = {"labels": [0, 1], "sample_weight": [tn, fp, fn, tp]}
        ratios = reference.class_likelihood_ratios([0, 0, 1, 1], [0, 1, 0, 1], **cells)
        return ratios[RATIOS.index(name)]
    return getattr(by, FUNCTION_NAMES.get(name, name))(y_true, y_pred, **weights)


def answer_rate(y_pred, classes, sample_weight=None):
    weights = exact_weights(sample_weight, len(y_pred))
    answered = (weight for label, weight in zip(y_pred, weights, strict=True) if label in classes)
    return divide(sum(answered), sum(weights))


def score_metric(name, y_true, y_score, *, by=reference_scores, **weights):
    if name in ("ks", "calibration_error"):
        return globals()[name](y_true, y_score, **weights)
    return getattr(by, FUNCTION_NAMES.get(name, name))(y_true, y_score, **weights)


def ks(y_true, y_score, sample_weight=None):
    fpr, tpr, _ = reference_scores.roc_curve(
        y_true, y_score, sample_weight=sample_weight, drop_intermediate=False
    )
    gaps = [abs(a - b) for a, b in zip(fpr, tpr, strict=True)]
    return NAN if any(map(math.isnan, gaps)) else max(gaps)


def calibration_bins(y_true, y_score, sample_weight=None, bins=10):
    """For each bin that has weight: that weight, its positives and the sum of its scores."""
    sums = {}
    for truth, score, weight in zip(
        y_true, y_score, exact_weights(sample_weight, len(y_true)), strict=True
    ):
        place = max(at for at in range(bins) if score >= at / bins)
        own = (weight, weight * truth, weight * Fraction(score))
        sums[place] = [a + b for a, b in zip(sums.get(place, (0, 0, 0)), own, strict=True)]
    return {place: sums[place] for place in sorted(sums) if sums[place][0]}


def calibration_error(y_true, y_score, sample_weight=None):
    bins = calibration_bins(y_true, y_score, sample_weight).values()
    return divide(sum(abs(seen - promised) for _, seen, promised in bins), sum(b[0] for b in bins))


def softmax(logits):
    terms = [math.exp(logit - max(logits)) for logit in logits]
    return [term / math.fsum(terms) for term in terms]


def class_score_metric(name, y_true, scores, sample_weight=None):
    """The classes are the columns' numbers. Of equal scores, the later column ranks higher."""
    weights = sample_weight or [1] * len(y_true)
    columns = range(len(scores[0]))

    def mean(values):
        return sum(v * w for v, w in zip(values, weights, strict=True)) / sum(weights)

    def rank(true, row):
        return sorted(columns, key=lambda at: (row[at], at), reverse=True).index(true) + 1

    rows = list(zip(y_true, scores, strict=True))
    if name == "mrr":
        return mean([1 / rank(*row) for row in rows])
    if name.startswith("top_"):
        return mean([rank(*row) <= int(name.split("_")[1]) for row in rows])
    if name == "calibration_error":
        are_right = [row.index(max(row)) == true for true, row in rows]
        return calibration_error(are_right, list(map(max, scores)), weights)
    if name in ("log_loss", "brier_score"):
        function = getattr(reference_scores, name.replace("score", "score_loss"))
        return function(y_true, scores, sample_weight=weights, labels=list(columns))
    marks = [[int(true == at) for at in columns] for true in y_true]
    return over_classes(name, marks, scores, weights)


def over_classes(name, marks, scores, sample_weight=None):
    average = name.rpartition("_")[2].replace("ovr", "macro")
    function = "roc_auc_score" if name.startswith("roc_auc") else "average_precision_score"
    options = {"average": average, "sample_weight": sample_weight}
    return getattr(reference_scores, function)(marks, scores, **options)
