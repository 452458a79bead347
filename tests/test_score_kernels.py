"""Ordering and summing scores: every distribution, length and dtype, at each CPU level."""

import fourfold as ff
import numpy as np
import pytest
import reference_scores
import sklearn.metrics
from checks import assert_close, assert_identical, call, raises_naming
from containers import INTEGER_DTYPES

THREADED = 600_011


def crowded(rng, rows):
    return 1 / (1 + np.exp(-rng.normal(0, 14, rows)))


def one_outlier(rng, rows):
    scores = rng.random(rows)
    scores[rows // 3] = 3e38
    return scores


DISTRIBUTIONS = {
    "smooth": lambda rng, rows: rng.normal(size=rows),
    "sorted": lambda rng, rows: np.sort(rng.random(rows)),
    "reversed": lambda rng, rows: -np.sort(-rng.random(rows)),
    "constant": lambda rng, rows: np.full(rows, 0.5),
    "two-valued": lambda rng, rows: rng.choice([0.25, 0.75], rows),
    "three decimals": lambda rng, rows: rng.random(rows).round(3),
    "mostly one value": lambda rng, rows: rng.random(rows) * (rng.random(rows) < 0.05),
    "crowded at 0 and 1": crowded,
    "heavy-tailed": lambda rng, rows: rng.standard_cauchy(rows) ** 3,
    "one outlier": one_outlier,
    "signed zeros": lambda rng, rows: rng.choice([-1.0, -0.0, 0.0, 1.0], rows),
}


def scores_of(distribution, rows, dtype):
    rng, limits = np.random.default_rng(rows), np.finfo(dtype)
    if distribution == "denormal":
        return rng.integers(-5000, 5000, rows).astype(dtype) * limits.smallest_subnormal
    if distribution == "last bits":
        return 1 + rng.integers(100_000, size=rows).astype(dtype) * limits.eps
    return DISTRIBUTIONS[distribution](rng, rows).astype(dtype)


def labels_for(y_score):
    rng = np.random.default_rng(1)
    return rng.random(len(y_score)) < np.where(y_score > np.median(y_score), 0.6, 0.2)


def ordered(library, y_true, y_score, sample_weight=None):
    return tuple(
        getattr(library, name)(y_true, y_score, sample_weight=sample_weight)
        for name in ("roc_auc_score", "average_precision_score", "confusion_matrix_at_thresholds")
    )


def by_sklearn(y_true, y_score, sample_weight=None):
    """It counts in the scores' own type, which loses digits below float64."""
    return ordered(sklearn.metrics, y_true, y_score.astype(np.float64), sample_weight)


def assert_same_order(actual, expected):
    assert_close(actual[:2], expected[:2])
    # Exact, since no tolerance would tell denormal thresholds apart.
    for a, e in zip(actual[2], expected[2], strict=True):
        np.testing.assert_array_equal(a, e)


@pytest.fixture(
    scope="module",
    params=[
        (distribution, dtype, weighted)
        for distribution in [*DISTRIBUTIONS, "denormal", "last bits"]
        for dtype, weighted in [("float32", False), ("float64", False), ("float64", True)]
    ]
    + [("smooth", "float16", False), ("crowded at 0 and 1", "float32", True)],
    ids=lambda case: "-".join([*case[:2], "weighted" if case[2] else "unweighted"]),
)
def large_case(request):
    distribution, dtype, weighted = request.param
    rows = THREADED // 2 if weighted else THREADED
    y_score = scores_of(distribution, rows, dtype)
    columns = labels_for(y_score), y_score, np.arange(rows) % 5 / 4 if weighted else None
    return columns, by_sklearn(*columns)


def test_large_inputs_of_each_distribution_match_sklearn(large_case, cpu_level, monkeypatch):
    monkeypatch.setenv("FOURFOLD_NUM_THREADS", "3")
    columns, expected = large_case
    before = columns[1].copy()
    assert_same_order(ordered(ff, *columns), expected)
    assert columns[1].tobytes() == before.tobytes()


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("decimals", [2, 9], ids=["ties", "distinct"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_scores_that_are_in_order_or_all_but_one(step, decimals, dtype, cpu_level):
    in_order = np.sort(scores_of("smooth", 20_011, dtype).round(decimals))[::step]
    for stray in (None, 0, 4097, -1):
        y_score = in_order.copy()
        if stray is not None:
            y_score[stray] = 0.1
        for weights in (None, np.arange(20_011) % 5 / 4):
            columns = labels_for(y_score), y_score, weights
            assert_same_order(ordered(ff, *columns), by_sklearn(*columns))


@pytest.mark.parametrize("name", ["roc_curve", "precision_recall_curve", "det_curve"])
@pytest.mark.parametrize("drop", [False, True])
def test_long_curves_match_sklearn(name, drop, on_every_machine):
    y_score = scores_of("smooth", THREADED // 2, "float32").round(5)
    columns = labels_for(y_score), y_score
    results = on_every_machine(lambda: call(name, *columns, drop_intermediate=drop))
    assert_identical(results)
    expected = getattr(sklearn.metrics, name)(
        columns[0], y_score.astype(np.float64), drop_intermediate=drop
    )
    assert_close(results.popitem()[1], expected)


def test_a_weight_that_is_lost_to_rounding_still_gives_a_detection_curve():
    fpr, fnr, _ = ff.det_curve([1, 1, 0], [3, 2, 1], sample_weight=[1, 1e-20, 1])
    assert (fpr.tolist(), fnr.tolist()) == ([0], [0])


def test_the_best_of_many_thresholds(on_every_machine):
    y_score = scores_of("smooth", THREADED, "float64")
    y_true = labels_for(y_score)
    _, fps, fns, tps, thresholds = sklearn.metrics.confusion_matrix_at_thresholds(y_true, y_score)
    curve, recall = ff.Curve(y_true, y_score), tps / tps[-1]
    costs = np.where(recall >= 0.9, fps + fns, np.inf)
    places = (2 * tps / (2 * tps + fps + fns)).argmax(), recall.argmax(), costs.argmin()

    def choose():
        cheapest = curve.best("cost", fp_cost=1, fn_cost=1, min_recall=0.9)
        return curve.best("f1").threshold, curve.best("recall").threshold, cheapest.threshold

    assert set(on_every_machine(choose).values()) == {tuple(thresholds[[*places]])}


@pytest.mark.parametrize("dtypes", [("f4", "f4"), ("f4", "f8"), ("f8", "i2"), ("i8", "f4")])
def test_the_area_under_any_number_of_points(dtypes, cpu_level):
    rng = np.random.default_rng(0)
    for points in [*range(2, 70), 2048, 2049, 2050, 300_001]:
        x, y = rng.integers(3, size=points).cumsum(), rng.integers(-9, 99, points)
        expected = (np.diff(x) * (y[1:] + y[:-1])).sum() / 2
        x, y = x.astype(dtypes[0]), y.astype(dtypes[1])
        assert ff.auc(x, y) == ff.auc(x[::-1], y[::-1]) == expected, points


@pytest.mark.parametrize("row", [2, 16, 17, 2048, 2049, 299_999])
def test_the_row_at_which_x_turns_is_named(row, cpu_level):
    x = np.arange(300_000.0)
    x[row] -= 1.5
    with raises_naming("x", row=row):
        ff.auc(x, x)


@pytest.mark.parametrize("last", [[1, 0], [True, 0.0], (0.5, 0.5), np.array([0.5, 0.5])])
def test_rows_of_scores_in_lists_may_mix_types(last):
    rows = [[0.25, 0.75], [0, 1], last]
    assert ff.hinge_loss([0, 1, 1], [row[0] for row in rows]) == ff.hinge_loss(
        [0, 1, 1], np.array(rows, float)[:, 0]
    )
    assert ff.log_loss([0, 1, 0], rows) == ff.log_loss([0, 1, 0], np.array(rows, float))


def auc_by_pairs(y_true, y_score):
    positive, negative = y_score[y_true, None], y_score[~y_true]
    halves_won = (positive > negative).sum() + (positive >= negative).sum()
    return float(halves_won / (2 * positive.size * negative.size))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("decimals", [1, 9], ids=["ties", "distinct"])
def test_every_small_length(dtype, decimals, cpu_level):
    rng = np.random.default_rng(0)
    for rows in [*range(1, 601), 1023, 1025, 4097]:
        y_score = rng.normal(size=rows).round(decimals).astype(dtype)
        y_true = rng.random(rows) < rng.choice([0.05, 0.5, 0.95])
        _, fps, _, tps, thresholds = ff.confusion_matrix_at_thresholds(y_true, y_score)
        assert np.array_equal(thresholds, np.unique(y_score)[::-1]), rows
        for counts, of_class in [(tps, y_score[y_true]), (fps, y_score[~y_true])]:
            below = np.searchsorted(np.sort(of_class), thresholds)
            assert np.array_equal(counts, len(of_class) - below), rows
        if 0 < y_true.sum() < rows:
            expected = pytest.approx(auc_by_pairs(y_true, y_score), abs=1e-14)
            assert ff.roc_auc_score(y_true, y_score) == expected, rows


@pytest.mark.parametrize("dtype", [*INTEGER_DTYPES, "float16", "float32", "float64"])
def test_neighbours_at_the_ends_of_a_dtype_are_not_merged(dtype, cpu_level):
    if dtype in INTEGER_DTYPES:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = [low, low + 1, high // 2, high // 2 + 1, high - 1, high]
    else:
        high, tiny = np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal
        values = [-high, -tiny, 0, tiny, np.nextafter(high, tiny), high]
    y_true, y_score = [0, 1] * 3, np.array(values, dtype)
    for copies in (1, 50_000):
        columns = np.tile(y_true, copies), np.tile(y_score, copies)
        assert_close(ff.roc_auc_score(*columns), 2 / 3)
        assert len(ff.confusion_matrix_at_thresholds(*columns)[0]) == 6


def test_large_integer_scores_in_a_list_are_not_merged():
    assert ff.roc_auc_score([0, 1], [2**60, 2**60 + 1]) == 1
    assert ff.top_k_accuracy_score([0], [[2**60 + 1, 2**60, 0]], k=1, labels=[0, 1, 2]) == 1


def test_pair_counts_beyond_64_bits():
    columns, weights = ([0, 1, 0, 1], [1, 2, 2, 3]), [3 * 2**58, 2**58, 2**58, 2**58]
    expected = reference_scores.roc_auc_score(*columns, sample_weight=weights)
    assert_close(ff.roc_auc_score(*columns, sample_weight=weights), expected)


@pytest.mark.parametrize("distribution", ["smooth", "three decimals"])
@pytest.mark.parametrize("weighted", [False, True])
def test_areas_have_the_same_bits_everywhere(distribution, weighted, on_every_machine):
    y_score = scores_of(distribution, THREADED, "float32")
    columns = labels_for(y_score), y_score
    weights = np.random.default_rng(0).lognormal(0, 2, THREADED) if weighted else None
    areas = ff.roc_auc_score, ff.average_precision_score
    results = on_every_machine(lambda: [area(*columns, sample_weight=weights) for area in areas])
    assert_identical(results)


def class_scores(rows, classes, dtype):
    """Probabilities that sum to exactly one in any dtype, with ties."""
    rng = np.random.default_rng(classes)
    counts = rng.multinomial(1024 - classes, np.full(classes, 1 / classes), rows) + 1
    return rng.permutation(np.arange(rows) % classes), (counts / 1024).astype(dtype)


MATRIX_CALLS = [
    ("top_k_accuracy_score", {"k": 2}),
    ("log_loss", {}),
    ("brier_score_loss", {}),
    ("d2_log_loss_score", {}),
    ("d2_brier_score", {}),
    ("hinge_loss", {}),
]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *MATRIX_CALLS,
        ("roc_auc_score", {"multi_class": "ovr"}),
        ("roc_auc_score", {"multi_class": "ovo", "sample_weight": None}),
        ("average_precision_score", {"average": "micro"}),
    ],
)
def test_large_score_matrices_match_sklearn(name, options, on_every_machine):
    y_true, y_score = class_scores(100_003, 5, "float32")
    options = {"sample_weight": np.random.default_rng(0).random(len(y_true))} | options
    results = on_every_machine(lambda: call(name, y_true, y_score, **options))
    assert_identical(results)
    expected = getattr(sklearn.metrics, name)(y_true, y_score.astype(float), **options)
    assert_close(results.popitem()[1], expected, rtol=1e-10)


@pytest.mark.parametrize("classes", [3, 4, 7, 8, 9, 15, 16, 17, 33, 64, 65, 130])
def test_every_width_of_score_matrix(classes, cpu_level):
    y_true, y_score = class_scores(131, classes, "float64")
    for name, options in MATRIX_CALLS:
        expected = getattr(sklearn.metrics, name)(y_true, y_score, **options)
        for dtype in ("float32", "float64"):
            assert_close(call(name, y_true, y_score.astype(dtype), **options), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_score_matrix_is_checked_at_every_place(dtype, cpu_level):
    y_true, y_score = class_scores(30, 3, dtype)
    y_score[:, 1], y_score[:, 2] = 1 - y_score[:, 0], 0
    expected = ff.brier_score_loss(y_true, y_score)
    for place in range(90):
        spoiled = y_score.copy()
        spoiled[:, 2] = -0.0
        assert ff.brier_score_loss(y_true, spoiled) == expected
        for bad in (-np.finfo(dtype).smallest_subnormal, 1 + np.finfo(dtype).eps):
            spoiled.flat[place] = bad
            with raises_naming("y_proba", row=place // 3):
                ff.brier_score_loss(y_true, spoiled)
        for bad in (np.inf, -np.inf, np.nan, -np.nan):
            spoiled = np.full_like(y_score, np.finfo(dtype).min)
            spoiled.flat[place] = bad
            with raises_naming("y_score", row=place // 3):
                ff.top_k_accuracy_score(y_true, spoiled)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_the_first_bad_score_is_named_whichever_thread_meets_it(bad, cpu_level, threads):
    y_score = np.linspace(0, 1, THREADED, dtype=np.float32)
    y_score[[290_001, 300_100, THREADED - 1]] = bad
    with raises_naming("y_score", row=290_001):
        ff.roc_auc_score(np.arange(THREADED) % 2, y_score)


def test_the_first_bad_score_is_named_after_a_stretch_of_ties(threads):
    y_score = np.linspace(0, 1, THREADED, dtype=np.float32)
    y_score[:10_000] = y_score[THREADED // 2 :] = 0.5
    y_score[[290_001, 310_000]] = np.nan
    with raises_naming("y_score", row=290_001):
        ff.roc_auc_score(np.arange(THREADED) % 2, y_score)


def test_our_metrics_are_swept_over_many_thresholds():
    # A call for each of these thresholds would not finish.
    y_score = scores_of("smooth", THREADED, "float64")
    y_true = labels_for(y_score)
    _, fps, fns, tps, thresholds = ff.confusion_matrix_at_thresholds(y_true, y_score)
    expected = 2 * tps / (2 * tps + fps + fns), thresholds
    assert_close(ff.metric_at_thresholds(y_true, y_score, ff.f1_score), expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("average", ["binary", "macro"])
@pytest.mark.parametrize("beta", [0, 0.5, 2, np.inf])
def test_an_f_score_with_any_beta_is_swept_too(beta, average):
    y_score = scores_of("smooth", 100_003, "float64")
    y_true, params = labels_for(y_score), {"beta": beta, "average": average}
    values, thresholds = ff.metric_at_thresholds(
        y_true, y_score, ff.fbeta_score, metric_params=params
    )
    for at in (0, 77, 50_000, 100_001):
        expected = sklearn.metrics.fbeta_score(y_true, y_score >= thresholds[at], **params)
        assert_close(float(values[at]), expected)


def test_float32_scores_are_cut_at_any_threshold():
    y_score = np.array([-3e38, -0.1, -1e-45, 0, 1e-45, 0.1, 0.3, 3e38], np.float32)
    curve, exact = ff.Curve(np.arange(8) % 2, y_score), y_score.astype(np.float64)
    for threshold in [*exact, -0.2, 0.2, -1e300, 1e300, -np.inf, np.inf]:
        flagged = curve.at(float(threshold)).matrix()[:, 1].sum()
        assert flagged == (exact >= threshold).sum(), threshold


@pytest.mark.parametrize("classes", [2, 3, 10, 16, 17])
def test_a_row_that_does_not_add_up_is_found_at_every_place(classes, cpu_level):
    y_true, y_score = class_scores(41, classes, "float32")
    for row in range(41):
        spoiled = y_score.copy()
        spoiled[row, -1] = 0
        with pytest.warns(UserWarning, match=f"at row {row},"):
            ff.log_loss(y_true, spoiled)


@pytest.mark.parametrize("rows", [1, 2, 63, 257])
def test_float32_probabilities_are_clipped_one_by_one(rows, cpu_level):
    y_true = np.random.default_rng(rows).integers(2, size=rows)
    y_score, margin = np.tile(np.float32([0, 1]), (rows, 1)), float(np.finfo(np.float32).eps)
    expected = -np.log(np.where(y_true, 1 - margin, margin)).mean()
    assert_close(ff.log_loss(y_true, y_score, labels=[0, 1]), float(expected), rtol=1e-14)
