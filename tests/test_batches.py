"""The batches that `Confusion` takes: masks, class scores, tags, and many classes or groups."""

from datetime import date

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from checks import assert_close, raises_naming

LAYOUTS = {
    "c": np.ascontiguousarray,
    "fortran": np.asfortranarray,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "list": np.ndarray.tolist,
}
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=list(LAYOUTS))
# Planes of 256 entries or more are read in place, and more than 4,096 rows are counted apart.
each_shape = pytest.mark.parametrize("shape", [(7,), (3, 3), (2, 1, 5), (3, 40, 41)], ids=str)


@each_layout
@each_shape
def test_masks_count_entry_by_entry(layout, shape):
    random = np.random.default_rng(0)
    truth, predicted, weight, key = random.integers(1, 5, (4, *shape), np.int16)
    flat = {"sample_weight": weight.ravel(), "by": {"key": key.ravel()}}
    counted = ff.Confusion(
        layout(truth), predicted, sample_weight=layout(weight), by={"key": layout(key)}, ignore=4
    )
    assert counted == ff.Confusion(truth.ravel(), predicted.ravel(), ignore=4, **flat)
    assert counted.rows == np.count_nonzero(truth != 4)


@each_layout
@each_shape
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int8, np.uint64])
def test_the_first_highest_score_wins_along_any_axis(layout, shape, dtype):
    random = np.random.default_rng(0)
    truth, scores = random.integers(0, 3, shape), random.integers(0, 3, (*shape, 3)).astype(dtype)
    expected = ff.Confusion(truth, scores.argmax(axis=-1))
    for axis in range(-1, scores.ndim):
        moved = layout(np.moveaxis(scores, -1, axis))
        assert ff.Confusion(truth, scores=moved, class_axis=axis) == expected


@pytest.mark.parametrize("classes", [2, 3, 8, 17, 100, 300])
def test_argmax_at_every_width_and_cpu_level(classes, cpu_level, threads):
    random = np.random.default_rng(0)
    scores = random.choice(
        [-np.inf, -1, -0.0, 0.0, np.inf], (600, classes), p=[0.7, 0.2, 0.04, 0.04, 0.02]
    )
    for laid_out in (scores, np.asfortranarray(scores, np.float32)):
        assert ff.Confusion(scores.argmax(axis=1), scores=laid_out).score("accuracy") == 1


def test_scores_are_compared_exactly():
    scores = [[2**62, 2**62 + 1], [2**53 + 1, 2**53]]
    for given in (
        scores,
        np.array(scores),
        np.array(scores, object),
        pd.DataFrame(scores, dtype="Int64"),
    ):
        assert ff.Confusion([1, 0], scores=given).score("accuracy") == 1
    beside_a_null = ff.Confusion([1, 0, 0], scores=[*scores, [None, 1]], missing="drop")
    assert beside_a_null.score("accuracy") == 1


@pytest.mark.parametrize("rows", [5, 5000])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("column", [0, 2])
def test_a_nan_score_is_refused_or_dropped(rows, order, column):
    truth, scores = np.zeros(rows, int), np.ones((rows, 3), order=order)
    scores[rows - 2, column] = np.nan
    with raises_naming("scores", row=rows - 2):
        ff.Confusion(truth, scores=scores)
    kept = ff.Confusion(truth, scores=scores, missing="drop")
    assert (kept.rows, kept.dropped) == (rows - 1, 1)
    truth[rows - 2] = 255
    assert ff.Confusion(truth, scores=scores, ignore=255).rows == rows - 1


NULL_SCORES = {
    "list": [[0.1, 0.9], [None, 0.2]],
    "masked": np.ma.masked_equal([[1, 9], [-1, 2]], -1),
    "pandas": pd.DataFrame([[0.1, 0.9], [None, 0.2]], dtype="Float64"),
    "polars": pl.DataFrame({"a": [0.1, None], "b": [0.9, 0.2]}),
    "arrow": pa.table({"a": [0.1, None], "b": [0.9, 0.2]}),
}


@pytest.mark.parametrize("scores", NULL_SCORES.values(), ids=list(NULL_SCORES))
def test_a_null_score_is_missing_in_any_container(scores):
    with raises_naming("scores", row=1):
        ff.Confusion([1, 1], scores=scores)
    assert ff.Confusion([1, 1], scores=scores, missing="drop").tp.tolist() == [1]


@pytest.mark.parametrize(
    "scores",
    [
        np.array([["1", "2"]]),
        np.array([["1", "2"]], object),
        pd.DataFrame({"a": ["x"], "b": [0.5]}),
        np.array([[1j, 2]]),
        scipy.sparse.csr_array([[0.0, 1.0]]),
    ],
    ids=["text", "objects", "frame", "complex", "sparse"],
)
def test_scores_have_to_be_dense_numbers(scores):
    with raises_naming("scores", error=(ValueError, TypeError)):
        ff.Confusion([1], scores=scores)


@pytest.mark.parametrize("classes", [["z", "a\0", "a"], [2**64 - 1, -1, 0], [9, 2**53 + 1, 2.0]])
def test_classes_name_the_columns_of_scores(classes):
    assert ff.Confusion(classes, scores=np.eye(3), classes=classes).tp.tolist() == [1, 1, 1]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_of_scores_that_are_named_after_classes_go_by_name(frame):
    scores = frame({"b": [0.1, 0.9], "a": [0.9, 0.1]})
    assert ff.Confusion(["a", "b"], scores=scores, classes=["a", "b"]).score("accuracy") == 1
    assert ff.Confusion(["y", "x"], scores=scores, classes=["x", "y"]).score("accuracy") == 1
    with raises_naming("scores", "classes"):
        ff.Confusion(["a", "c"], scores=scores, classes=["a", "c"])


def test_numbered_columns_of_scores_are_classes_unless_they_just_count_up():
    named = pd.DataFrame(np.eye(3), columns=[1, 2, 3])
    assert ff.Confusion([1, 2, 3], scores=named).score("accuracy") == 1
    unnamed = pd.DataFrame(np.eye(3))
    assert ff.Confusion([2, 0, 1], scores=unnamed, classes=[2, 0, 1]).score("accuracy") == 1


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_numpy_matrix_is_read_as_an_array():
    for matrix in (np.matrix(np.eye(2)), np.ma.array(np.matrix(np.eye(2)))):
        assert ff.Confusion([0, 1], scores=matrix).tp.tolist() == [1, 1]
        assert ff.Confusion(matrix, matrix).tp.tolist() == [2, 2]


def test_masked_entries_are_missing():
    truth = np.ma.masked_equal([[0, 1], [9, 1]], 9)
    with raises_naming("y_true", row=2):
        ff.Confusion(truth, np.ones((2, 2), int))
    assert ff.Confusion(truth, np.ones((2, 2), int), missing="drop").dropped == 1


@pytest.mark.parametrize(
    ("batch", "words"),
    [
        ({"y_pred": np.zeros((3, 2))}, ["y_pred", "shape"]),
        ({"y_pred": np.zeros(6)}, ["y_pred", "shape"]),
        ({"y_pred": np.zeros((2, 3)), "sample_weight": np.ones(3)}, ["sample_weight"]),
        ({"y_pred": [[0, 0, 0], [0]]}, ["y_pred"]),
        ({"y_pred": [[0, [0], 0], [0, 0, 0]]}, ["y_pred"]),
        ({"y_pred": pd.DataFrame(np.zeros((2, 3)))}, ["multilabel"]),
        ({"scores": np.zeros((2, 4, 3))}, ["scores", "shape"]),
        ({"scores": np.zeros((2, 3, 1))}, ["scores", "two or more"]),
        ({"scores": np.zeros(6)}, ["Curve"]),
        ({"scores": np.zeros((2, 3, 4)), "class_axis": 3}, ["class_axis"]),
        ({"scores": np.zeros((2, 3, 4)), "y_pred": np.zeros((2, 3))}, ["either"]),
    ],
)
def test_a_batch_of_the_wrong_shape_is_refused(batch, words):
    with raises_naming(*words):
        ff.Confusion(np.zeros((2, 3), int), **batch)


TRUE_TAGS, PREDICTED_TAGS = [["a", "b", "a"], [], ["c"]], [["b"], ["c"], ["c", "a"]]
TAG_CONTAINERS = {
    "tuples": lambda rows: tuple(map(tuple, rows)),
    "arrays": lambda rows: [np.array(row, str) for row in rows],
    "pandas": pd.Series,
    "polars": pl.Series,
    "arrow": pa.array,
}


@pytest.mark.parametrize("container", TAG_CONTAINERS.values(), ids=list(TAG_CONTAINERS))
def test_tags_count_as_their_indicators_do(container):
    counted = ff.Confusion(container(TRUE_TAGS), container(PREDICTED_TAGS), multilabel=True)
    tables = ([[1, 1, 0], [0, 0, 0], [0, 0, 1]], [[0, 1, 0], [0, 0, 1], [1, 0, 1]])
    frames = (pd.DataFrame(table, columns=["a", "b", "c"]) for table in tables)
    assert counted == ff.Confusion(*frames, multilabel=True)


def test_a_rectangle_of_text_holds_tags():
    rows = [["a", "b"], ["b", "c"]]
    expected = ff.Confusion(rows, rows[::-1], multilabel=True)
    assert expected.tp.tolist() == [0, 2, 0]
    assert ff.Confusion(np.array(rows), np.array(rows[::-1]), multilabel=True) == expected


def test_nested_lists_are_indicators_only_where_they_cannot_be_tags():
    rows = [[1, 1, 0], [0, 0, 1]]
    assert ff.Confusion(rows, rows, multilabel=True).labels == [0, 1, 2]
    with raises_naming("indicators", "tags"):
        ff.Confusion([[0, 1]], [[1, 0]], multilabel=True)
    with raises_naming("y_true", row=1):
        ff.Confusion([rows[0], None], rows, multilabel=True, missing="drop")
    assert ff.Confusion([rows[0], [None] * 3], rows, multilabel=True, missing="drop").rows == 1
    with raises_naming("tags", "matrix"):
        ff.Confusion([{0}, {1}], np.eye(2), multilabel=True)


@pytest.mark.parametrize("row", [None, np.nan, pd.NA, ["a", None], ["a", pd.NA]], ids=repr)
def test_a_missing_row_of_tags_is_refused_or_dropped(row):
    predicted = [["a", "b"], ["b", "c"]]
    for place, truth in enumerate(([row, ["a", "b"]], [["a", "b"], row])):
        with raises_naming("y_true", row=place):
            ff.Confusion(truth, predicted, multilabel=True)
        assert ff.Confusion(truth, predicted, multilabel=True, missing="drop").dropped == 1


@pytest.mark.parametrize("row", ["ab", 3, [["a"], ["b"]], [np.ones(2), np.ones(2)]], ids=str)
def test_a_row_that_lists_no_tags_is_refused(row):
    with raises_naming("y_pred", row=0):
        ff.Confusion([[0, 1]], [row], multilabel=True)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_keys_come_in_any_table_and_any_order(frame):
    keys = {"country": ["DE", None, "DE"], "shop": [2, 2, 1]}
    state = ff.Confusion([0, 1, 1], [0, 1, 0], by=frame(keys))
    state.update([0, 1, 1], [0, 1, 0], by=frame(dict(reversed(keys.items()))))
    assert list(state.groups) == [("DE", 1), ("DE", 2), (None, 2)]
    assert state.table("accuracy")["accuracy"].tolist() == [0, 1, 1]


def test_a_million_classes():
    truth = np.random.default_rng(0).permutation(10**6) * 7
    predicted = np.where(truth % 4 == 0, truth + 7, truth)
    state = ff.Confusion(truth[::2], predicted[::2]) + ff.Confusion(truth[1::2], predicted[1::2])
    assert len(state.tp) == 10**6
    assert_close(state.score("f1_macro"), ff.f1_score(truth, predicted, average="macro"))
    assert state.top_confusions(1)["predicted"] == [7]
    with raises_naming("top_confusions", error=MemoryError):
        state.matrix()


def test_a_million_groups():
    key, is_right = np.tile(np.arange(10**6), 2), np.random.default_rng(0).random(2 * 10**6) < 0.7
    table = ff.Confusion(np.ones_like(is_right), is_right, by={"user": key}).table("accuracy")
    assert table["user"] == list(range(10**6))
    assert np.array_equal(table["accuracy"], is_right.reshape(2, -1).mean(axis=0))


DAYS = [date(2027, 1, 31), date(2027, 2, 1), None, date(2027, 1, 31)]


@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        np.array(DAYS, "datetime64[D]"),
        pd.Series(DAYS),
        pd.to_datetime(pd.Series(DAYS)),
        pl.Series(DAYS),
        pa.array(DAYS),
    ],
    ids=lambda days: type(days).__name__,
)
def test_dates_are_keys_as_text(days):
    table = ff.Confusion([0, 1, 1, 1], [0, 1, 1, 0], by={"day": days}).table("accuracy")
    assert table["day"] == ["2027-01-31", "2027-02-01", None]
    assert table["accuracy"].tolist() == [0.5, 1, 1]
