"""The kernels that skip a step for one kind of labels: runs, text keys, wide windows and marks."""

from itertools import product

import fourfold as ff
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from checks import raises_naming
from scipy.sparse import csr_array
from test_kernels import assert_counts_right, counted_by_numpy, predictions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def in_runs(rows, classes, longest=200):
    rng = np.random.default_rng([rows, classes, longest])
    runs = 6 * rows // longest
    return [
        rng.integers(classes, size=runs).repeat(rng.integers(1, longest, size=runs))[:rows]
        for _ in range(2)
    ]


@pytest.mark.parametrize("classes", [2, 9])
def test_columns_of_two_different_types(classes, cpu_level):
    y_true, y_pred = predictions(9_001, classes)
    for first, second in product(["bool", "int8", "uint16", "int32", "int64", "float32"], repeat=2):
        true, predicted = y_true.astype(first), y_pred.astype(second)
        expected = counted_by_numpy(true.astype(int), predicted.astype(int))["matrix"]
        assert np.array_equal(ff.confusion_matrix(true, predicted), expected), (first, second)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64", "float64"])
@pytest.mark.parametrize("row", [0, 15, 16, 4095, 4096, 32_768, 39_999])
def test_a_second_value_that_comes_late(dtype, row, cpu_level):
    y_true, y_pred = np.full((2, 40_000), 7, dtype)
    y_true[row] = 3
    assert_counts_right(y_true, y_pred)
    assert_counts_right(y_pred, y_true)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int64", "float32"])
@pytest.mark.parametrize("classes", [3, 21, 120])
def test_labels_in_runs(dtype, classes, cpu_level):
    for longest in (20, 200, 3000):
        y_true, y_pred = in_runs(25_021, classes, longest)
        y_pred[10_000:11_000] = np.arange(1000) % classes
        y_true[21_234] = 250
        assert_counts_right(y_true.astype(dtype), y_pred.astype(dtype))
        assert_counts_right(y_true, y_pred.astype(dtype))


def test_runs_keep_to_the_rules(cpu_level):
    y_true, y_pred = (y.astype("uint8") for y in in_runs(60_000, 21))
    y_true[:100] = y_true[40_000:40_500] = 255
    y_pred[40_100:40_200] = 99
    kept = y_true != 255
    counts = ff.Confusion(y_true, y_pred, classes=range(21), ignore=255)
    assert np.array_equal(counts.matrix(), counted_by_numpy(y_true[kept], y_pred[kept])["matrix"])
    y_pred[50_000:50_100] = 22
    with raises_naming("y_pred", "50000"):
        ff.Confusion(y_true, y_pred, classes=range(21), ignore=255)


@pytest.mark.parametrize("row", [600, 1535, 1536, 1567, 9_999])
@pytest.mark.parametrize("stray", [-1, 64, 2**32 + 1])
def test_a_stray_among_wide_labels_and_keys(row, stray, cpu_level):
    weights = np.arange(10_000) % 5
    for side in range(3):
        columns = [*predictions(10_000, 40), np.arange(10_000) % 7]
        columns[side][row] = stray
        y_true, y_pred, key = columns
        for sample_weight in (None, weights, weights / 4):
            assert_counts_right(y_true, y_pred, sample_weight)
        table = ff.Confusion(y_true, y_pred, by={"key": key}).table("accuracy")
        right = [np.mean((y_true == y_pred)[key == value]) for value in np.unique(key)]
        assert np.allclose(table["accuracy"], right)


@pytest.mark.parametrize("spacing", [1, 97])
def test_labels_that_span_millions(spacing):
    """Without gaps they fill a window, and with gaps they are listed."""
    y_true, y_pred = (y * spacing for y in predictions(2_200_000, 4_300_000 // spacing))
    tables = ff.multilabel_confusion_matrix(y_true, y_pred)
    truths, guesses, hits = (
        np.bincount(y, minlength=4_300_000) for y in (y_true, y_pred, y_true[y_true == y_pred])
    )
    occurs = truths + guesses > 0
    assert np.array_equal(tables[:, 1, 1], hits[occurs])
    assert np.array_equal(tables[:, 1].sum(axis=1), truths[occurs])
    assert np.array_equal(tables[:, :, 1].sum(axis=1), guesses[occurs])


TEXT_CONTAINERS = {
    "list": np.ndarray.tolist,
    "tuple": lambda texts: tuple(texts.tolist()),
    "objects": lambda texts: texts.astype(object),
    "reversed objects": lambda texts: texts[::-1].astype(object)[::-1],
    "U": lambda texts: texts,
    "strided U": lambda texts: texts.repeat(2)[::2],
    "swapped U": lambda texts: texts.astype(texts.dtype.newbyteorder()),
    "S": lambda texts: np.strings.encode(texts, "utf-8"),
    "T": lambda texts: texts.astype("T"),
    "strided T": lambda texts: texts.astype("T").repeat(2)[::2],
    "Arrow": lambda texts: pa.array(texts.tolist()),
    "large Arrow": lambda texts: pa.array(["", *texts.tolist()], pa.large_string())[1:],
    "Polars": lambda texts: pl.Series(texts.tolist()),
}


@pytest.mark.parametrize("container", TEXT_CONTAINERS)
@pytest.mark.parametrize("longest", [3, 7, 8, 13, 31, 32, 40])
def test_text_that_differs_in_one_place(container, longest, cpu_level):
    # The odd characters agree with "a", or with each other, in their low bytes or when saturated.
    names = {
        "a" * at + odd + "a" * (length - at - 1)
        for length in range(1, longest + 1)
        for at in {0, length // 2, length - 1}
        for odd in "ab\xfe\xff\u0161\U00010061"
    }
    names = np.array(sorted({"", *names}))
    y_true, y_pred = predictions(6_000, len(names))
    columns = [TEXT_CONTAINERS[container](names[y]) for y in (y_true, y_pred)]
    expected = counted_by_numpy(y_true, y_pred)["tables"]
    assert np.array_equal(ff.multilabel_confusion_matrix(*columns), expected)


@pytest.mark.parametrize(
    "container",
    [list, pa.array, pl.Series, lambda y: np.array(y, np.dtypes.StringDType(na_object=None))],
)
def test_missing_text_is_not_the_empty_text(container):
    y_true = ["", "cat", "a name that is too long to be inline"] * 1000
    y_pred = [*y_true[:2400], None, *y_true[2401:]]
    counts = ff.Confusion(container(y_true), container(y_pred), missing="drop")
    assert np.array_equal(counts.matrix(), np.diag([999, 1000, 1000]))
    with raises_naming("y_pred", "2400"):
        ff.accuracy_score(container(y_true), container(y_pred))


@pytest.mark.parametrize("weights", [None, np.arange(1001) % 3, np.arange(1001) % 3 / 4])
def test_sparse_rows_that_share_their_tags(weights):
    rng = np.random.default_rng(0)
    y_true, y_pred = np.zeros((2, 1001, 2000), np.int8)
    y_true[:, ::500], y_pred[:, ::500] = rng.integers(2, size=(2, 1001, 4))
    sparse, dense = (
        ff.multilabel_confusion_matrix(form(y_true), form(y_pred), sample_weight=weights)
        for form in (csr_array, np.asarray)
    )
    assert np.array_equal(sparse, dense)
    hits = (y_true & y_pred).T @ (np.ones(1001) if weights is None else weights)
    assert np.array_equal(sparse[:, 1, 1], hits)
