"""Multilabel indicators: dense, sparse and in dataframes."""

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
import reference_scores
from checks import assert_close, assert_identical, assert_matches_reference, call, raises_naming
from containers import DTYPES, LAYOUTS
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from strategies import multilabel_call

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def by_column(matrix):
    return {f"tag {j}": column for j, column in enumerate(matrix.T)}


FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
FORMS = (
    {"lists": np.ndarray.tolist, "plus or minus one": lambda m: 2 * m - 1}
    | LAYOUTS
    | {dtype: lambda m, dtype=dtype: m.astype(dtype) for dtype in [*DTYPES, "object"]}
    | {name: lambda m, frame=frame: frame(by_column(m)) for name, frame in FRAMES.items()}
    | {"pandas nullable": lambda m: pd.DataFrame(by_column(m)).astype("boolean")}
    | {f: getattr(sparse, f"{f}_array") for f in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")}
    | {"csr_matrix": sparse.csr_matrix, "sparse bool": lambda m: sparse.csr_array(m > 0)}
)


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=settings().max_examples // 5)
@given(data=st.data(), other=st.sampled_from(list(FORMS)), swap=st.booleans())
def test_any_two_forms(form, data, other, swap):
    name = data.draw(st.sampled_from(["multilabel_confusion_matrix", "f1_score", "hamming_loss"]))
    plain, options = data.draw(multilabel_call(name))
    forms = (other, form) if swap else (form, other)
    columns = [FORMS[f](np.array(y)) for f, y in zip(forms, plain, strict=True)]
    assert_close(call(name, *columns, **options), getattr(reference, name)(*plain, **options))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["roc_auc_score", "average_precision_score"])
def test_any_form_against_scores(form, name):
    y_true, y_score = [[1, 0], [0, 1], [1, 1], [0, 0]], [[5, 2], [3, 2], [1, 9], [1, 4]]
    expected = getattr(reference_scores, name)(y_true, y_score, average=None)
    assert_close(call(name, FORMS[form](np.array(y_true)), y_score, average=None), expected)


def tables_by_numpy(y_true, y_pred, axis):
    cells = [((y_true == t) & (y_pred == p)).sum(axis) for t in (0, 1) for p in (0, 1)]
    return np.stack(cells, axis=1).reshape(-1, 2, 2)


@pytest.mark.parametrize(
    "shape", [(300, 2), (257, 63), (256, 64), (255, 65), (70_001, 3), (3, 70_001), (20_011, 101)]
)
@pytest.mark.parametrize("form", ["bool", "int64", "fortran", "csr"])
def test_shapes_around_the_limits(shape, form, on_every_machine):
    # Nearly all ones, so that a counter of 8 or 16 bits would overflow.
    plain = (np.random.default_rng(0).random((2, *shape)) < 0.98).astype(np.int8)
    columns = [FORMS[form](y) for y in plain]
    expected = [tables_by_numpy(*plain, axis) for axis in (0, 1)]

    def is_right():
        tables = [ff.multilabel_confusion_matrix(*columns, samplewise=s) for s in (False, True)]
        return all(map(np.array_equal, tables, expected, strict=True))

    assert [setting for setting, right in on_every_machine(is_right).items() if not right] == []


@pytest.mark.parametrize("width", [2, 3, 7, 15, 16, 17, 31, 32, 33, 64, 65, 129, 300])
@pytest.mark.parametrize("share", [0.02, 0.5])
def test_every_way_of_reading_a_block_gives_the_same_counts(width, share, cpu_level):
    rng = np.random.default_rng(width)
    y_true, y_pred = plain = (rng.random((2, 4100, width)) < share).astype(np.int8)
    tp, fp, fn = (tables_by_numpy(*plain, 1)[:, *cell] for cell in [(1, 1), (0, 1), (1, 0)])
    row_f1 = 2 * tp / np.maximum(2 * tp + fp + fn, 1)
    pairs = [(form, form) for form in ("int8", "fortran", "csr", "csc", "polars")]
    for forms in [*pairs, ("csr", "int8"), ("fortran", "csr"), ("pandas", "int8")]:
        columns = FORMS[forms[0]](y_true), FORMS[forms[1]](y_pred)
        for weights in (None, np.arange(4100) % 3, np.arange(4100) % 5 / 4):
            each = np.ones(4100) if weights is None else weights
            cells = [each @ ((y_true == t) & (y_pred == p)) for t in (0, 1) for p in (0, 1)]
            tables = ff.multilabel_confusion_matrix(*columns, sample_weight=weights)
            assert np.array_equal(tables.reshape(-1, 4).T, cells), forms
            f1 = ff.f1_score(*columns, average="samples", sample_weight=weights, zero_division=0)
            assert_close(f1, np.average(row_f1, weights=each))


def test_sparse_rows_of_very_different_lengths(cpu_level):
    rng = np.random.default_rng(0)
    shares = rng.choice([0, 0, 0.002, 0.02, 1], (2, 700, 1))
    plain = (rng.random((2, 700, 500)) < shares).astype(np.int8)
    y_true, y_pred = map(sparse.csr_array, plain)
    own = slice(*y_pred.indptr[np.flatnonzero(shares[1] == 1)[3] + np.array([0, 1])])
    y_pred.indices[own] = y_pred.indices[own][::-1].copy()
    for axis in (0, 1):
        tables = ff.multilabel_confusion_matrix(y_true, y_pred, samplewise=bool(axis))
        assert np.array_equal(tables, tables_by_numpy(*plain, axis))


def test_a_frame_whose_columns_differ_in_type_and_chunks(cpu_level):
    plain = (np.random.default_rng(0).random((2, 9001, 3)) < 0.4).astype(np.int8)
    columns = zip(plain[0].T, [bool, np.float32, np.int64], [1, 700, 5000], strict=True)
    chunked = [pa.chunked_array(np.split(c.astype(dtype), [at])) for c, dtype, at in columns]
    tables = ff.multilabel_confusion_matrix(pa.table(chunked, list("abc")), plain[1].copy("F"))
    assert np.array_equal(tables, tables_by_numpy(*plain, 0))


def test_rows_that_have_no_tag_at_all():
    counts = ff.Confusion([[], []], [[], []], multilabel=True)
    assert (counts.rows, counts.labels, counts.score("accuracy")) == (2, [], 1)


@pytest.mark.parametrize("average", ["macro", "samples"])
def test_float_weights_give_the_same_bits_everywhere(average, on_every_machine):
    rng = np.random.default_rng(0)
    columns = rng.random((2, 100_003, 20)) < 0.3
    options = {"average": average, "sample_weight": rng.lognormal(0, 2, 100_003)}
    assert_identical(on_every_machine(lambda: ff.f1_score(*columns, **options)))


def test_a_row_of_weight_zero_stays_out_of_the_samples_average():
    columns = [[1, 0], [1, 1], [0, 1]], [[1, 1], [1, 1], [1, 0]]
    assert_matches_reference("f1_score", *columns, average="samples", sample_weight=[1, 0, 3])


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_wide_sparse_input_is_not_made_dense(form):
    # Dense, these would take 160 GB each.
    y_true = sparse.eye_array(400_000, dtype=np.int8, format=form)
    y_pred = (y_true + sparse.eye_array(400_000, k=1, dtype=np.int8)).asformat(form)
    assert ff.recall_score(y_true, y_pred, average="samples") == 1
    assert_close(ff.precision_score(y_true, y_pred, average="micro"), 400_000 / 799_999)


@pytest.mark.parametrize("index_dtype", [np.int32, np.int64])
def test_stored_zeros_and_unsorted_indices_are_read_but_not_tidied(index_dtype):
    untidy = sparse.csr_array(([1, 0, 1, 0, 1], [2, 1, 0, 2, 1], [0, 3, 5]), shape=(2, 3))
    untidy.indices = untidy.indices.astype(index_dtype)
    untidy.indptr = untidy.indptr.astype(index_dtype)
    assert ff.accuracy_score(sparse.csr_array([[1, 0, 1], [0, 1, 0]]), untidy) == 1
    assert (untidy.data.tolist(), untidy.indices.tolist()) == ([1, 0, 1, 0, 1], [2, 1, 0, 2, 1])


def test_repeated_sparse_entries_are_one_cell():
    repeated = sparse.csr_array(([True, True, True], [0, 0, 1], [0, 2, 3]), shape=(2, 2))
    tables = ff.multilabel_confusion_matrix(sparse.csr_array(np.eye(2)), repeated)
    assert tables.tolist() == [[[1, 0], [0, 1]]] * 2


@pytest.mark.parametrize("true_frame", FRAMES)
@pytest.mark.parametrize("pred_frame", FRAMES)
def test_frames_are_matched_by_column_name_in_y_true_s_order(true_frame, pred_frame):
    y_true = FRAMES[true_frame]({"wet": [1, 1, 0], "cold": [1, 1, 1], "dark": [0, 0, 1]})
    y_pred = FRAMES[pred_frame]({"cold": [1, 0, 0], "dark": [0, 0, 1], "wet": [1, 0, 0]})
    assert_close(ff.recall_score(y_true, y_pred, average=None), [1 / 2, 1 / 3, 1])


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_column_names_that_partly_overlap_are_refused(frame):
    with raises_naming("y_pred"):
        ff.hamming_loss(frame({"wet": [1], "cold": [0]}), frame({"wet": [1], "dark": [0]}))


def test_frames_with_no_name_in_common_are_matched_by_position():
    y_true, y_pred = pd.DataFrame({"wet": [1], "cold": [0]}), pd.DataFrame({"a": [1], "b": [0]})
    assert ff.hamming_loss(y_true, y_pred) == 0


@pytest.mark.parametrize("form", ["contiguous", "fortran", "csr", "pandas"])
@pytest.mark.parametrize("bad", [2, 0.5, np.nan])
def test_a_value_that_is_no_indicator_is_named(form, bad):
    good = np.ones((1500, 3))
    spoiled = good.copy()
    spoiled[1042, 1] = bad
    with raises_naming("y_pred", row=1042):
        ff.f1_score(FORMS[form](good), FORMS[form](spoiled), average="macro")


def test_zero_and_minus_one_in_one_matrix_are_refused():
    with raises_naming("y_true"):
        ff.hamming_loss([[1, 0], [-1, 1]], [[1, 0], [0, 1]])


@pytest.mark.parametrize("form", ["int8", "csr"])
def test_the_first_minus_one_is_named_whichever_thread_meets_it(form, threads):
    y_true = np.zeros((400_000, 32), np.int8)
    y_true[[195_000, 399_999], 0] = -1
    y_true, y_pred = FORMS[form](y_true), np.zeros_like(y_true)
    for _ in range(20):
        with raises_naming("y_true", row=195_000):
            ff.hamming_loss(y_true, y_pred)


@pytest.mark.parametrize("y_pred", [np.ones((3, 2)), np.ones((2, 3)), np.ones(3)])
def test_shapes_must_agree(y_pred):
    with raises_naming("y_true", "y_pred"):
        ff.f1_score(np.eye(3), y_pred, average="macro")


@pytest.mark.parametrize("labels", [[3], [-1], ["wet"]])
def test_labels_must_be_columns(labels):
    with raises_naming("labels"):
        ff.f1_score(np.eye(3), np.eye(3), labels=labels, average="macro")


@pytest.mark.parametrize(
    "name",
    [
        "confusion_matrix",
        "balanced_accuracy_score",
        "matthews_corrcoef",
        "cohen_kappa_score",
        "class_likelihood_ratios",
        "f1_score",  # its default average is "binary"
    ],
)
def test_functions_of_one_label_a_row_refuse_indicators(name):
    with pytest.raises(ValueError):
        call(name, np.eye(2), np.eye(2))
