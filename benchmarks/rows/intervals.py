"""Intervals and paired tests, timed from the raw columns to the answer."""

import numpy as np

from benchmarks import by_hand, data, peers
from benchmarks.calls import written_as
from benchmarks.race import Race


def ends_of(interval):
    return interval.low, interval.value, interval.high


def f1_interval(ff, y_true, y_pred):
    return ends_of(ff.Confusion(y_true, y_pred).interval("f1"))


def bootstrapped_f1(y_true, y_pred):
    shares = by_hand.matrix(y_true, y_pred, classes=2).ravel() / len(y_true)
    _, fp, fn, tp = np.random.default_rng(0).multinomial(len(y_true), shares, 100_000).T
    low, high = np.quantile(2 * tp / (2 * tp + fp + fn), [0.025, 0.975])
    return low, by_hand.binary_f1(y_true, y_pred), high


def precision_interval(ff, y_true, y_score):
    return ends_of(ff.Curve(y_true, y_score).interval("average_precision"))


def bootstrapped_precision(y_true, y_score):
    def area(weights):
        found, flagged = np.cumsum(weights * ranked), np.cumsum(weights)
        return weights * ranked @ (found / np.maximum(flagged, 1)) / found[-1]

    ranked, random = y_true[np.argsort(-y_score)], np.random.default_rng(0)
    draws = [area(random.poisson(1, len(ranked))) for _ in range(4000)]
    low, high = np.quantile(draws, [0.025, 0.975])
    return low, area(np.ones(len(ranked))), high


def two_models(rows):
    y_true, scores = data.scores(rows, "float64")
    return y_true, scores + np.random.default_rng(1).normal(0, 0.1, rows), scores


def delong(ff, y_true, a, b):
    result = ff.compare(y_true, a, b, metric="roc_auc")
    return result.low, result.difference, result.high


def clustered_labels(rows):
    return *data.labels(rows), data.groups(rows, max(rows // 20, 10))


def clustered_interval(ff, y_true, y_pred, cluster):
    return ends_of(ff.Confusion(y_true, y_pred, cluster=cluster).interval("accuracy"))


def sandwich_interval(y_true, y_pred, cluster):
    accuracy = (is_right := y_true == y_pred).mean()
    reach = 1.96 * np.linalg.norm(np.bincount(cluster, is_right - accuracy)) / len(y_true)
    return accuracy - reach, accuracy, accuracy + reach


ROWS = [
    Race(
        "interval of F1, 100k",
        100_000,
        data.labels,
        written_as(f1_interval),
        peers=[peers.rapidstats_f1_interval],
        reference=bootstrapped_f1,
        tolerance=1e-3,  # The others draw resamples.
        lead=100,
    ),
    Race(
        "interval of average precision, 20k",
        20_000,
        data.scores,
        written_as(precision_interval),
        peers=[peers.rapidstats_precision_interval],
        reference=bootstrapped_precision,
        tolerance=2e-3,
        lead=2000,
    ),
    Race(
        "paired DeLong test, float64 2M",
        2_000_000,
        two_models,
        written_as(delong),
        peers=[peers.scipy_delong],
        reference=lambda *columns: peers.scipy_delong.prepare(*columns)(),
        tolerance=1e-4,  # fourfold's quantile is Student's.
        lead=15,
    ),
    Race(
        "interval of accuracy, 2M rows in 100k clusters",
        2_000_000,
        clustered_labels,
        written_as(clustered_interval),
        peers=[peers.statsmodels_clustered_interval],
        reference=sandwich_interval,
        tolerance=1e-4,  # The clusters are pooled in buckets.
        lead=20,
    ),
]
