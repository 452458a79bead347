"""Legitimate input that is easy to misread."""

import functools
import math
from decimal import Decimal

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from checks import assert_close, raises_naming

TRUTH, SCORES = [0, 1, 1, 0, 1, 0], [0.1, 0.9, 0.4, 0.5, 0.7, 0.2]
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


def test_small_half_precision_probabilities_are_not_clipped():
    uniform = np.full((2048, 2048), 2**-11, np.float16)
    assert_close(ff.log_loss(np.arange(2048), uniform), math.log(2048))


def test_a_wrapper_with_the_name_of_a_metric_is_called():
    @functools.wraps(ff.accuracy_score)
    def error_rate(*columns):
        return 1 - ff.accuracy_score(*columns)

    expected = ff.metric_at_thresholds(TRUTH, SCORES, ff.zero_one_loss)
    assert_close(ff.metric_at_thresholds(TRUTH, SCORES, error_rate), expected)


def test_the_keywords_of_a_partial_metric_apply():
    macro = functools.update_wrapper(functools.partial(ff.f1_score, average="macro"), ff.f1_score)
    assert_close(float(ff.metric_at_thresholds(TRUTH, SCORES, macro)[0][0]), 0.625)


@pytest.mark.parametrize("frame", [lambda df: df, pl.from_pandas, pa.Table.from_pandas])
def test_a_frame_of_one_column_keeps_the_order_of_its_categories(frame):
    order = ["low", "mid", "high"]
    raters = ["low", "mid", "high", "high", "low", "mid"], ["low", "high", "high"] + ["mid"] * 3
    frames = [pd.DataFrame({"grade": pd.Categorical(r, order, ordered=True)}) for r in raters]
    frames = [frame(df) for df in frames]
    if isinstance(frames[0], pl.DataFrame):
        frames = [df.cast(pl.Enum(order)) for df in frames]
    expected = ff.cohen_kappa_score(*raters, labels=order, weights="quadratic")
    assert_close(ff.cohen_kappa_score(*frames, weights="quadratic"), expected)


def test_labels_say_which_class_a_single_column_is_for():
    assert_close(ff.brier_score_loss([2, 2], [0.1, 0.1], labels=[2, 5]), 0.01)
    with raises_naming("y_true", row=1):
        ff.brier_score_loss([0, 7], [0.1, 0.1], labels=[0, 1])


@pytest.mark.parametrize("area", [ff.roc_auc_score, ff.average_precision_score])
def test_a_perfect_ranking_scores_exactly_one_with_any_weights(area):
    weights = np.random.default_rng(0).lognormal(size=(200, 30))
    assert {area(np.arange(30) > 17, np.arange(30), sample_weight=w) for w in weights} == {1.0}


@pytest.mark.parametrize("skill", [ff.d2_log_loss_score, ff.d2_brier_score])
def test_skill_is_undefined_on_one_class(skill):
    with pytest.warns(ff.UndefinedMetricWarning):
        assert math.isnan(skill([0, 0], [0.1, 0.2], labels=[0, 1]))


def test_missing_values_are_seen_through_masks():
    with raises_naming("y_score", row=1):
        ff.roc_auc_score([0, 1, 1], np.ma.array([0.5, None, 0.9], dtype=object, mask=[0, 0, 0]))
    rows = list(np.ma.array([[1, 0], [1, 1]], mask=[[0, 0], [1, 0]]))
    with raises_naming("y_true", row=1):
        ff.f1_score(rows, [[1, 0], [1, 1]], average="micro")


@pytest.mark.parametrize("frame", FRAMES)
def test_large_integer_scores_in_a_frame_stay_exact(frame):
    large = 2**60
    scores = {"x": [large + 1, 0, 0], "y": [large, large + 1, 1], "z": [0, large, 2]}
    assert ff.top_k_accuracy_score([0, 1, 2], frame(scores), k=1) == 1


@pytest.mark.parametrize("frame", FRAMES)
def test_score_columns_named_after_the_classes_are_matched_by_name(frame):
    truth, scores = ["cat", "dog"], frame({"dog": [0.1, 0.9], "cat": [0.9, 0.1]})
    assert_close(ff.log_loss(truth, scores), -math.log(0.9))
    assert ff.roc_auc_score(truth, scores, multi_class="ovr") == 1


def test_numbered_columns_match_the_same_numbers_as_text():
    truth = pd.DataFrame({0: [1, 0], 1: [0, 1]})
    assert ff.accuracy_score(truth, pl.DataFrame({"1": [0, 1], "0": [1, 0]})) == 1


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array, list, tuple])
def test_a_column_of_rows_is_a_matrix(column):
    assert_close(ff.log_loss([0, 1], column([[0.75, 0.25], [0.25, 0.75]])), -math.log(0.75))


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array, list])
def test_decimal_scores(column):
    assert ff.roc_auc_score([0, 1], column([Decimal("0.25"), Decimal("0.75")])) == 1


@pytest.mark.parametrize("dtype", [bool, np.float32, np.int8])
def test_a_list_of_numpy_scalars(dtype):
    assert ff.accuracy_score(list(np.array([1, 0, 1, 1], dtype)), [1, 0, 0, 1]) == 0.75


def test_a_list_whose_integers_give_way_to_other_numbers():
    truth = [0, 1] * 3000 + [True, 1.0, 2**63]
    assert np.diag(ff.confusion_matrix(truth, truth)).tolist() == [3000, 3002, 1]
    assert ff.roc_auc_score([0, 1, 0], [2**53, 2**53 + 1, 0]) == 1


def test_columns_with_nothing_in_them_are_named():
    with raises_naming("y_true", row=0):
        ff.accuracy_score(pl.Series([None] * 3), [0, 1, 1])
    with raises_naming("y_true", "columns"):
        ff.accuracy_score(scipy.sparse.csr_array((3, 0)), scipy.sparse.csr_array((3, 0)))


def test_the_area_under_many_points(threads):
    x = np.linspace(1, 0, 300_001)
    assert_close(ff.auc(x, x), 0.5)
    x[200_000] = 2
    with raises_naming("x", row=200_000):
        ff.auc(x, x)
