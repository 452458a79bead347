"""The same values give the same answer in every container, slice and chunking."""

import array

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
import reference_scores
from checks import SCORE_FUNCTIONS, assert_close, call, raises_naming
from containers import CONTAINERS, LAYOUTS, VALUES, DLPackTensor, held, string_dtype
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import column, covering

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Categories and text are no way to hold weights or scores.
NUMBER_CONTAINERS = [n for n in CONTAINERS["integer"] if "categor" not in n and "dict" not in n]


def held_numbers(values):
    return st.sampled_from(NUMBER_CONTAINERS).flatmap(lambda name: held(values, "integer", name))


@pytest.mark.parametrize(
    ("kind", "name"), [(k, name) for k in CONTAINERS for name in CONTAINERS[k]]
)
@settings(max_examples=settings().max_examples // 5)
@given(data=st.data(), rows=st.integers(1, 20), swap=st.booleans())
def test_labels_and_weights_in_any_two_containers(kind, name, data, rows, swap):
    labels = column(st.sampled_from(VALUES[kind][:-1]), rows)
    plain = [data.draw(labels), data.draw(labels)]
    names = [None, name] if swap else [name, None]
    columns = [data.draw(held(y, kind, n)) for y, n in zip(plain, names, strict=True)]
    assert_close(ff.confusion_matrix(*columns), reference.confusion_matrix(*plain))

    weights = data.draw(column(st.integers(1, 9), rows))
    assert_close(
        ff.f1_score(*columns, average=None, sample_weight=data.draw(held_numbers(weights))),
        reference.f1_score(*plain, average=None, sample_weight=weights),
    )


@pytest.mark.parametrize("kind", CONTAINERS)
@given(data=st.data(), rows=st.integers(2, 20))
def test_labels_scores_and_weights_in_any_containers(kind, data, rows):
    y_true = data.draw(covering(VALUES[kind][:2], rows))
    y_score, weights = (data.draw(column(st.integers(1, 9), rows)) for _ in range(2))
    area = ff.roc_auc_score(
        data.draw(held(y_true, kind)),
        data.draw(held_numbers(y_score)),
        sample_weight=data.draw(held_numbers(weights)),
    )
    assert_close(area, reference_scores.roc_auc_score(y_true, y_score, sample_weight=weights))


@pytest.mark.parametrize("name", SCORE_FUNCTIONS)
@pytest.mark.parametrize("hold", [pd.Series, pd.array, pl.Series, pa.array, tuple])
def test_every_score_function_takes_columns(name, hold):
    y_true, y_score, weights = [True, False, True, False], [0.75, 0.5, 0.25, 0.125], [1, 2, 3, 4]
    expected = call(name, y_true, y_score, sample_weight=weights)
    assert_close(call(name, hold(y_true), hold(y_score), sample_weight=hold(weights)), expected)
    assert_close(call(name, hold(y_true), np.array(y_score), sample_weight=weights), expected)


@pytest.mark.parametrize("hold", [pd.DataFrame, pl.DataFrame, pa.table])
def test_score_matrix_in_a_dataframe(hold):
    scores = {"a": [0.5, 0.25, 0.125], "b": [0.25, 0.5, 0.125], "c": [0.25, 0.25, 0.75]}
    y_true, rows = ["a", "c", "b"], np.column_stack(list(scores.values())).tolist()
    assert_close(ff.log_loss(y_true, hold(scores)), reference_scores.log_loss(y_true, rows))


@pytest.mark.parametrize(
    "y",
    [range(3), array.array("h", [0, 1, 2]), DLPackTensor(np.arange(3)), [[0], [1], [2]]],
    ids=["range", "array.array", "dlpack", "nested list"],
)
def test_other_sequences(y):
    assert ff.confusion_matrix(y, [0, 2, 2]).tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 1]]


@pytest.mark.parametrize("hold", [np.array, tuple, pd.Series, pd.Index, pl.Series, pa.array])
def test_the_labels_argument_in_any_container(hold):
    matrix = ff.confusion_matrix(["x", "y", "y"], ["y", "y", "y"], labels=hold(["y", "x"]))
    assert matrix.tolist() == [[2, 0], [1, 0]]


def test_a_pandas_index_does_not_realign_rows():
    y_true, y_pred = pd.Series([0, 1, 2], index=[2, 1, 0]), pd.Series([0, 1, 2])
    assert ff.accuracy_score(y_true, y_pred) == 1


def test_a_dictionary_may_repeat_a_value_or_hold_an_unused_null():
    y_true = pa.DictionaryArray.from_arrays([0, 1, 2, 0], ["p", "q", "p", None])
    assert ff.confusion_matrix(y_true, ["p", "q", "p", "q"]).tolist() == [[2, 1], [0, 1]]


def test_nulls_outside_a_slice_are_not_missing_values():
    y = pa.array([None] * 11 + [0, 1, 1] + [None])[11:14]
    assert ff.accuracy_score(y, [0, 1, 1]) == 1


@pytest.mark.parametrize("hold", [list, np.array, pd.Series, pl.Series, pa.array])
def test_text_is_compared_exactly_and_sorted_by_code_point(hold):
    long = "x" * 70
    labels = ["1", "1.0", "10", "2", "A", "None", "a", "a\0b", "a ", "e\u0301", "nan"]
    labels += [long + "a", long + "b", "é", "\uffee", "😀"]
    weights = list(range(len(labels)))
    y = hold(labels[::-1])
    matrix = ff.confusion_matrix(y, labels[::-1], sample_weight=weights[::-1])
    assert matrix.tolist() == np.diag(weights).tolist()


@pytest.mark.parametrize("name", ["list", "numpy contiguous", "pandas", "polars", "arrow"])
@pytest.mark.parametrize("classes", [20, 5000])
def test_long_text_columns(name, classes, on_every_machine):
    rng = np.random.default_rng(classes)
    codes = np.sort(rng.integers(classes, size=150_000)), rng.integers(classes, size=150_000)
    names = np.array([f"class {k:04}" for k in range(classes)])
    columns = [CONTAINERS["text"][name](names[c].tolist()) for c in codes]
    expected = ff.multilabel_confusion_matrix(*codes)
    for setting, got in on_every_machine(lambda: ff.multilabel_confusion_matrix(*columns)).items():
        assert np.array_equal(got, expected), setting


def test_long_columns_chunked_differently(threads):
    rng = np.random.default_rng(0)
    y_true, y_pred, weights = rng.integers(5, size=(3, 700_001))

    def chunked(values, chunks):
        return pa.chunked_array(np.split(values, np.sort(rng.integers(len(values), size=chunks))))

    matrix = ff.confusion_matrix(
        chunked(y_true, 3), chunked(y_pred, 200), sample_weight=chunked(weights, 17)
    )
    assert np.array_equal(matrix.ravel(), np.bincount(y_true * 5 + y_pred, weights))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fixed_width_text_of_two_widths(layout):
    y_true, y_pred = np.array(["ab", "a", "ab"], "U2"), np.array(["ab", "a", "abc"], "U9")
    assert ff.accuracy_score(LAYOUTS[layout](y_true), y_pred, normalize=False) == 2


@pytest.mark.parametrize("hold", [list, np.array, pa.array])
def test_bytes_that_are_not_utf8_are_refused(hold):
    with raises_naming("y_pred"):
        ff.accuracy_score([b"a", b"b"], hold([b"a", b"\xff\xfe"]))


ROW = 1042


def with_gap(value, gap):
    return [value] * ROW + [gap] + [value] * 500 + [gap]


MISSING_NUMBERS = {
    "None": with_gap(1, None),
    "NaN": with_gap(1, np.nan),
    "pd.NA": with_gap(1, pd.NA),
    "float16": np.array(with_gap(1, np.nan), np.float16),
    "float64": np.array(with_gap(1, np.nan)),
    "object": np.array(with_gap(1, None)),
    "masked": np.ma.masked_equal(with_gap(1, 0), 0),
    "pandas Int64": pd.Series(with_gap(1, None), dtype="Int64"),
    "pandas boolean": pd.Series(with_gap(True, None), dtype="boolean"),
    "pandas arrow": pd.Series(with_gap(1, None), dtype="int8[pyarrow]"),
    "polars null": pl.Series(with_gap(1, None)),
    "polars NaN": pl.Series(with_gap(1.0, np.nan)),
    "arrow bool": pa.array(with_gap(True, None)),
    "arrow sliced": pa.array([None] * 3 + with_gap(1, None))[3:],
    "arrow chunked": pa.chunked_array([with_gap(1, None)[:1000], with_gap(1, None)[1000:]]),
}
MISSING_TEXT = {
    "None": with_gap("a", None),
    "NaN": with_gap("a", np.nan),
    "pd.NA": with_gap("a", pd.NA),
    "object": np.array(with_gap("a", np.nan), object),
    "StringDType": np.array(with_gap("a", None), string_dtype(na_object=None)),
    "masked": np.ma.array(with_gap("a", "a"), mask=with_gap(False, True)),
    "pandas": pd.Series(with_gap("a", None)),
    "pandas python": pd.Series(with_gap("a", None), dtype="string[python]"),
    "pandas category": pd.Series(with_gap("a", None), dtype="category"),
    "polars": pl.Series(with_gap("a", None)),
    "polars categorical": pl.Series(with_gap("a", None), dtype=pl.Categorical),
    "arrow": pa.array(with_gap("a", None)),
    "null in a dictionary": pa.DictionaryArray.from_arrays(with_gap(0, 1), ["a", None]),
}


@pytest.mark.parametrize("name", MISSING_NUMBERS)
@pytest.mark.parametrize("argument", ["y_true", "y_pred", "sample_weight"])
def test_the_first_missing_number_is_named(name, argument):
    arguments = dict.fromkeys(["y_true", "y_pred"], with_gap(1, 0))
    with raises_naming(argument, row=ROW):
        ff.accuracy_score(**arguments | {argument: MISSING_NUMBERS[name]})


@pytest.mark.parametrize("name", MISSING_NUMBERS)
def test_the_first_missing_score_is_named(name):
    with raises_naming("y_score", row=ROW):
        ff.roc_auc_score(with_gap(1, 0), MISSING_NUMBERS[name])


@pytest.mark.parametrize("name", MISSING_TEXT)
@pytest.mark.parametrize("argument", ["y_true", "y_pred"])
def test_the_first_missing_text_is_named(name, argument):
    arguments = dict.fromkeys(["y_true", "y_pred"], with_gap("a", "b"))
    with raises_naming(argument, row=ROW):
        ff.confusion_matrix(**arguments | {argument: MISSING_TEXT[name]})
