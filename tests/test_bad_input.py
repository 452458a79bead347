"""Bad input raises an error that names the argument, and the row where there is one."""

import inspect

import fourfold as ff
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from checks import (
    AVERAGED_FUNCTIONS,
    CURVES,
    LABEL_FUNCTIONS,
    PROBABILITY_FUNCTIONS,
    RANKING_FUNCTIONS,
    SCORE_FUNCTIONS,
    call,
    raises_naming,
)

ROW = 1042
GOOD = np.arange(1500) % 2
FUNCTIONS = LABEL_FUNCTIONS + SCORE_FUNCTIONS
THREE_CLASSES = [0, 1, 2], [[0.5, 0.25, 0.25], [0.25, 0.5, 0.25], [0.25, 0.25, 0.5]]
MATRIX_FUNCTIONS = [*PROBABILITY_FUNCTIONS, "roc_auc_score", "top_k_accuracy_score", "hinge_loss"]


def spoiled(value):
    column = GOOD.astype(float)
    column[[ROW, ROW + 100]] = value
    return column


def column_names(name):
    return list(inspect.signature(getattr(ff, name)).parameters)[:2]


def call_on_matrix(name, *columns, **options):
    needed = {"multi_class": "ovr"} if name == "roc_auc_score" else {}
    return call(name, *columns, **needed, **options)


@pytest.mark.parametrize("name", FUNCTIONS)
class TestEveryFunction:
    def test_unequal_lengths(self, name):
        with raises_naming(*column_names(name)):
            call(name, GOOD, GOOD[1:])
        with raises_naming("sample_weight"):
            call(name, GOOD, GOOD, sample_weight=GOOD[1:])

    def test_empty_columns(self, name):
        for empty in ([], np.array([], int)):
            with raises_naming(column_names(name)[0]):
                call(name, empty, empty)

    def test_labels_that_are_not_whole_numbers(self, name):
        for value in (np.nan, np.inf, 0.5):
            with raises_naming(column_names(name)[0], row=ROW):
                call(name, spoiled(value), GOOD)

    def test_second_column_that_is_not_finite(self, name):
        for value in (np.nan, np.inf, -np.inf):
            with raises_naming(column_names(name)[1], row=ROW):
                call(name, GOOD, spoiled(value))

    def test_weights_that_are_not_finite(self, name):
        for value in (np.nan, np.inf):
            with raises_naming("sample_weight", row=ROW):
                call(name, GOOD, GOOD, sample_weight=spoiled(value))

    def test_weights_that_are_all_zero(self, name):
        for weights in (GOOD * 0, GOOD * 0.0):
            with raises_naming("sample_weight"):
                call(name, GOOD, GOOD, sample_weight=weights)

    def test_wrong_shapes(self, name):
        with raises_naming(column_names(name)[0]):
            call(name, np.ones((2, 2, 2)), np.ones((2, 2, 2)))
        with raises_naming("sample_weight"):
            call(name, [0, 1], [0, 1], sample_weight=np.ones((2, 2)))


@pytest.mark.parametrize("name", LABEL_FUNCTIONS)
def test_scores_passed_as_predicted_labels(name):
    with raises_naming(column_names(name)[1], row=ROW):
        call(name, GOOD, spoiled(0.75))


@pytest.mark.parametrize("name", LABEL_FUNCTIONS)
def test_numbers_against_text(name):
    with raises_naming(*column_names(name)):
        call(name, [0, 1], ["0", "1"])


@pytest.mark.parametrize("hold", [list, lambda v: np.array(v, object), pd.Series])
@pytest.mark.parametrize("values", [[1, "1"], ["1", 1]])
def test_numbers_and_text_in_one_column(hold, values):
    with raises_naming("y_true"):
        ff.accuracy_score(hold(values), hold(values))


@pytest.mark.parametrize(
    "y",
    [
        None,
        7,
        "ab",
        {0, 1},
        {0: 1, 1: 0},
        np.array(1),
        [[0, 1], [1]],
        [object(), object()],
        np.array([1j, 2j]),
        np.zeros(2, "i4,i4"),
        pa.array([{"a": [1]}, {"a": [2]}]),
    ],
    ids=lambda y: type(y).__name__,
)
def test_things_that_are_not_columns_of_labels(y):
    with raises_naming("y_pred", error=(ValueError, TypeError)):
        ff.accuracy_score([0, 1], y)


def test_text_is_not_parsed_as_weights_or_scores():
    with raises_naming("sample_weight", error=(ValueError, TypeError)):
        ff.accuracy_score([0, 1], [0, 1], sample_weight=["a", "b"])
    with raises_naming("y_score", error=(ValueError, TypeError)):
        ff.roc_auc_score([0, 1], ["a", "b"])


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        *((name, "average", "mean") for name in AVERAGED_FUNCTIONS),
        *((name, "average", "samples") for name in AVERAGED_FUNCTIONS),
        *((name, "zero_division", "skip") for name in AVERAGED_FUNCTIONS),
        ("f1_score", "zero_division", 0.5),
        ("f1_score", "pos_label", 2),
        ("f1_score", "pos_label", "1"),
        ("fbeta_score", "beta", -1),
        ("fbeta_score", "beta", np.nan),
        ("confusion_matrix", "normalize", "rows"),
        ("confusion_matrix", "normalize", True),
        ("confusion_matrix", "labels", []),
        ("confusion_matrix", "labels", [5, 6]),
        ("accuracy_score", "normalize", "yes"),
        ("multilabel_confusion_matrix", "samplewise", True),
        ("cohen_kappa_score", "weights", "cubic"),
        ("cohen_kappa_score", "replace_undefined_by", 2.0),
        ("class_likelihood_ratios", "replace_undefined_by", {"LR+": 1.0}),
        ("class_likelihood_ratios", "replace_undefined_by", {"LR+": 0.5, "LR-": 0.5}),
        ("classification_report", "digits", -1),
        ("classification_report", "zero_division", "skip"),
        ("roc_auc_score", "average", "mean"),
        ("roc_auc_score", "multi_class", "all"),
        ("roc_auc_score", "max_fpr", 0),
        ("roc_auc_score", "max_fpr", 1.5),
        ("average_precision_score", "average", "mean"),
        ("top_k_accuracy_score", "k", 0),
        ("brier_score_loss", "scale_by_half", "yes"),
    ],
)
def test_bad_option_values(name, option, value):
    with raises_naming(option):
        call(name, [0, 1, 1], [0, 1, 0], **{option: value})


@pytest.mark.parametrize("name", ["confusion_matrix", "cohen_kappa_score", "classification_report"])
@pytest.mark.parametrize("labels", [[0, 1, 0], [1, 1.0], ["0", "1"], [0, None], [0, 0.5]])
def test_bad_lists_of_labels(name, labels):
    with raises_naming("labels"):
        call(name, [0, 1], [0, 1], labels=labels)


def test_binary_functions_refuse_a_third_class():
    with raises_naming("average"):
        ff.f1_score([0, 1, 1], [0, 1, 2])
    with pytest.raises(ValueError):
        ff.class_likelihood_ratios([0, 1, 1], [0, 1, 2])
    for name in [*RANKING_FUNCTIONS, *PROBABILITY_FUNCTIONS, "hinge_loss"]:
        with pytest.raises(ValueError):
            call(name, [0, 1, 2], [0.25, 0.5, 0.75])


def test_a_matrix_too_large_for_memory_is_refused():
    y = np.arange(1_000_000)
    with pytest.raises(MemoryError):
        ff.confusion_matrix(y, y)


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("y_true", [["no", "yes"], [1, 2]])
def test_curves_do_not_guess_the_positive_label(name, y_true):
    with raises_naming("pos_label"):
        call(name, y_true, [0.25, 0.75])


@pytest.mark.parametrize("name", [*CURVES, "roc_auc_score", "average_precision_score"])
@pytest.mark.parametrize("pos_label", [2, "1"])
def test_pos_label_must_be_one_of_the_two_labels(name, pos_label):
    with raises_naming("pos_label"):
        call(name, [0, 1], [0.25, 0.75], pos_label=pos_label)


@pytest.mark.parametrize("name", RANKING_FUNCTIONS)
def test_curves_refuse_negative_weights(name):
    with raises_naming("sample_weight", row=ROW):
        call(name, GOOD, GOOD, sample_weight=spoiled(-1))


@pytest.mark.parametrize("name", PROBABILITY_FUNCTIONS)
@pytest.mark.parametrize("value", [-0.01, 1.01])
def test_probabilities_lie_between_zero_and_one(name, value):
    with raises_naming("y_proba", row=ROW):
        call(name, GOOD, spoiled(value))


@pytest.mark.parametrize("name", MATRIX_FUNCTIONS)
class TestScoreMatrices:
    def test_nan_outside_the_true_class_s_column(self, name):
        y_true, y_score = np.arange(1500) % 3, np.tile([0.5, 0.25, 0.25], (1500, 1))
        y_score[ROW, (y_true[ROW] + 1) % 3] = np.nan
        with raises_naming(column_names(name)[1], row=ROW):
            call_on_matrix(name, y_true, y_score)

    def test_more_classes_than_columns(self, name):
        with pytest.raises(ValueError):
            call_on_matrix(name, [0, 1, 2, 3], [[0.5, 0.25, 0.25]] * 4)

    def test_fewer_classes_than_columns(self, name):
        with pytest.raises(ValueError):
            call_on_matrix(name, [0, 1, 2], [[0.25] * 4] * 3)

    @pytest.mark.parametrize("labels", [[0, 1, 3], [0, 1, 1], [0, 1, 2, 3]])
    def test_labels_that_do_not_name_the_columns(self, name, labels):
        with raises_naming("labels"):
            call_on_matrix(name, *THREE_CLASSES, labels=labels)


@pytest.mark.parametrize("name", [name for name in MATRIX_FUNCTIONS if name != "hinge_loss"])
def test_unsorted_labels_leave_the_columns_ambiguous(name):
    with raises_naming("labels"):
        call_on_matrix(name, *THREE_CLASSES, labels=[2, 0, 1])


@pytest.mark.parametrize(
    ("options", "argument"),
    [
        ({}, "multi_class"),
        ({"multi_class": "ovr", "max_fpr": 0.5}, "max_fpr"),
        ({"multi_class": "ovr", "average": "samples"}, "average"),
        ({"multi_class": "ovo", "average": "micro"}, "average"),
        ({"multi_class": "ovo", "sample_weight": [1, 2, 3]}, "sample_weight"),
    ],
)
def test_options_that_multiclass_auc_does_not_have(options, argument):
    with raises_naming(argument):
        ff.roc_auc_score(*THREE_CLASSES, **options)


def test_multiclass_auc_needs_probabilities():
    with raises_naming("y_score"):
        ff.roc_auc_score([0, 1, 2], np.eye(3) * 2, multi_class="ovr")
