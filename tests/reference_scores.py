"""The score metrics from their definitions, in pure Python; exact except for logarithms.

Inputs are lists. Scores for several classes are a list of rows, with columns in label order.
"""

import math
import sys
from fractions import Fraction
from itertools import combinations, pairwise

from reference import NAN, divide, exact_weights, is_multilabel, mean


def _counted_rows(y_true, y_score, sample_weight):
    """A row of weight zero gives no threshold."""
    weights = exact_weights(sample_weight, len(y_true))
    return [row for row in zip(y_true, y_score, weights, strict=True) if row[2]]


def _columns(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def _one_hot(y_true, labels=None):
    classes = sorted(set(y_true)) if labels is None else labels
    return [[int(t == k) for k in classes] for t in y_true]


def confusion_matrix_at_thresholds(y_true, y_score, *, pos_label=None, sample_weight=None):
    positive = 1 if pos_label is None else pos_label
    rows = _counted_rows(y_true, y_score, sample_weight)
    thresholds = sorted({s for _, s, _ in rows}, reverse=True)

    def cell(actual, predicted):
        return [
            sum(w for t, s, w in rows if (t == positive, s >= at) == (actual, predicted))
            for at in thresholds
        ]

    return cell(False, False), cell(False, True), cell(True, False), cell(True, True), thresholds


def _points(y_true, y_score, options):
    _, fps, _, tps, thresholds = confusion_matrix_at_thresholds(y_true, y_score, **options)
    return list(zip(fps, tps, thresholds, strict=True))


def _without(points, is_intermediate):
    ends = (0, len(points) - 1)
    return [p for i, p in enumerate(points) if i in ends or not is_intermediate(*points[i - 1 :])]


def _equal_steps(before, point, after, *_):
    return all(point[i] - before[i] == after[i] - point[i] for i in (0, 1))


def _same_true_positives(before, point, after, *_):
    return before[1] == point[1] == after[1]


def roc_curve(y_true, y_score, *, drop_intermediate=True, **options):
    points = _points(y_true, y_score, options)
    if drop_intermediate:
        points = _without(points, _equal_steps)
    fps, tps, thresholds = _columns([(0, 0, math.inf), *points])
    return [divide(fp, fps[-1]) for fp in fps], [divide(tp, tps[-1]) for tp in tps], thresholds


def precision_recall_curve(y_true, y_score, *, drop_intermediate=False, **options):
    points = _points(y_true, y_score, options)
    if drop_intermediate:
        points = _without(points, _same_true_positives)
    positives = points[-1][1]
    precision, recall, thresholds = _columns(
        (divide(tp, tp + fp), divide(tp, positives, 1), at) for fp, tp, at in reversed(points)
    )
    return [*precision, 1], [*recall, 0], thresholds


def det_curve(y_true, y_score, *, drop_intermediate=False, **options):
    if len(set(y_true)) != 2:
        raise ValueError("two classes are needed")
    points = [(0, 0, math.inf), *_points(y_true, y_score, options)]
    if drop_intermediate:
        points = _without(points, _same_true_positives)
    negatives, positives, _ = points[-1]
    # From the last point with no false positive to the first with no false negative.
    first = max(i for i, (fp, _, _) in enumerate(points) if fp == 0)
    last = min(i for i, (_, tp, _) in enumerate(points) if tp == positives)
    rates = [(divide(fp, negatives), divide(positives - tp, positives), t) for fp, tp, t in points]
    return tuple(_columns(reversed(rates[first : last + 1])))


def auc(x, y):
    if len(x) < 2 or x not in (sorted(x), sorted(x, reverse=True)):
        raise ValueError("x must rise or fall")
    points = [(Fraction(a), Fraction(b)) for a, b in zip(x, y, strict=True)]
    return sum(abs(x1 - x0) * (y0 + y1) / 2 for (x0, y0), (x1, y1) in pairwise(points))


def metric_at_thresholds(y_true, y_score, metric_func, *, sample_weight=None, metric_params=None):
    options = dict(metric_params or {})
    is_conventional = set(y_true) in ({0, 1}, {-1, 1})
    positive = 1 if is_conventional else options.get("pos_label", max(y_true))
    (negative,) = set(y_true) - {positive}
    if sample_weight is not None:
        options["sample_weight"] = sample_weight
    rows = _counted_rows(y_true, y_score, sample_weight)
    thresholds = sorted({s for _, s, _ in rows}, reverse=True)
    predictions = ([positive if s >= at else negative for s in y_score] for at in thresholds)
    return [metric_func(y_true, y_pred, **options) for y_pred in predictions], thresholds


def _share_of_ordered_pairs(is_positive, y_score, sample_weight=None):
    rows = _counted_rows(is_positive, y_score, sample_weight)
    pairs = [(a, b, v * w) for t, a, v in rows if t for u, b, w in rows if not u]
    halves_won = sum(w * ((a > b) + (a >= b)) for a, b, w in pairs)
    return divide(halves_won, 2 * sum(w for _, _, w in pairs))


def _partial_auc(is_positive, y_score, sample_weight, max_fpr):
    """The area left of max_fpr, scaled so that chance is 1/2 and perfect is 1 (McClish)."""
    fpr, tpr, _ = roc_curve(is_positive, y_score, sample_weight=sample_weight)
    if math.isnan(fpr[-1] + tpr[-1]):
        return NAN
    limit, area = Fraction(max_fpr), 0
    for (x0, y0), (x1, y1) in pairwise(zip(fpr, tpr, strict=True)):
        width = min(x1, limit) - x0
        if width > 0:
            area += width * (y0 + (y1 - y0) / (x1 - x0) * width / 2)
    chance = limit**2 / 2
    return (1 + (area - chance) / (limit - chance)) / 2


def _mean_precision_of_positives(is_positive, y_score, sample_weight):
    rows = _counted_rows(is_positive, y_score, sample_weight)

    def precision(at):
        return mean(*_columns((t, w) for t, s, w in rows if s >= at))

    total = sum(w * precision(s) for t, s, w in rows if t)
    return divide(total, sum(w for t, _, w in rows if t), 0)


def _over_indicators(binary, y_true, y_score, average, sample_weight):
    weights = exact_weights(sample_weight, len(y_true))
    if average == "micro":
        cells = [
            (t, s, w)
            for tags, scores, w in zip(y_true, y_score, weights, strict=True)
            for t, s in zip(tags, scores, strict=True)
        ]
        return binary(*_columns(cells))
    if average == "samples":
        values = [binary(t, s, None) for t, s in zip(y_true, y_score, strict=True)]
    else:
        columns = zip(_columns(y_true), _columns(y_score), strict=True)
        values = [binary(t, s, weights) for t, s in columns]
        if average != "weighted":
            return values if average is None else mean(values)
        weights = [sum(w for t, w in zip(c, weights, strict=True) if t) for c in _columns(y_true)]
    return divide(sum(v * w for v, w in zip(values, weights, strict=True) if w), sum(weights), 0)


def _one_against_one(y_true, y_score, average):
    """Hand and Till: each pair of classes is ranked by both of its columns."""
    values, sizes = [], []
    for pair in combinations([k for k, column in enumerate(_columns(y_true)) if any(column)], 2):
        rows = [(t, s) for t, s in zip(y_true, y_score, strict=True) if any(t[k] for k in pair)]
        sides = [_columns((t[k], s[k]) for t, s in rows) for k in pair]
        values.append(mean([_share_of_ordered_pairs(*side) for side in sides]))
        sizes.append(len(rows))
    return mean(values, sizes if average == "weighted" else None)


def roc_auc_score(
    y_true,
    y_score,
    *,
    average="macro",
    sample_weight=None,
    max_fpr=None,
    multi_class="raise",
    labels=None,
    pos_label=None,
):
    def binary(*rows):
        return _share_of_ordered_pairs(*rows) if max_fpr is None else _partial_auc(*rows, max_fpr)

    if not isinstance(y_score[0], list):
        positive = max(y_true) if pos_label is None else pos_label
        return binary([t == positive for t in y_true], y_score, sample_weight)
    if not is_multilabel(y_true):
        y_true = _one_hot(y_true, labels)
    if multi_class == "ovo":
        return _one_against_one(y_true, y_score, average)
    return _over_indicators(binary, y_true, y_score, average, sample_weight)


def average_precision_score(y_true, y_score, *, average="macro", pos_label=1, sample_weight=None):
    binary = _mean_precision_of_positives
    if not isinstance(y_score[0], list):
        return binary([t == pos_label for t in y_true], y_score, sample_weight)
    indicators = y_true if is_multilabel(y_true) else _one_hot(y_true)
    return _over_indicators(binary, indicators, y_score, average, sample_weight)


def _total(values, sample_weight, normalize=True):
    weights = exact_weights(sample_weight, len(values))
    return mean(values, weights) * (1 if normalize else sum(weights))


def top_k_accuracy_score(y_true, y_score, *, k=2, normalize=True, sample_weight=None, labels=None):
    columns = [row.index(1) for row in _one_hot(y_true, labels)]
    if isinstance(y_score[0], list):
        # Among equal scores the later column ranks first.
        ranks = [
            sum((s, j) > (row[own], own) for j, s in enumerate(row))
            for own, row in zip(columns, y_score, strict=True)
        ]
    else:
        cut = 0.5 if all(0 <= s <= 1 for s in y_score) else 0
        ranks = [int(own != (s > cut)) for own, s in zip(columns, y_score, strict=True)]
    return _total([rank < k for rank in ranks], sample_weight, normalize)


def hinge_loss(y_true, pred_decision, *, labels=None, sample_weight=None):
    def margin(own, decision):
        if not isinstance(decision, list):
            return Fraction(decision if own else -decision)
        return Fraction(decision[own]) - Fraction(max(decision[:own] + decision[own + 1 :]))

    rows = zip(_one_hot(y_true, labels), pred_decision, strict=True)
    return mean([max(0, 1 - margin(t.index(1), d)) for t, d in rows], sample_weight)


def _distributions(y_true, y_proba, labels, pos_label=None):
    """The truth and the forecast, each with a column for every class."""
    if isinstance(y_proba[0], list):
        return _one_hot(y_true, labels), [list(map(Fraction, row)) for row in y_proba]
    positive = max(labels or y_true) if pos_label is None else pos_label
    truth = [[int(t != positive), int(t == positive)] for t in y_true]
    return truth, [[1 - Fraction(p), Fraction(p)] for p in y_proba]


def _surprise(truth, forecast, eps=sys.float_info.epsilon):
    return -math.log(min(max(forecast[truth.index(1)], eps), 1 - eps))


def _squared_error(truth, forecast):
    return sum((t - p) ** 2 for t, p in zip(truth, forecast, strict=True))


def log_loss(
    y_true, y_proba, *, normalize=True, sample_weight=None, labels=None, eps=sys.float_info.epsilon
):
    rows = zip(*_distributions(y_true, y_proba, labels), strict=True)
    return _total([_surprise(t, p, eps) for t, p in rows], sample_weight, normalize)


def brier_score_loss(
    y_true, y_proba, *, sample_weight=None, pos_label=None, labels=None, scale_by_half="auto"
):
    truth, forecast = _distributions(y_true, y_proba, labels, pos_label)
    halved = len(truth[0]) == 2 if scale_by_half == "auto" else scale_by_half
    return mean(list(map(_squared_error, truth, forecast, strict=True)), sample_weight) / (
        2 if halved else 1
    )


def _skill(loss):
    """The share of the loss removed, against always forecasting the class frequencies."""

    def metric(y_true, y_proba, *, sample_weight=None, pos_label=None, labels=None):
        truth, forecast = _distributions(y_true, y_proba, labels, pos_label)
        frequencies = [mean(column, sample_weight) for column in _columns(truth)]
        baseline = mean([loss(t, frequencies) for t in truth], sample_weight)
        return 1 - mean(list(map(loss, truth, forecast, strict=True)), sample_weight) / baseline

    return metric


d2_log_loss_score = _skill(_surprise)
d2_brier_score = _skill(_squared_error)


def unbeaten(y_true, y_score, thresholds, sample_weight=None):
    """The thresholds that no other of them beats on one kind of error and ties on the other."""
    weights = [1] * len(y_true) if sample_weight is None else sample_weight
    rows = list(zip(y_true, y_score, weights, strict=True))
    errors = {
        at: (
            sum(weight for label, score, weight in rows if not label and score >= at),
            sum(weight for label, score, weight in rows if label and score < at),
        )
        for at in thresholds
    }
    return [
        at
        for at, (fp, fn) in errors.items()
        if not any(
            other != (fp, fn) and other[0] <= fp and other[1] <= fn for other in errors.values()
        )
    ]
