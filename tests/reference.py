"""The label metrics from their definitions, in pure Python with exact fractions.

Inputs are lists: of labels, or of 0/1 rows for multilabel data. Nothing here is fast, and
nothing here shares code with fourfold. A new per-class metric is one `_averaged` line.
"""

import math
from fractions import Fraction
from typing import NamedTuple

NAN = math.nan


class Cells(NamedTuple):
    tn: Fraction
    fp: Fraction
    fn: Fraction
    tp: Fraction


def exact_weights(sample_weight, rows):
    return [Fraction(1)] * rows if sample_weight is None else list(map(Fraction, sample_weight))


def is_multilabel(y):
    return isinstance(y[0], list)


def divide(numerator, denominator, undefined=NAN):
    return numerator / Fraction(denominator) if denominator else undefined


def mean(values, weights=None):
    weights = exact_weights(weights, len(values))
    return sum(v * w for v, w in zip(values, weights, strict=True)) / sum(weights)


def _rows(y_true, y_pred, sample_weight):
    return list(zip(y_true, y_pred, exact_weights(sample_weight, len(y_true)), strict=True))


def _labels(y_true, y_pred, labels=None):
    if labels is not None:
        return list(labels)
    return list(range(len(y_true[0]))) if is_multilabel(y_true) else sorted({*y_true, *y_pred})


def _has(target, label):
    return target[label] == 1 if isinstance(target, list) else target == label


def _tally(decisions):
    cells = [Fraction(0)] * 4
    for actual, predicted, weight in decisions:
        cells[2 * actual + predicted] += weight
    return Cells(*cells)


def _cells(y_true, y_pred, labels, sample_weight, samplewise=False):
    """One fourfold table for each label, or for each row."""
    rows, labels = _rows(y_true, y_pred, sample_weight), _labels(y_true, y_pred, labels)
    if not samplewise:
        return [_tally((_has(t, k), _has(p, k), w) for t, p, w in rows) for k in labels]
    if not is_multilabel(y_true):
        raise ValueError("only multilabel rows have a table each")
    return [_tally((_has(t, k), _has(p, k), w) for k in labels) for t, p, w in rows]


def _mean_of_defined(values, weights):
    """NaN stays out of an average, and weights that are all zero count as equal."""
    kept = [(v, w) for v, w in zip(values, weights, strict=True) if not math.isnan(v)]
    if not kept:
        return NAN
    values, weights = zip(*kept, strict=True)
    return mean(values, weights if any(weights) else None)


def _averaged(formula):
    """Turn `cells -> (numerator, denominator)` into a function with recall_score's parameters."""

    def metric(
        y_true,
        y_pred,
        *,
        labels=None,
        pos_label=1,
        average="binary",
        sample_weight=None,
        zero_division="warn",
        **parameters,
    ):
        if average == "binary":
            present = _labels(y_true, y_pred)
            if is_multilabel(y_true) or len({*present, pos_label}) > 2:
                raise ValueError("not pos_label against one other label")
            labels = [pos_label]
        tables = _cells(y_true, y_pred, labels, sample_weight, average == "samples")
        if average == "micro":
            tables = [Cells(*map(sum, zip(*tables, strict=True)))]
        undefined = 0 if zero_division == "warn" else zero_division
        values = [divide(*formula(cells, **parameters), undefined) for cells in tables]
        if average is None:
            return values
        if average == "weighted":
            return _mean_of_defined(values, [c.tp + c.fn for c in tables])
        weights = sample_weight if average == "samples" else None
        return _mean_of_defined(values, exact_weights(weights, len(values)))

    return metric


def _fbeta(c, beta):
    if beta == math.inf:
        return c.tp, c.tp + c.fn
    b2 = Fraction(beta) ** 2
    return (1 + b2) * c.tp, (1 + b2) * c.tp + b2 * c.fn + c.fp


precision_score = _averaged(lambda c: (c.tp, c.tp + c.fp))
recall_score = _averaged(lambda c: (c.tp, c.tp + c.fn))
specificity_score = _averaged(lambda c: (c.tn, c.tn + c.fp))
npv_score = _averaged(lambda c: (c.tn, c.tn + c.fn))
f1_score = _averaged(lambda c: (2 * c.tp, 2 * c.tp + c.fp + c.fn))
jaccard_score = _averaged(lambda c: (c.tp, c.tp + c.fp + c.fn))
fbeta_score = _averaged(_fbeta)


def precision_recall_fscore_support(
    y_true, y_pred, *, beta=1, average=None, warn_for=(), **options
):
    tables = _cells(y_true, y_pred, options.get("labels"), options.get("sample_weight"))
    return (
        precision_score(y_true, y_pred, average=average, **options),
        recall_score(y_true, y_pred, average=average, **options),
        fbeta_score(y_true, y_pred, average=average, beta=beta, **options),
        [c.tp + c.fn for c in tables] if average is None else None,
    )


def confusion_matrix(y_true, y_pred, *, labels=None, sample_weight=None, normalize=None):
    rows, labels = _rows(y_true, y_pred, sample_weight), _labels(y_true, y_pred, labels)
    if not set(labels) & set(y_true):
        raise ValueError("no listed label is in y_true")
    matrix = [[sum(w for t, p, w in rows if (t, p) == (a, b)) for b in labels] for a in labels]
    if normalize is None:
        return matrix
    total = {
        "true": lambda i, j: sum(matrix[i]),
        "pred": lambda i, j: sum(row[j] for row in matrix),
        "all": lambda i, j: sum(map(sum, matrix)),
    }[normalize]
    span = range(len(labels))
    return [[divide(matrix[i][j], total(i, j), 0) for j in span] for i in span]


def multilabel_confusion_matrix(
    y_true, y_pred, *, sample_weight=None, labels=None, samplewise=False
):
    tables = _cells(y_true, y_pred, labels, sample_weight, samplewise)
    return [[[c.tn, c.fp], [c.fn, c.tp]] for c in tables]


def _share_of_rows(holds):
    def metric(y_true, y_pred, *, normalize=True, sample_weight=None):
        rows = _rows(y_true, y_pred, sample_weight)
        total = sum(w for _, _, w in rows) if normalize else 1
        return sum(w * holds(t, p) for t, p, w in rows) / total

    return metric


def _share_wrong(t, p):
    return mean([a != b for a, b in zip(t, p, strict=True)]) if isinstance(t, list) else t != p


accuracy_score = _share_of_rows(lambda t, p: t == p)
zero_one_loss = _share_of_rows(lambda t, p: t != p)
hamming_loss = _share_of_rows(_share_wrong)


def balanced_accuracy_score(y_true, y_pred, *, sample_weight=None, adjusted=False):
    tables = _cells(y_true, y_pred, None, sample_weight)
    recalls = [c.tp / (c.tp + c.fn) for c in tables if c.tp + c.fn]
    chance = Fraction(1, len(recalls)) if adjusted else 0
    return divide(mean(recalls) - chance, 1 - chance)


def matthews_corrcoef(y_true, y_pred, *, sample_weight=None):
    """The correlation of the two one-hot encodings."""
    weights = exact_weights(sample_weight, len(y_true))

    def covariance(a, b):
        return sum(c.tp * c.tn - c.fp * c.fn for c in _cells(a, b, None, weights))

    spread = covariance(y_true, y_true) * covariance(y_pred, y_pred)
    return covariance(y_true, y_pred) / math.sqrt(spread) if spread else 0


def cohen_kappa_score(
    y1, y2, *, labels=None, weights=None, sample_weight=None, replace_undefined_by=NAN
):
    matrix = confusion_matrix(y1, y2, labels=labels, sample_weight=sample_weight)
    power = {None: 0, "linear": 1, "quadratic": 2}[weights]
    span = range(len(matrix))
    costs = [(i, j, abs(i - j) ** power) for i in span for j in span if i != j]
    observed = sum(cost * matrix[i][j] for i, j, cost in costs) * sum(map(sum, matrix))
    by_chance = sum(cost * sum(matrix[i]) * sum(row[j] for row in matrix) for i, j, cost in costs)
    return divide(by_chance - observed, by_chance, replace_undefined_by)


def class_likelihood_ratios(
    y_true, y_pred, *, labels=None, sample_weight=None, replace_undefined_by=NAN
):
    (tn, fp), (fn, tp) = confusion_matrix(
        y_true, y_pred, labels=labels, sample_weight=sample_weight
    )
    undefined = replace_undefined_by
    if not isinstance(undefined, dict):
        undefined = {"LR+": undefined, "LR-": undefined}
    return (
        divide(tp * (tn + fp), fp * (tp + fn), undefined["LR+"]),
        divide(fn * (tn + fp), tn * (tp + fn), undefined["LR-"]),
    )


def classification_report(
    y_true, y_pred, *, labels=None, target_names=None, output_dict=True, **options
):
    """The dict form of the report."""
    labels = _labels(y_true, y_pred, labels)

    def scores(average):
        return precision_recall_fscore_support(
            y_true, y_pred, labels=labels, average=average, **options
        )

    def line(*values):
        return dict(zip(("precision", "recall", "f1-score", "support"), values, strict=True))

    per_class = scores(None)
    lines = zip(target_names or labels, *per_class, strict=True)
    report = {str(name): line(*values) for name, *values in lines}
    averages = ["micro", "macro", "weighted"]
    if is_multilabel(y_true):
        averages.append("samples")
    elif set(labels) >= {*y_true, *y_pred}:
        report["accuracy"] = scores(averages.pop(0))[0]
    return report | {f"{a} avg": line(*scores(a)[:3], sum(per_class[3])) for a in averages}
