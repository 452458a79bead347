"""Intervals and comparisons against independent values, and where they are refused."""

import math

import fourfold as ff
import numpy as np
import pytest
import scipy.special
import scipy.stats
from checks import assert_close, raises_naming
from fourfold import _core
from fourfold._inference import statistics as _statistics
from reference_named import label_metric, score_metric

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")

Z = scipy.stats.norm.ppf(0.975)
ANSWERED = [
    name
    for name in _core.metric_names()
    if not (name.endswith(("_samples", "_error", "_rate")) or _core.Metric(name).is_of_class_scores)
]


def is_of_scores(metric):
    return _core.Metric(metric).is_of_scores


def sample(rows=400, seed=0):
    """The truth and two models' tied scores, of which the second are better."""
    random = np.random.default_rng(seed)
    truth, shared = (random.random(rows) < 0.3).astype(int), random.normal(size=rows)
    evidence = (shared + random.normal(size=rows) + gap * (truth - 0.5) for gap in (1.5, 3))
    return truth, *(scipy.special.expit(odds).round(2) for odds in evidence)


def columns_for(metric, *, rows=400, seed=0):
    truth, *models = sample(rows, seed)
    return truth, *(m if is_of_scores(metric) else (m >= 0.5).astype(int) for m in models)


def counted(metric, *columns, **options):
    return (ff.Curve if is_of_scores(metric) else ff.Confusion)(*columns, **options)


def delong(truth, *models):
    """The areas and their covariance matrix, from every pair of a positive and a negative."""
    wins = np.array([np.sign(m[truth == 1, None] - m[truth == 0]) / 2 + 0.5 for m in models])
    covariance = sum(np.cov(wins.mean(axis)) / wins.shape[3 - axis] for axis in (1, 2))
    return wins.mean(axis=(1, 2)), covariance


SHARES = {
    "accuracy": (47, 60),
    "zero_one_loss": (13, 60),
    "hamming_loss": (13, 60),
    "precision": (7, 17),
    "recall": (7, 10),
    "jaccard": (7, 20),
    "specificity": (40, 50),
    "npv": (40, 43),
    "fpr": (10, 50),
    "fnr": (3, 10),
}


def four_cells(times):
    counts = times * np.array([40, 10, 3, 7])
    return ff.Confusion(*np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], counts, axis=1))


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999])
@pytest.mark.parametrize("metric", SHARES)
def test_a_share_of_many_rows_gets_wilsons_interval(metric, confidence):
    hits, rows = (5 * count for count in SHARES[metric])
    ends = scipy.stats.binomtest(hits, rows).proportion_ci(confidence, "wilson")
    interval = four_cells(5).interval(metric, confidence=confidence)
    assert_close(interval, (hits / rows, *ends, "wilson"))


@pytest.mark.parametrize("metric", SHARES)
def test_a_share_with_few_hits_or_misses_gets_beta_quantiles(metric):
    ends = scipy.stats.binomtest(*SHARES[metric]).proportion_ci(0.95, "exact")
    _, low, high, method = four_cells(1).interval(metric)
    assert ((low, high), method) == (pytest.approx(ends, abs=0.002), "beta")


def test_the_auc_interval_of_many_rows_has_delongs_width():
    truth, scores, _ = sample(4000)
    [area], variance = delong(truth, scores)
    value, low, high, method = ff.Curve(truth, scores).interval("roc_auc")
    assert_close((value, method), (area, "delong"))
    assert high - low == pytest.approx(2 * Z * math.sqrt(variance), rel=0.06)


def test_a_grid_widens_the_auc_interval_by_its_bound():
    truth, scores, _ = sample()
    grid = ff.Curve(truth, scores, score_digits=1)
    rounded = ff.Curve(truth, np.where(scores < 0.1, scores, np.floor(scores * 10 + 1e-9)))
    bound, (_, low, high, _) = grid.auc_error_bound, rounded.interval("roc_auc")
    assert_close(grid.interval("roc_auc")[1:3], (low - bound, high + bound))


@pytest.mark.parametrize("metric", ["f1", "f1_macro", "matthews_corrcoef", "average_precision"])
def test_closed_forms_agree_with_a_bootstrap_of_the_rows(metric):
    truth, model, _ = columns_for(metric, rows=1000)
    function = score_metric if is_of_scores(metric) else label_metric
    resamples = np.random.default_rng(1).integers(0, len(truth), (2000, len(truth)))
    values = [function(metric, truth[rows], model[rows], by=ff) for rows in resamples]
    interval = counted(metric, truth, model).interval(metric)
    assert interval[1:3] == pytest.approx(np.quantile(values, [0.025, 0.975]), abs=0.01)


@pytest.mark.parametrize("metric", [name for name in ANSWERED if name != "ks"])
def test_an_interval_holds_its_value_and_narrows_with_less_confidence(metric):
    state = counted(metric, *columns_for(metric)[:2])
    (least, most), higher_is_better = (
        _core.Metric(metric).range,
        _core.Metric(metric).higher_is_better,
    )
    value, low, high, method = state.interval(metric)
    assert least <= low < value == state.score(metric) < high <= most
    narrower = state.interval(metric, confidence=0.8)
    assert low < narrower.low <= narrower.high < high
    if not higher_is_better:
        assert_close(state.interval(f"neg_{metric}"), (-value, -high, -low, method))


@pytest.mark.parametrize(
    "metric", ["accuracy", "f1", "f1_macro", "matthews_corrcoef", "roc_auc", "average_precision"]
)
def test_a_perfect_score_has_a_width_that_shrinks_with_the_rows(metric):
    few, many = (counted(metric, [0, 1] * n, [0, 1] * n).interval(metric) for n in (10, 1000))
    assert few.value == few.high == many.high == 1
    assert 0.5 < few.low < 0.95 < many.low < 1


def test_groups_and_the_positive_class_carry_into_the_interval():
    truth, predicted, _ = columns_for("f1")
    names = np.array(["ok", "fraud"])
    grouped = ff.Confusion(names[truth], names[predicted], by=np.arange(len(truth)) % 3)
    plain = ff.Confusion(truth, predicted)
    assert grouped.interval("f1", pos_label="fraud") == plain.interval("f1")
    assert ff.Confusion(truth, predicted, by=truth).interval("f1_macro") == plain.interval(
        "f1_macro"
    )


def test_multilabel_rows_count_once_however_many_labels_they_have():
    truth, a, b = columns_for("f1")
    state = ff.Confusion(np.stack([truth, truth], 1), np.stack([a, b], 1), multilabel=True)
    assert_close(state.interval("f1", pos_label=0), ff.Confusion(truth, a).interval("f1"))
    is_right = (a == truth) & (b == truth)
    assert state.interval("accuracy") == ff.Confusion(is_right, is_right | True).interval(
        "accuracy"
    )
    copies = ff.Confusion(*(np.stack([own] * 8, 1) for own in (truth, a)), multilabel=True)
    alone = ff.Confusion(truth, a).interval("f1")
    for metric in ("f1_micro", "f1_macro", "f1_weighted"):
        assert copies.interval(metric)[:3] == pytest.approx(alone[:3], abs=0.015)


@pytest.mark.parametrize("metric", ["f1_macro", "f1_weighted", "balanced_accuracy"])
def test_an_average_is_refused_over_thin_classes_but_not_over_many(metric):
    def columns(rows_in_a_class):
        truth = np.arange(1000).repeat(rows_in_a_class)
        return truth, np.where(np.arange(len(truth)) % 5, truth, truth[::-1])

    with raises_naming("too few rows", error=ff.NoIntervalError):
        ff.Confusion(*columns(3)).interval(metric)
    with raises_naming("too few rows", error=ff.NoIntervalError):
        ff.compare(*columns(3), columns(3)[1], metric=metric)
    value, low, high, _ = ff.Confusion(*columns(50)).interval(metric)
    assert 0.79 < low < value == pytest.approx(0.8) and value < high < 0.81


@pytest.mark.parametrize(
    ("metric", "columns", "options", "word"),
    [
        ("accuracy", ([0, 1, 1], [0, 1, 0]), {"sample_weight": [3, 2, -1]}, "negative"),
        ("accuracy", ([0, 1] * 9,) * 2, {"cluster": [*range(9)] * 2}, "10 clusters"),
        ("accuracy", ([[0, 1]] * 20,) * 2, {}, "pixels"),
        ("roc_auc", ([[0, 1]] * 20,) * 2, {}, "pixels"),
        ("f1_macro", ([0, 0, 0], [0, 1, 0]), {}, "one class"),
        ("log_loss", ([0, 0, 0], [0.1, 0.2, 0.3]), {}, "one class"),
        ("accuracy", (), {}, "undefined"),
        ("f1_macro", (), {}, "undefined"),
        ("ks", (), {}, "undefined"),
        ("precision", ([0, 1], [0, 0]), {}, "undefined"),
        ("f1", ([0, 0], [0, 0]), {}, "undefined"),
        ("roc_auc", ([1, 1], [0, 1]), {}, "undefined"),
        ("average_precision", ([0, 0], [0, 1]), {}, "undefined"),
        ("ks", ([0, 1], [0, 1]), {}, "KS"),
        ("calibration_error", ([0, 1], [0, 1]), {}, "calibration"),
    ],
)
def test_where_no_method_holds_the_error_says_why(metric, columns, options, word):
    with raises_naming(word, error=ff.NoIntervalError):
        counted(metric, *columns, **options).interval(metric)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("confidence", 95),
        ("confidence", math.nan),
        ("resamples", 5),
        ("resamples", 1e3),
        ("seed", -1),
        ("seed", "a"),
    ],
)
def test_settings_are_checked(option, value):
    with raises_naming(option):
        ff.Confusion([0, 1], [0, 1]).interval("f1", **{option: value})
    with raises_naming(option):
        ff.compare([0, 1], [0, 1], [0, 1], metric="f1", **{option: value})


@pytest.mark.parametrize(("gains", "losses"), [(0, 1), (5, 5), (9, 0), (12, 30), (5000, 5400)])
def test_accuracy_is_compared_by_the_exact_mcnemar_test(gains, losses):
    # Two different wrong labels are as much a tie as two right ones.
    truth, a, b = np.repeat([[0, 0, 0, 0], [1, 0, 0, 1], [0, 2, 0, 2]], [gains, losses, 9, 4], 1)
    result = ff.compare(truth, a, b)
    assert_close(result.p_value, scipy.stats.binomtest(gains, gains + losses).pvalue, 1e-9)
    assert_close(result.difference, (gains - losses) / len(truth))
    steps = np.array([1, -1, 0])
    shares = np.array([gains + 0.5, losses + 0.5, 14]) / (len(truth) + 2)
    reach = Z * math.sqrt((shares @ steps**2 - (shares @ steps) ** 2) / (len(truth) + 2))
    assert_close((result.low, result.high), (shares @ steps - reach, shares @ steps + reach))


def test_the_sign_test_keeps_its_digits_on_many_rows():
    expected = scipy.stats.binomtest(10**8, 2 * 10**8 + 30_000).pvalue
    assert _statistics.sign_test(10**8, 10**8 + 30_000) == pytest.approx(expected, rel=1e-5)


def test_auc_is_compared_by_delongs_test():
    areas, covariance = delong(*sample(3000))
    difference, error = areas[1] - areas[0], math.sqrt([-1, 1] @ covariance @ [-1, 1])
    result = ff.compare(*sample(3000), metric="roc_auc")
    assert_close((*result[:3], result.method), (*areas, difference, "delong"))
    assert result.high - result.low == pytest.approx(2 * Z * error, rel=0.003)


@pytest.mark.parametrize("metric", [name for name in ANSWERED if "likelihood" not in name])
def test_a_perfect_model_against_a_constant_one_gets_a_p_value(metric):
    truth = np.arange(200) % 2
    constant = np.full(200, 0.5) if is_of_scores(metric) else np.ones(200, int)
    try:
        result = ff.compare(truth, constant, truth, metric=metric, resamples=100)
    except ff.NoIntervalError as error:
        assert "undefined" in str(error) and metric.startswith(("npv", "matthews"))
    else:
        assert (result.p_value < 0.1) == (result.difference != 0)


@pytest.mark.parametrize("metric", ANSWERED)
def test_compare_finds_the_better_model_and_no_gap_between_equal_ones(metric):
    truth, a, b = columns_for(metric, rows=1500)
    result = ff.compare(truth, a, b, metric=metric, resamples=100)
    assert_close(result[:2], tuple(counted(metric, truth, m).score(metric) for m in (a, b)))
    assert result.low <= result.difference == result.b - result.a <= result.high
    assert result.p_value < 0.05
    assert (result.low > 0) if _core.Metric(metric).higher_is_better else (result.high < 0)
    same = ff.compare(truth, a, a, metric=metric, resamples=100)
    assert same.low <= same.difference == 0 <= same.high
    assert same.p_value > 0.5


@pytest.mark.parametrize("metric", ["accuracy", "f1", "roc_auc", "average_precision"])
def test_compare_drops_a_row_for_both_models(metric):
    truth, a, b = (column.astype(object) for column in columns_for(metric))
    truth, options = np.where(truth, "fraud", "ok").astype(object), {"pos_label": "fraud"}
    if not is_of_scores(metric):
        a, b = (np.where(model, "fraud", "ok").astype(object) for model in (a, b))
    options |= {"metric": metric, "resamples": 100}
    expected = ff.compare(truth[3:], a[3:], b[3:], **options)._replace(dropped=3)
    b[2] = None
    with raises_naming("b", row=2):
        ff.compare(truth, a, b, **options)
    truth[0] = a[1] = None
    assert ff.compare(truth, a, b, missing="drop", **options) == expected


def test_two_perfect_rankings_of_few_rows_are_not_known_to_be_equal():
    result = ff.compare([0, 0, 1, 1], [1, 2, 3, 4], [2, 1, 4, 3], metric="roc_auc")
    assert result.low < 0 < result.high


@pytest.mark.parametrize(
    ("metric", "columns", "word"),
    [
        ("accuracy", ([0, 1], [0, 1], [0]), "b"),
        ("roc_auc", ([0, 1], [0, 1], [0]), "b"),
        ("accuracy", ([], [], []), "y_true"),
        ("accuracy", ([0, 1], [0, 1], ["0", "1"]), "text"),
        ("accuracy", ([0, 1], [0, 1], [0.2, 0.7]), "b"),
        ("f1", ([0, 1, 2],) * 3, "pos_label"),
        ("roc_auc", ([0, 0, 1],) * 3, "two rows"),
        ("calibration_error", ([0, 0, 1, 1],) * 3, "calibration"),
        ("cohen_kappa", ([1, 1],) * 3, "undefined"),
    ],
)
def test_compare_refuses_what_it_cannot_judge(metric, columns, word):
    with raises_naming(word):
        ff.compare(*columns, metric=metric)


def test_an_undefined_metric_cannot_be_compared():
    with pytest.raises(ff.NoIntervalError, match="undefined"):
        ff.compare([0, 0], [0, 0], [0, 0], metric="f1")
