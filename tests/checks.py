"""Comparisons that the tests share."""

import pickle
import re
import subprocess
import sys
import textwrap
import warnings
from contextlib import contextmanager
from typing import NamedTuple

import fourfold as ff
import numpy as np
import pytest
import reference
import reference_scores
import sklearn.metrics
import without_polars

ADDED_FUNCTIONS = ["specificity_score", "npv_score"]
AVERAGED_FUNCTIONS = [
    "precision_score",
    "recall_score",
    "f1_score",
    "fbeta_score",
    "jaccard_score",
    "precision_recall_fscore_support",
    *ADDED_FUNCTIONS,
]
LABEL_FUNCTIONS = [
    *AVERAGED_FUNCTIONS,
    "confusion_matrix",
    "multilabel_confusion_matrix",
    "accuracy_score",
    "balanced_accuracy_score",
    "matthews_corrcoef",
    "cohen_kappa_score",
    "hamming_loss",
    "zero_one_loss",
    "class_likelihood_ratios",
    "classification_report",
]
CURVES = ["roc_curve", "precision_recall_curve", "det_curve", "confusion_matrix_at_thresholds"]
RANKING_FUNCTIONS = [*CURVES, "roc_auc_score", "average_precision_score", "metric_at_thresholds"]
PROBABILITY_FUNCTIONS = ["log_loss", "brier_score_loss", "d2_log_loss_score", "d2_brier_score"]
# Every function of labels and scores; `auc` takes two coordinates instead.
SCORE_FUNCTIONS = [*RANKING_FUNCTIONS, *PROBABILITY_FUNCTIONS, "top_k_accuracy_score", "hinge_loss"]


def call(name, *columns, **options):
    """Call any function on binary data, filling in the arguments that it cannot do without."""
    if name == "metric_at_thresholds":
        columns = (*columns, ff.accuracy_score)
    needed = {"fbeta_score": {"beta": 2}, "top_k_accuracy_score": {"k": 1}}.get(name, {})
    return getattr(ff, name)(*columns, **(needed | options))


def assert_close(actual, expected, rtol=1e-11):
    """Compare values and structure: a list stands for an array and a scalar for a float."""
    if isinstance(expected, tuple):
        assert isinstance(actual, tuple)
        for a, e in zip(actual, expected, strict=True):
            assert_close(a, e, rtol)
    elif isinstance(expected, dict):
        assert list(actual) == list(expected)
        assert_close(tuple(actual.values()), tuple(expected.values()), rtol)
    elif expected is None or isinstance(expected, str):
        assert actual == expected
    else:
        assert type(actual) is (np.ndarray if np.ndim(expected) else float)
        actual, expected = np.asarray(actual, dtype=float), np.asarray(expected, dtype=float)
        assert actual.shape == expected.shape
        np.testing.assert_allclose(actual, expected, rtol=rtol, atol=1e-12)


def assert_identical(results):
    """Every result in the dict has the same bits."""
    bits = {setting: pickle.dumps(result) for setting, result in results.items()}
    first = next(iter(bits.values()))
    assert [setting for setting in bits if bits[setting] != first] == []


class Outcome(NamedTuple):
    value: object
    error: ValueError | None
    warnings: list


def outcome(function, *args, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return Outcome(function(*args, **options), None, caught)
        except ValueError as error:
            return Outcome(None, error, caught)


def assert_same_outcome(ours, theirs):
    assert (ours.error is None) == (theirs.error is None), (ours, theirs)
    if theirs.error is None:
        assert_close(ours.value, theirs.value)


def assert_matches_reference(name, *args, **options):
    definition = getattr(reference, name, None) or getattr(reference_scores, name)
    ours = outcome(getattr(ff, name), *args, **options)
    assert_same_outcome(ours, outcome(definition, *args, **options))


def _kinds(caught):
    """The kinds of the warnings that are meant for the caller."""
    return {
        "undefined" if w.category.__name__ == "UndefinedMetricWarning" else "other"
        for w in caught
        # These two leak out of scikit-learn's inner calls.
        if w.category is not RuntimeWarning and "A single label was found" not in str(w.message)
    }


def assert_matches_sklearn(name, *args, **options):
    """The same value, type and kind of error. We warn when it does, and never when it is silent."""
    args = [np.array(arg) if isinstance(arg, list) else arg for arg in args]
    ours = outcome(getattr(ff, name), *args, **options)
    theirs = outcome(getattr(sklearn.metrics, name), *args, **options)
    assert_same_outcome(ours, theirs)
    if theirs.error is None:
        assert _kinds(ours.warnings) >= _kinds(theirs.warnings)
        # At these betas scikit-learn forgets to warn about an undefined F-score.
        if not theirs.warnings and options.get("beta") not in (0, np.inf):
            assert [str(w.message) for w in ours.warnings] == []


@contextmanager
def raises_naming(*arguments, row=None, error=ValueError):
    with pytest.raises(error) as caught:
        yield
    message = str(caught.value)
    for word in arguments if row is None else (*arguments, f"row {row}"):
        assert re.search(rf"\b{re.escape(word)}\b", message), message


def run_python(source):
    """Run a program in a fresh interpreter and return what it prints."""
    command = [sys.executable, "-c", textwrap.dedent(source)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    if without_polars.IS_ABSENT and "No module named 'polars'" in done.stderr:
        without_polars.skip()
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
