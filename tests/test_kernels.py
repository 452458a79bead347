"""Counting at each CPU level and thread count, at sizes on both sides of every limit."""

import fourfold as ff
import numpy as np
import pytest
import reference
from checks import assert_close, assert_identical, raises_naming, run_python
from containers import DTYPES, LAYOUTS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Around vectors of up to 64 rows and blocks of 256 to 4096.
SMALL_SIZES = [*range(1, 131), *(2**k + d for k in range(8, 14) for d in (-1, 0, 1)), 70_001]
CLASS_COUNTS = [1, 2, 3, *(2**k + d for k in (4, 6, 8, 10, 12) for d in (-1, 0, 1))]
THREADED = 2_100_003
LARGEST_MATRIX = 1025


def predictions(rows, classes, seed=0):
    rng = np.random.default_rng([rows, classes, seed])
    y_true, guesses = rng.integers(classes, size=(2, rows))
    return y_true, np.where(rng.random(rows) < 0.7, y_true, guesses)


def counted_by_numpy(y_true, y_pred, sample_weight=None):
    """What `counted_by_fourfold` should give, at sizes too large for the reference."""
    labels = np.union1d(np.unique(y_true), np.unique(y_pred))
    true, pred, k = np.searchsorted(labels, y_true), np.searchsorted(labels, y_pred), len(labels)
    weights = np.ones(len(true)) if sample_weight is None else sample_weight.astype(float)
    tp = np.bincount(true, weights * (true == pred), k)
    fn, fp = np.bincount(true, weights, k) - tp, np.bincount(pred, weights, k) - tp
    tables = np.stack([weights.sum() - tp - fp - fn, fp, fn, tp], axis=1)
    counts = {"right": tp.sum(), "tables": tables.reshape(k, 2, 2)}
    if k <= LARGEST_MATRIX:
        counts["matrix"] = np.bincount(true * k + pred, weights, k * k).reshape(k, k)
    if k <= 2:
        counts["recall"] = tp[-1] / (tp[-1] + fn[-1]) if tp[-1] else 0.0
    return counts


def counted_by_fourfold(y_true, y_pred, sample_weight=None):
    columns, options = (y_true, y_pred), {"sample_weight": sample_weight}
    tables = ff.multilabel_confusion_matrix(*columns, **options)
    counts = {"right": ff.accuracy_score(*columns, normalize=False, **options), "tables": tables}
    if len(tables) <= LARGEST_MATRIX:
        counts["matrix"] = ff.confusion_matrix(*columns, **options)
    if len(tables) <= 2:
        positive = max(y_true.max(), y_pred.max())
        counts["recall"] = ff.recall_score(*columns, pos_label=positive, **options)
    return counts


def assert_counts_equal(actual, expected, context):
    assert list(actual) == list(expected), context
    for key in expected:
        assert np.array_equal(actual[key], expected[key]), (key, context)


def assert_counts_right(*columns):
    context = len(columns[0])
    assert_counts_equal(counted_by_fourfold(*columns), counted_by_numpy(*columns), context)


@pytest.fixture
def assert_right_everywhere(on_every_machine):
    def check(*columns):
        expected = counted_by_numpy(*columns)
        for setting, actual in on_every_machine(lambda: counted_by_fourfold(*columns)).items():
            assert_counts_equal(actual, expected, setting)

    return check


def test_the_numpy_counts_match_the_reference():
    y_true, y_pred = predictions(300, 5)
    weights = np.arange(300) % 4
    counts = counted_by_numpy(y_true * 9 - 20, y_pred * 9 - 20, weights)
    columns, options = (y_true.tolist(), y_pred.tolist()), {"sample_weight": weights.tolist()}
    assert_close(counts["matrix"], reference.confusion_matrix(*columns, **options))
    assert_close(counts["tables"], reference.multilabel_confusion_matrix(*columns, **options))


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_length_and_alignment(dtype, cpu_level):
    for classes in (2,) if dtype == "bool" else (2, 7):
        y_true, y_pred = (y.astype(dtype) for y in predictions(max(SMALL_SIZES) + 64, classes))
        for rows in SMALL_SIZES:
            assert_counts_right(y_true[rows % 61 :][:rows], y_pred[rows % 7 :][:rows])


@pytest.mark.parametrize("dtype", ["int64", "float32", "float64"])
def test_every_length_with_weights(dtype, cpu_level):
    for classes in (2, 7):
        for rows in SMALL_SIZES:
            assert_counts_right(
                *predictions(rows, classes), (np.arange(rows) % 5 + 1).astype(dtype)
            )


@pytest.mark.parametrize("classes", CLASS_COUNTS)
def test_every_class_count(classes, cpu_level):
    y_true, y_pred = predictions(20_011, classes)
    narrowest = np.min_scalar_type(classes - 1)
    assert_counts_right(y_true, y_pred)
    assert_counts_right(y_true.astype(narrowest), y_pred.astype(narrowest))
    assert_counts_right(y_true - classes // 2, y_pred - classes // 2, np.arange(20_011) % 3 / 4)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "float32"])
@pytest.mark.parametrize("stray", [2, -1, 127])
def test_one_stray_label_at_any_position(dtype, stray, cpu_level):
    for row in [*range(0, 70, 3), 255, 256, 1023, 1024, 4095, 4096, 4999]:
        columns = [y.astype(dtype) for y in predictions(5000, 2)]
        columns[row % 2][row] = np.array(stray).astype(dtype)
        assert_counts_right(*columns)


@pytest.mark.parametrize("stray", [2**8, 2**16 + 1, 2**32, 2**32 + 1, -(2**63)])
def test_a_label_whose_low_bits_look_like_a_known_one(stray, cpu_level):
    for classes in (2, 10):
        y_true, y_pred = predictions(5000, classes)
        y_pred[4321] = stray
        assert_counts_right(y_true, y_pred)


SPREAD_OUT = {
    "int64": lambda y: (y - 3) * 10**15,
    "int32": lambda y: (y * 70_000_000).astype(np.int32),
    "float64": lambda y: (y - 3) * 1e9,
    "float32": lambda y: (y * 2**20).astype(np.float32),
    "bytes": lambda y: (y * 37).astype("S8"),
    "two characters": lambda y: y.astype("U2"),
}


@pytest.mark.parametrize("kind", SPREAD_OUT)
@pytest.mark.parametrize("classes", [3, 23, 24, 25])
def test_a_few_labels_that_no_window_holds(kind, classes, cpu_level):
    y_true, y_pred = predictions(20_011, classes)
    assert_counts_right(SPREAD_OUT[kind](y_true), SPREAD_OUT[kind](y_pred))
    y_true[-1], y_pred[15_000] = classes, classes + 1
    assert_counts_right(SPREAD_OUT[kind](y_true), SPREAD_OUT[kind](y_pred))


def test_batches_whose_text_has_the_same_bits_in_other_types():
    words = np.array([b"a", b"b", b"c"], "S8")[np.arange(9000) % 3]
    counts = ff.Confusion(words, words)
    counts.update(words.view("U2"), words[::-1])
    assert counts.matrix().tolist() == [[3000, 0, 3000], [0, 6000, 0], [3000, 0, 3000]]


@pytest.mark.parametrize("stray", [255, 256, -1, 2**63 - 1, True, 3.0, np.int8(3)])
def test_a_list_of_small_integers_with_one_other(stray):
    y_true, y_pred = predictions(5000, 3)
    listed = y_pred.tolist()
    listed[4321] = y_pred[4321] = stray
    assert_counts_equal(
        counted_by_fourfold(y_true.tolist(), listed), counted_by_numpy(y_true, y_pred), stray
    )


def late(y):
    y = y % 2
    y[[len(y) // 2, -2, -1]] = 40, -3, 10**12
    return y


ORDERS = {
    "sorted": np.sort,
    "descending": lambda y: np.sort(y)[::-1].copy(),
    "runs": lambda y: np.repeat(y[:5000], y[:5000] * 3 + 1)[: len(y)],
    "late": late,
    "sparse": lambda y: (y - 150) * 10**16,
    "constant": np.ones_like,
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("weighted", [False, True])
def test_labels_in_any_order(order, weighted, assert_right_everywhere):
    rows = 600_011
    weights = np.arange(rows) % 4 if weighted else None
    assert_right_everywhere(*map(ORDERS[order], predictions(rows, 300)), weights)


@pytest.mark.parametrize(
    ("rows", "classes", "dtype"),
    [
        (99_999, 10, "int64"),
        (2**17 + 1, 2, "int64"),
        (2**18, 17, "int32"),
        (2**19 - 1, 4097, "int16"),
        (2**20 + 1, 3, "float32"),
        (THREADED, 2, "bool"),
        (THREADED, 2, "int64"),
        (THREADED, 21, "uint8"),
        (THREADED, 1000, "int64"),
    ],
)
def test_sizes_around_the_thread_limits(rows, classes, dtype, assert_right_everywhere):
    assert_right_everywhere(*(y.astype(dtype) for y in predictions(rows, classes)))


@pytest.mark.parametrize("dtype", ["bool", "uint8"])
def test_long_runs_do_not_overflow_narrow_counters(dtype, assert_right_everywhere):
    y_true, y_pred = np.arange(THREADED) > 70_000, np.arange(THREADED) < 1_900_000
    assert_right_everywhere(y_true.astype(dtype), y_pred.astype(dtype))
    # Only with a third label are the counters narrow.
    y_true = np.concatenate([[2], y_true[1:]])
    assert_right_everywhere(y_true.astype(np.uint8), y_pred.astype(np.uint8))


@pytest.mark.parametrize("dtype", ["int8", "int64"])
def test_long_runs_of_each_of_a_few_labels(dtype, cpu_level):
    y_true = (np.arange(80_000) // 5000).astype(dtype)
    y_true[:3] = 1, 2, 3
    assert_counts_right(y_true, np.roll(y_true, 2100))


@pytest.mark.parametrize("layout", ["negative stride", "packed field", "byte-swapped"])
def test_odd_layouts_split_between_threads(layout, assert_right_everywhere):
    y_true, y_pred = predictions(600_011, 10)
    assert_right_everywhere(LAYOUTS[layout](y_true), y_pred.astype(np.int8))


@pytest.mark.parametrize("spacing", [1, 10**9])
def test_a_million_classes(spacing):
    y_true = np.random.default_rng(0).permutation(1_000_000) * spacing
    y_pred = np.concatenate([y_true[:250_000], np.roll(y_true[250_000:], 1)])
    assert_close(ff.f1_score(y_true, y_pred, average="macro"), 0.25)
    assert_close(ff.balanced_accuracy_score(y_true, y_pred), 0.25)
    assert_close(ff.matthews_corrcoef(y_true, y_pred), (250_000 - 1) / (1_000_000 - 1))
    assert_close(ff.cohen_kappa_score(y_true, y_pred), (250_000 - 1) / (1_000_000 - 1))


def test_more_rows_than_32_bits_can_count(monkeypatch):
    # One thread, so that a single counter has to hold them all.
    monkeypatch.setenv("FOURFOLD_NUM_THREADS", "1")
    rows = 2**32 + 5
    y_true, y_pred = np.broadcast_to(np.uint8(1), rows), np.broadcast_to(np.uint8(0), rows)
    assert ff.confusion_matrix(y_true, y_pred).tolist() == [[0, 0], [rows, 0]]


@pytest.mark.parametrize("count", ["1", "2"], ids=["in one table", "when threads merge"])
def test_more_rows_than_a_32_bit_cell_can_count(count, monkeypatch):
    # Two plain labels are counted in 64 bits. With classes, they go to the table of narrow cells.
    monkeypatch.setenv("FOURFOLD_NUM_THREADS", count)
    rows = 2**32 + 5
    y_true, y_pred = np.broadcast_to(np.uint8(1), rows), np.broadcast_to(np.uint8(0), rows)
    assert ff.Confusion(y_true, y_pred, classes=[0, 1]).matrix().tolist() == [[0, 0], [rows, 0]]


@pytest.mark.parametrize(
    ("rows", "classes"), [(1001, 3), (THREADED, 2), (700_001, 10), (700_001, 3000)]
)
def test_float_weights_give_the_same_bits_everywhere(rows, classes, on_every_machine):
    columns = *predictions(rows, classes), np.random.default_rng(0).lognormal(0, 2, rows)
    results = on_every_machine(lambda: counted_by_fourfold(*columns))
    assert_identical(results)
    assert_close(results.popitem()[1], counted_by_numpy(*columns), rtol=1e-8)


def test_integer_weights_are_summed_exactly():
    matrix = ff.confusion_matrix([0, 0, 1], [0, 0, 1], sample_weight=[2**62, 1, 2**53 + 1])
    assert matrix.tolist() == [[2**62 + 1, 0], [0, 2**53 + 1]]


@pytest.mark.parametrize("function", [ff.confusion_matrix, ff.f1_score, ff.accuracy_score])
@pytest.mark.parametrize(
    "weights",
    [
        np.full(5, 2**62),
        np.full(2, 2**64 - 1, np.uint64),
        np.broadcast_to(2**63 // THREADED + 1, THREADED),
    ],
    ids=["few rows", "uint64", "only when threads merge"],
)
def test_overflowing_integer_weights_raise(function, weights, threads):
    y = np.ones(len(weights), np.int8)
    with pytest.raises(OverflowError):
        function(y, y, sample_weight=weights)


@pytest.mark.parametrize("argument", ["y_true", "y_pred", "sample_weight"])
def test_the_first_bad_row_is_named_whichever_thread_meets_it(argument, cpu_level, threads):
    good = np.ones(THREADED, np.float32)
    bad = good.copy()
    bad[[1_000_003, 1_050_100, THREADED - 1]] = np.nan
    with raises_naming(argument, row=1_000_003):
        ff.confusion_matrix(**{"y_true": good, "y_pred": good, argument: bad})


THREADED_PROGRAM = f"""
    import os
    os.environ["FOURFOLD_NUM_THREADS"] = "3"
    import numpy as np
    import fourfold as ff

    y = np.arange({THREADED}) % 4

    def right(shift):
        return ff.accuracy_score(y, (y + shift) % 4)
"""


def test_calls_work_in_a_child_forked_after_threaded_calls():
    program = """
    import multiprocessing

    right(0)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(pool.map_async(right, range(2)).get(timeout=60), right(0))
    """
    assert run_python(THREADED_PROGRAM + program) == "[1.0, 0.0] 1.0"


def test_calls_work_from_many_threads_at_once():
    program = """
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(8) as pool:
        print(list(pool.map(right, range(24))) == [1, 0, 0, 0] * 6)
    """
    assert run_python(THREADED_PROGRAM + program) == "True"
