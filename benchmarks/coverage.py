"""How often 95% intervals hold the truth, and how often `compare` tells equal models apart.

python -m benchmarks.coverage [TABLE ...] [--runs N]

Each figure has its own seed, so a table comes out the same alone as with the others.
"""

import argparse
import functools
import zlib
from statistics import NormalDist

import fourfold as ff
import numpy as np

ROWS = 2000
TRUE_VALUES = (0.75, 0.9, 0.99)
TWO_CLASSES = {"balanced": (0.5, 0.5), "5% positives": (0.95, 0.05)}
FIVE_CLASSES = {"5 classes, balanced": (0.2,) * 5, "5 classes, one at 5%": (0.05, *(0.2375,) * 4)}
# Redrawing scores costs a random number a row, so those runs draw less often than the default.
FEW_RESAMPLES = 200


def solve(function, target, low, high):
    """Where a rising function reaches the target."""
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) < target else (low, middle)
    assert abs(function(low) - target) < 1e-4, "No such population exists."
    return low


class Labels:
    """A model that knows the label of some rows and guesses at the rest."""

    state = ff.Confusion

    def __init__(self, shares, metric, value):
        self.shares = np.array(shares)
        self.guesses = (self.shares + 1 / len(shares)) / 2
        self.skill = solve(lambda skill: self.true_value(metric, skill), value, 0, 1)

    def true_value(self, metric, skill):
        cells = skill * np.diag(self.shares) + (1 - skill) * np.outer(self.shares, self.guesses)
        return ff.Confusion(*np.indices(cells.shape), sample_weight=cells).score(metric)

    def draw(self, random, rows, models):
        """The models find the same rows hard, as real ones do."""
        truth = random.choice(len(self.shares), rows, p=self.shares)
        hardness = np.where(
            random.random((models, rows)) < 0.7, random.random(rows), random.random((models, rows))
        )
        guesses = random.choice(len(self.shares), (models, rows), p=self.guesses)
        return truth, *np.where(hardness < self.skill, truth, guesses)


class Scores:
    """A calibrated model whose log-odds are normal in each class, `gap` deviations apart."""

    state = ff.Curve
    EDGES = np.linspace(-8, 14, 8001)

    def __init__(self, shares, metric, value):
        self.shares = shares
        sign = 1 if self.true_value(metric, 2) > self.true_value(metric, 1) else -1
        self.gap = solve(lambda gap: sign * self.true_value(metric, gap), sign * value, 0.01, 7)

    def probability(self, evidence, gap):
        odds = self.shares[1] / self.shares[0] * np.exp(gap * (evidence - gap / 2))
        return odds / (1 + odds)

    def true_value(self, metric, gap):
        below = [np.array([NormalDist(mean).cdf(x) for x in self.EDGES]) for mean in (0, gap)]
        weights = np.diff(below) * np.array(self.shares)[:, None]
        scores = self.probability((self.EDGES[1:] + self.EDGES[:-1]) / 2, gap)
        truth = np.repeat([0, 1], len(scores))
        return ff.Curve(truth, np.tile(scores, 2), sample_weight=weights.ravel()).score(metric)

    def draw(self, random, rows, models):
        truth = random.random(rows) < self.shares[1]
        noise = 0.8 * random.normal(size=rows) + 0.6 * random.normal(size=(models, rows))
        return truth, *self.probability(noise + self.gap * truth, self.gap)


def share_of_runs(trial, runs, *setting):
    """The percentage of answered trials that came out true, and of trials that were refused."""
    random, answers = np.random.default_rng(zlib.crc32(repr(setting).encode())), []
    for run in range(runs):
        try:
            answers.append(trial(random, run))
        except ff.NoIntervalError:
            continue
    refused = 1 - len(answers) / runs
    if refused > 0.9:
        return "refused"
    return f"{np.mean(answers):.1%}" + (f" ({refused:.0%} refused)" if refused >= 0.005 else "")


def coverage(kind, shares, metric, value, runs, rows=ROWS, **options):
    population = kind(shares, metric, value)

    def holds_truth(random, run):
        state = kind.state(*population.draw(random, rows, 1))
        interval = state.interval(metric, seed=run, **options)
        return interval.low <= value <= interval.high

    return share_of_runs(holds_truth, runs, shares, metric, value, rows)


def false_alarms(kind, shares, metric, value, runs, **options):
    population = kind(shares, metric, value)

    def differs(random, run):
        columns = population.draw(random, ROWS, 2)
        return ff.compare(*columns, metric=metric, seed=run, **options).p_value < 0.05

    return share_of_runs(differs, runs, shares, metric, value)


def by_true_value(measure, cases, values, runs, **options):
    yield "Metric", "Rows", *(f"True value {value}" for value in values)
    for kind, metric, balances in cases:
        for name, shares in balances.items():
            cells = (measure(kind, shares, metric, value, runs, **options) for value in values)
            yield f"`{metric}`", name, *cells


def thin_classes(runs):
    """Samples on either side of the fewest rows that an average over classes needs."""
    metrics = ("f1_macro", "precision_macro", "f1_weighted", "balanced_accuracy")
    yield "Classes", "Rows", *(f"`{metric}`" for metric in metrics)
    cases = [(f"{k}, balanced", (1 / k,) * k, rows) for k, rows in ((2, 20), (5, 60), (10, 230))]
    cases += [("30, balanced", (1 / 30,) * 30, 1000), ("30, balanced", (1 / 30,) * 30, 2000)]
    cases += [("2, one of 8 rows", (0.996, 0.004), ROWS), ("2, one of 20 rows", (0.99, 0.01), ROWS)]
    for name, shares, rows in cases:
        measure = functools.partial(coverage, Labels, shares, resamples=FEW_RESAMPLES)
        yield name, f"{rows:,}", *(measure(metric, 0.9, runs, rows) for metric in metrics)


MAIN_CASES = [
    (Labels, "accuracy", TWO_CLASSES),
    (Labels, "f1", TWO_CLASSES),
    (Labels, "f1_macro", TWO_CLASSES | FIVE_CLASSES),
    (Labels, "matthews_corrcoef", TWO_CLASSES),
    (Scores, "roc_auc", TWO_CLASSES),
]
RANK_CASES = [(Scores, metric, TWO_CLASSES) for metric in ("average_precision", "ks")]
LOSS_CASES = [(Scores, metric, {"balanced": (0.5, 0.5)}) for metric in ("brier_score", "log_loss")]
few = {"resamples": FEW_RESAMPLES}

# The tables that redraw many cells get a quarter of the runs.
TABLES = {
    "intervals": lambda runs: by_true_value(coverage, MAIN_CASES, TRUE_VALUES, runs),
    "compare": lambda runs: by_true_value(false_alarms, MAIN_CASES, [0.85], runs),
    "ranks": lambda runs: by_true_value(coverage, RANK_CASES[:1], [0.6, 0.9], runs // 4, **few),
    "losses": lambda runs: by_true_value(coverage, LOSS_CASES, [0.2, 0.03], runs // 4, **few),
    "compare-ranks": lambda runs: by_true_value(false_alarms, RANK_CASES, [0.7], runs // 4, **few),
    "thin": lambda runs: thin_classes(runs // 4),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--runs", type=int, default=4000)
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"there is no table called {unknown.pop()}")
    for name in arguments.tables or TABLES:
        print(f"\n{name}\n")
        for number, line in enumerate(TABLES[name](arguments.runs)):
            print(f"| {' | '.join(line)} |", flush=True)
            if number == 0:
                print("|" + " --- |" * len(line))


if __name__ == "__main__":
    main()
