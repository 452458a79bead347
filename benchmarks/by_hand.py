"""The obvious numpy, pandas or Polars code for each job: no checks, and the classes known."""

import numpy as np


def binary_f1(y_true, y_pred):
    hits = np.count_nonzero(y_true & y_pred)
    return 2 * hits / (np.count_nonzero(y_true) + np.count_nonzero(y_pred))


def matrix(y_true, y_pred, weights=None, *, classes):
    cells = y_true.astype(np.intp, copy=False) * classes + y_pred
    return np.bincount(cells, weights, classes**2).reshape(classes, classes)


def matrix_of_pairs(counted_pairs):
    """From (true label, predicted label, count) triples."""
    true, predicted, counts = zip(*counted_pairs, strict=True)
    names, codes = np.unique([true, predicted], return_inverse=True)
    return matrix(*codes, counts, classes=len(names))


def macro_f1_of_matrix(counts):
    """Of one matrix or a stack of them. A class with no rows stays out of the mean."""
    sizes = counts.sum(axis=-1) + counts.sum(axis=-2)
    f1 = 2 * counts.diagonal(axis1=-2, axis2=-1) / np.maximum(sizes, 1)
    return f1.sum(axis=-1) / (sizes > 0).sum(axis=-1)


def macro_f1(y_true, y_pred, *, classes):
    return macro_f1_of_matrix(matrix(y_true, y_pred, classes=classes))


def group_f1(y_true, y_pred, group, *, classes, groups):
    cells = (group * classes + y_true) * classes + y_pred
    counts = np.bincount(cells, minlength=groups * classes**2)
    return macro_f1_of_matrix(counts.reshape(groups, classes, classes))


def macro_f1_with_unique(y_true, y_pred):
    names = np.unique(y_true)
    return macro_f1(names.searchsorted(y_true), names.searchsorted(y_pred), classes=len(names))


def macro_f1_with_dict(y_true, y_pred):
    code_of = {name: code for code, name in enumerate(set(y_true))}
    codes = (np.fromiter(map(code_of.get, column), np.intp) for column in (y_true, y_pred))
    return macro_f1(*codes, classes=len(code_of))


def macro_f1_with_factorize(y_true, y_pred):
    import pandas as pd

    true_codes, names = pd.factorize(y_true, sort=True)
    predicted_codes, _ = pd.factorize(y_pred, sort=True)
    return macro_f1(true_codes, predicted_codes, classes=len(names))


def macro_f1_with_polars(y_true, y_pred):
    frame = y_true.to_frame("true").with_columns(predicted=y_pred)
    return macro_f1_of_matrix(matrix_of_pairs(frame.group_by("true", "predicted").len().rows()))


def roc_auc(y_true, y_score):
    is_positive = y_true == 1
    positives, negatives = np.sort(y_score[is_positive]), np.sort(y_score[~is_positive])
    below = np.searchsorted(negatives, positives, "left").sum()
    not_above = np.searchsorted(negatives, positives, "right").sum()
    return (below + not_above) / (2 * len(positives) * len(negatives))


def log_loss(y_true, y_proba):
    return -np.log(y_proba[np.arange(len(y_true)), y_true]).mean()
