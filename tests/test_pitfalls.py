"""Mistakes that metric libraries have made, where the right answer is not scikit-learn's or is
easy to miss. Pitfalls of dtypes, containers, indicators and reports are tested with their topic.
"""

import math

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
from checks import assert_close, assert_matches_reference, call

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", ["f1_score", "fbeta_score", "jaccard_score"])
@pytest.mark.parametrize("zero_division", [1.0, math.nan])
def test_zero_division_applies_only_when_the_denominator_is_zero(name, zero_division):
    assert call(name, [1, 0, 0], [0, 1, 1], zero_division=zero_division) == 0
    assert call(name, [0, 0], [1, 0], zero_division=zero_division) == 0
    assert_close(call(name, [0, 0], [0, 0], zero_division=zero_division), zero_division)


def test_only_classes_that_occur_are_averaged():
    columns = [2, 2, 2, 6, 6], [2, 2, 6, 6, 6]
    assert_close(ff.recall_score(*columns, average="macro"), 5 / 6)
    listed = {"labels": [2, 4, 6], "average": "macro"}
    assert_close(ff.recall_score(*columns, zero_division=math.nan, **listed), 5 / 6)
    assert_close(ff.recall_score(*columns, **listed), 5 / 9)


def test_a_class_that_is_only_predicted_has_no_weight():
    assert_close(ff.precision_score([1, 1, 1, 3], [1, 2, 3, 3], average="weighted"), 7 / 8)


def test_matrices_of_batches_add_up_to_the_whole():
    y_true, y_pred = [1, 0, 0, 2, 1, 2], [1, 0, 1, 2, 1, 0]
    rows = zip(y_true, y_pred, strict=True)
    pooled = sum(ff.confusion_matrix([t], [p], labels=[0, 1, 2]) for t, p in rows)
    assert pooled.tolist() == reference.confusion_matrix(y_true, y_pred)
    cells = np.indices((3, 3)).reshape(2, -1)
    assert_close(
        ff.f1_score(*cells, sample_weight=pooled.ravel(), average="macro"),
        reference.f1_score(y_true, y_pred, average="macro"),
    )


def test_one_row_is_enough():
    assert ff.precision_score([1], [1]) == 1
    assert ff.specificity_score([0], [0]) == 1


def test_a_cell_is_not_indexed_in_the_labels_own_dtype():
    y_true, y_pred = np.array([[120, 120, 99], [120, 7, 120]], np.int8)
    matrix = ff.confusion_matrix(y_true, y_pred, labels=range(121))
    assert np.argwhere(matrix).tolist() == [[99, 120], [120, 7], [120, 120]]


@pytest.mark.parametrize("dtype", ["uint8", "int8", "float16"])
def test_weights_are_not_summed_in_their_own_dtype(dtype):
    y, weights = np.ones(700, int), np.full(700, 127, dtype)
    assert ff.zero_one_loss(y, -y, sample_weight=weights, normalize=False) == 88_900


@pytest.mark.parametrize("name", ["matthews_corrcoef", "cohen_kappa_score"])
@pytest.mark.parametrize("scale", [10**6, 10**17, 1e-30, 1e30])
def test_products_of_counts_do_not_overflow(name, scale):
    weights = [7 * scale, 2 * scale, scale, 5 * scale]
    assert_matches_reference(name, [0, 0, 1, 1], [0, 1, 0, 1], sample_weight=weights)


def test_adjusting_for_chance_is_undefined_with_one_class():
    assert math.isnan(ff.balanced_accuracy_score(["a", "a"], ["a", "b"], adjusted=True))


@pytest.mark.parametrize(
    "hold",
    [
        lambda v: pd.Series(v, dtype="Int64"),
        lambda v: pd.Series(v, dtype="category"),
        lambda v: pd.DataFrame({"y": v}, dtype="UInt64"),
        lambda v: np.array(v, object),
        pl.Series,
        pa.array,
    ],
)
def test_large_labels_do_not_pass_through_floats(hold):
    assert ff.accuracy_score(hold([10**18, 10**18 + 1]), hold([10**18 + 1] * 2)) == 0.5


SIZES = ["small", "medium", "large", "huge"]


@pytest.mark.parametrize(
    "hold",
    [
        lambda v: pd.Series(pd.Categorical(v, SIZES, ordered=True)),
        lambda v: pl.Series(v, dtype=pl.Enum(SIZES)),
        lambda v: pa.DictionaryArray.from_arrays(list(map(SIZES.index, v)), SIZES, ordered=True),
    ],
    ids=["pandas", "polars", "arrow"],
)
@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_only_weighted_kappa_follows_an_ordered_categorical(hold, weights):
    plain = [*SIZES, "small", "huge"], ["medium", "medium", "huge", "huge", "small", "small"]
    columns = list(map(hold, plain))
    expected = reference.cohen_kappa_score(*plain, labels=SIZES, weights=weights)
    assert_close(ff.cohen_kappa_score(*columns, weights=weights), expected)
    assert_close(ff.confusion_matrix(*columns), reference.confusion_matrix(*plain))


@pytest.mark.parametrize("label", [0, 1, "spam"])
def test_auc_is_undefined_with_one_class(label):
    with pytest.warns(ff.UndefinedMetricWarning):
        assert math.isnan(ff.roc_auc_score([label] * 2, [0.1, 0.6]))


def test_tied_scores_count_half_whatever_the_order_of_the_rows():
    assert ff.roc_auc_score([0, 0, 1, 1], [1, 2, 2, 2]) == 3 / 4
    assert ff.roc_auc_score([1, 1, 0, 0], [2, 2, 2, 1]) == 3 / 4
    assert ff.roc_auc_score([0, 1], [-0.0, 0.0]) == 1 / 2


def test_a_nan_score_is_called_by_its_name():
    with pytest.raises(ValueError, match="NaN"):
        ff.average_precision_score([1, 0], [math.nan, 0.5])


@pytest.mark.parametrize("multi_class", ["ovr", "ovo"])
def test_auc_takes_a_column_for_each_of_two_classes(multi_class):
    second = np.array([0.25, 0.5, 0.375, 0.875, 0.125])
    y_true, y_score = list("nnyyn"), np.column_stack([1 - second, second])
    area = ff.roc_auc_score(y_true, y_score, multi_class=multi_class, labels=["n", "y"])
    assert_close(area, 5 / 6)


def test_a_metric_at_thresholds_sees_the_caller_s_labels():
    seen = []

    def record(y_true, y_pred):
        seen.append(sorted(zip(y_true, y_pred, strict=True)))
        return 0.0

    ff.metric_at_thresholds(["ham", "spam"], [0.2, 0.7], record)
    assert seen == [[("ham", "ham"), ("spam", "spam")], [("ham", "spam"), ("spam", "spam")]]
