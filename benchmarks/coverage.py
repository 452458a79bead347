"""How often 95% intervals hold the truth, and how often `compare` tells equal models apart.

python -m benchmarks.coverage [FAMILY ...] [--runs N] [--each]

Each setting has its own seed, so a line comes out the same alone as with the others.
"""

import argparse
import math
import warnings
import zlib
from itertools import product
from typing import NamedTuple

import fourfold as ff
import numpy as np

from .populations import Labels, Logits, Sampling, Scores, Tags, true_values

OF_TWO = ("accuracy", "precision", "recall", "f1", "f1_macro", "matthews_corrcoef")
OF_SEVERAL = ("accuracy", "f1_macro", "f1_weighted", "balanced_accuracy", "cohen_kappa")
OF_SCORES = ("roc_auc", "average_precision", "log_loss", "brier_score")
OF_TAGS = ("accuracy", "hamming_loss", "f1_micro", "f1_macro", "f1_samples")
OF_LOGITS = ("top_3_accuracy", "mrr", "log_loss", "brier_score")
OF_CURVES = ("roc_auc_ovr", "average_precision_macro")
VALUES = (0.6, 0.9, 0.97, 0.995)
_VALUES_AT_ONCE = 4_000_000


class Setting(NamedTuple):
    population: object
    sampling: Sampling
    metrics: tuple

    def __str__(self):
        return f"{self.population}; {self.sampling}"

    @property
    def random(self):
        return np.random.default_rng(zlib.crc32(str(self).encode()))

    @property
    def can_be_compared(self):
        return isinstance(self.population, Labels | Scores)

    @property
    def is_ample(self):
        """Whether a sample has about 100 rows of each class, or more."""
        shares = self.population.shares
        rarest = 1 / len(shares) if self.sampling.weights == "by class" else shares.min()
        return round(self.sampling.rows * rarest) >= 100


class Result(NamedTuple):
    """Of one metric in one setting. Coverage is among the runs that got an answer."""

    answered: float
    covered: float
    width: float
    """The mean, as a multiple of what the spread of the estimates calls for. It is NaN unless the
    sample is ample and the true value from 0.1 to 0.9."""


def coverage(setting, runs):
    population, sampling, metrics = setting
    random, tables = setting.random, []
    values_in_a_row = 1 if setting.can_be_compared else population.classes
    step = max(1, _VALUES_AT_ONCE // (sampling.rows * values_in_a_row))
    for done in range(0, runs, step):
        truth, ease, beside = sampling.draw(random, population.shares, min(step, runs - done))
        state = population.state(*population.columns(random, truth, ease, 1), **beside)
        tables.append(state.table(*metrics, intervals=True))
    for metric, true in zip(metrics, true_values(population, metrics), strict=True):
        columns = ([own[metric + end] for own in tables] for end in ("", "_low", "_high"))
        found = np.array(list(map(np.concatenate, columns)))
        values, lows, highs = found[:, ~np.isnan(found[1])]
        if len(values) < runs / 10:
            yield metric, Result(len(values) / runs, math.nan, math.nan)
            continue
        covered = np.mean((lows <= true) & (true <= highs))
        needed = 2 * 1.96 * np.sqrt(np.mean((values - true) ** 2))
        is_judged = setting.is_ample and 0.1 <= round(true, 3) <= 0.9
        width = np.mean(highs - lows) / needed if is_judged else math.nan
        yield metric, Result(len(values) / runs, covered, width)


def false_alarms(setting, runs):
    """At p < 0.05, among the runs that got an answer."""
    population, sampling, metrics = setting
    random, alarms = setting.random, {metric: [] for metric in metrics}
    for _ in range(runs):
        truth, ease, beside = sampling.draw(random, population.shares, 1)
        columns = population.columns(random, truth, ease, 2)
        del beside["by"]
        for metric in metrics:
            try:
                alarms[metric].append(ff.compare(*columns, metric=metric, **beside).p_value < 0.05)
            except ff.NoIntervalError:
                continue
    return {
        name: np.mean(own) if len(own) >= runs / 10 else math.nan for name, own in alarms.items()
    }


def _by_positives(population, metrics):
    sizes = [(0.05, 5), (0.05, 20), (0.05, 100), (0.2, 1000), (0.5, 20), (0.5, 100), (0.5, 1000)]
    return [
        Setting(population(share, value), Sampling(round(positives / share)), metrics)
        for (share, positives), value in product(sizes, VALUES)
    ]


def _of_both_kinds(samplings, share):
    kinds = [(Labels(2, value, share), OF_TWO) for value in (0.6, 0.9, 0.995)]
    kinds += [(Scores(share, value), OF_SCORES) for value in (0.6, 0.9, 0.995)]
    kinds += [(Labels(5, 0.8), OF_SEVERAL)]
    return [Setting(kind, own, metrics) for own, (kind, metrics) in product(samplings, kinds)]


def _labels(share, value):
    return Labels(2, value, None if share == 0.5 else share)


_CLUSTERED = [
    Sampling(*sizes) for sizes in ((600, 30), (1000, 100), (3000, 1000), (20_000, 10_000))
]
_TAILS = ("lognormal", "pareto", "tilted")
_CLASSES = [
    (5, 60, None),
    (10, 200, None),
    (10, 2000, 0.01),
    (100, 1000, None),
    (100, 10_000, None),
]
_CLASSES += [(100, 10_000, 0.001), (1000, 5000, None), (1000, 50_000, None)]
_EVERY_WAY = [Sampling(200), Sampling(2000), Sampling(2000, 100), Sampling(2000, weights="tilted")]

FAMILIES = {
    "labels": _by_positives(_labels, OF_TWO),
    "scores": _by_positives(Scores, OF_SCORES),
    "strays": _by_positives(lambda share, value: Scores(share, value, True), OF_SCORES),
    "clusters": _of_both_kinds([*_CLUSTERED, Sampling(1000, 100, "lognormal")], 0.3),
    "weights": [
        *_of_both_kinds([Sampling(rows, 0, tail) for rows in (300, 3000) for tail in _TAILS], 0.3),
        *_of_both_kinds([Sampling(rows, 0, "by class") for rows in (200, 2000)], 0.02),
        *_of_both_kinds([Sampling(2000, 300, "by class")], 0.02),
    ],
    "classes": [
        Setting(Labels(classes, value, rarest), Sampling(rows), OF_SEVERAL)
        for (classes, rows, rarest), value in product(_CLASSES, (0.6, 0.9, 0.995))
    ],
    "multilabel": [
        Setting(Tags(10, gap, are_nested), sampling, OF_TAGS)
        for gap, are_nested, sampling in product((2, 5), (False, True), _EVERY_WAY)
    ],
    "class-scores": [
        Setting(Logits(10, gap), sampling, OF_LOGITS)
        for gap, sampling in product((1.5, 4), _EVERY_WAY)
    ],
    "areas": [
        Setting(population, sampling, OF_CURVES)
        for population, sampling in product(
            (Logits(10, 1.5), Logits(3, 4), Tags(5, 2, False, True), Tags(5, 2, True, True)),
            _EVERY_WAY,
        )
    ],
}


def _lines(family, runs, shows_each):
    cases = []
    for setting in FAMILIES[family]:
        alarms = false_alarms(setting, runs) if setting.can_be_compared else {}
        for metric, result in coverage(setting, runs):
            cases.append((*result, alarms.get(metric, math.nan)))
            if shows_each:
                yield _line(f"{setting}; {metric}", cases[-1:])
    yield _line(family, cases)


def _line(name, cases):
    answered, *figures = np.array(cases).T
    covered, widths, alarms = (own[~np.isnan(own)] for own in figures)
    cells = [name, str(len(cases)), f"{1 - answered.mean():.0%}"]
    for own, summaries, form in (
        (covered, (np.median, min), ".1%"),
        (widths, (np.median, max), ".2f"),
        (alarms, (max,), ".1%"),
    ):
        cells += [format(summary(own), form) if len(own) else "" for summary in summaries]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("families", nargs="*", metavar="FAMILY", choices=FAMILIES)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--each", action="store_true", help="Print each setting too.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ff.UndefinedMetricWarning)
    columns = (
        "Data",
        "Cases",
        "Refused",
        "Coverage",
        "Lowest",
        "Width",
        "Widest",
        "Most false alarms",
    )
    print(f"| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    for family in arguments.families or FAMILIES:
        for line in _lines(family, arguments.runs, arguments.each):
            print(line, flush=True)


if __name__ == "__main__":
    main()
