"""numpy input: every dtype, memory layout and label value."""

import fourfold as ff
import numpy as np
import pytest
import reference
import reference_scores
from checks import (
    LABEL_FUNCTIONS,
    SCORE_FUNCTIONS,
    assert_close,
    assert_matches_reference,
    call,
    raises_naming,
)
from containers import DTYPES, FLOAT_DTYPES, INTEGER_DTYPES, LAYOUTS, read_only
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = 203


def random_columns(classes, count=2):
    return np.random.default_rng(classes).integers(classes, size=(count, ROWS))


def assert_counts_match(y_true, y_pred, sample_weight=None):
    """Pairs, per-class totals and matches may each take their own route through the core."""
    plain = [np.ravel(y).tolist() for y in (y_true, y_pred)]
    weights = None if sample_weight is None else sample_weight.tolist()
    for name in ("confusion_matrix", "multilabel_confusion_matrix", "accuracy_score"):
        assert_close(
            call(name, y_true, y_pred, sample_weight=sample_weight),
            getattr(reference, name)(*plain, sample_weight=weights),
        )


@pytest.mark.parametrize("true_dtype", DTYPES)
@pytest.mark.parametrize("classes", [2, 5])
def test_every_pair_of_dtypes(true_dtype, classes):
    y_true, y_pred = random_columns(classes)
    for pred_dtype in DTYPES:
        assert_counts_match(y_true.astype(true_dtype), y_pred.astype(pred_dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_of_weight(dtype):
    weights = np.random.default_rng(0).uniform(0, 127, ROWS).astype(dtype)
    assert_counts_match(*random_columns(3), weights)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "float16", "float64"])
def test_every_layout(layout, dtype):
    y_true, y_pred, weights = random_columns(3, count=3).astype(dtype)
    arrange = LAYOUTS[layout]
    assert_counts_match(arrange(y_true), y_pred)
    assert_counts_match(arrange(y_true), arrange(y_pred), arrange(weights))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_every_layout_of_scores(layout, dtype):
    rng = np.random.default_rng(0)
    y_true, y_score = np.arange(24) % 3, (rng.multinomial(64, [0.3, 0.3, 0.4], 24) / 64)
    arranged = LAYOUTS[layout](y_score.astype(dtype))
    for name, options in [
        ("roc_auc_score", {"multi_class": "ovr"}),
        ("top_k_accuracy_score", {"k": 2}),
        ("log_loss", {}),
        ("brier_score_loss", {}),
        ("hinge_loss", {}),
    ]:
        expected = getattr(reference_scores, name)(y_true.tolist(), y_score.tolist(), **options)
        assert_close(call(name, y_true, arranged, **options), expected)
    expected = reference_scores.roc_curve((y_true == 1).tolist(), y_score[:, 1].tolist())
    assert_close(ff.roc_curve(y_true == 1, LAYOUTS[layout](arranged[:, 1])), expected)


def test_zero_strides():
    y_true, y_pred = random_columns(3)
    constant = np.broadcast_to(2, ROWS)
    assert_counts_match(constant, y_pred)
    assert_counts_match(y_true, constant, np.broadcast_to(0.5, ROWS))
    assert ff.roc_auc_score(y_true == 1, constant) == 0.5


def test_matrices_of_one_column():
    y_true, y_pred = random_columns(3)
    assert_counts_match(y_true[:, None], y_pred)
    assert_counts_match(y_true[:, None], np.column_stack([y_true, y_pred])[:, 1:])


def test_any_nonzero_bool_byte_is_true(cpu_level):
    raw = np.array([0, 1, 2, 128, 255], np.uint8)[random_columns(5, count=3)]
    y_true, y_pred, weights = raw.view(bool)
    assert_counts_match(y_true, y_pred)
    assert_counts_match(y_true, (raw[1] > 0).astype(int), weights)
    assert ff.f1_score(y_true, y_pred) == ff.f1_score(*(raw[:2] > 0))
    assert ff.roc_auc_score(y_true, y_pred) == ff.roc_auc_score(*(raw[:2] > 0))
    assert ff.hamming_loss(raw.view(bool), raw > 0) == 0


@pytest.mark.parametrize("true_dtype", INTEGER_DTYPES)
@pytest.mark.parametrize("pred_dtype", INTEGER_DTYPES)
def test_the_extremes_of_two_dtypes_stay_apart(true_dtype, pred_dtype):
    def extremes(dtype):
        limits = np.iinfo(dtype)
        return np.array([limits.max, limits.min, -1 if limits.min else limits.max, 1], dtype)

    assert_counts_match(np.repeat(extremes(true_dtype), 4), np.tile(extremes(pred_dtype), 4))


EDGES = [-(2**63), -(2**53) - 1, -1, 0, 255, 256, 2**32, 2**53, 2**53 + 1, 10**18, 2**63, 2**64 - 1]
ANY_LABEL = st.sampled_from(EDGES) | st.integers(-(2**63), 2**64 - 1)


@given(data=st.data(), labels=st.lists(ANY_LABEL, min_size=1, max_size=5))
def test_any_integer_labels_in_lists(data, labels):
    label = st.sampled_from(labels)
    rows = data.draw(st.lists(st.tuples(label, label), min_size=1, max_size=12))
    y_true, y_pred = map(list, zip(*rows, strict=True))
    listed = data.draw(st.none() | st.permutations(sorted(set(labels))))
    assert_matches_reference("confusion_matrix", y_true, y_pred, labels=listed)
    assert_matches_reference("f1_score", y_true, y_pred, labels=listed, average=None)


def test_floats_are_compared_with_integers_exactly():
    y_true = np.array([2**53, 2**53 + 1, 2**63 - 1, 0])
    y_pred = np.array([2.0**53, 2.0**53, 2.0**63, -0.0])
    assert_counts_match(y_true, y_pred)
    assert ff.accuracy_score([2**53 + 1, 1.0], [2**53, 1]) == 0.5


def test_one_is_one_label_however_it_is_written():
    y_true, y_pred = [1, 1.0, True, np.uint8(1), np.float32(1), 0], [True] * 5 + [-0.0]
    assert ff.confusion_matrix(y_true, y_pred).tolist() == [[1, 0], [0, 5]]
    assert ff.recall_score([0, 1], [0, 1], pos_label=1.0) == 1
    assert ff.recall_score([0.0, 1.0], [0, 1], pos_label=True) == 1


@pytest.mark.parametrize("label", [2**64, -(2**63) - 1, 1e30])
def test_labels_beyond_64_bits_are_refused(label):
    with raises_naming("y_pred", error=(ValueError, OverflowError)):
        ff.accuracy_score([0, 1], [0, label])


@pytest.mark.parametrize("name", LABEL_FUNCTIONS + SCORE_FUNCTIONS)
def test_inputs_are_never_written(name):
    rng = np.random.default_rng(0)
    y_true, weights = rng.integers(2, size=ROWS), rng.random(ROWS)
    second = rng.random(ROWS) if name in SCORE_FUNCTIONS else rng.integers(2, size=ROWS)
    before = [read_only(array) for array in (y_true, second, weights)]
    assert_close(call(name, y_true, second), call(name, *before[:2]))
    assert_close(
        call(name, y_true, second, sample_weight=weights),
        call(name, *before[:2], sample_weight=before[2]),
    )
    assert all(map(np.array_equal, (y_true, second, weights), before, strict=True))
