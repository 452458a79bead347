"""How often `Segments.weakest` lists a segment where none is weak, and finds one that is.

python -m benchmarks.segment_trials [--runs N] [NAME ...]
"""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

import fourfold as ff
import numpy as np

type Random = np.random.Generator
type Features = dict[str, np.ndarray]

DECILES = [at / 10 for at in range(1, 10)]


class Trial(NamedTuple):
    """Some rows, what is asked of them, and the segments that should be listed."""

    arguments: dict[str, Any]
    metric: str = "accuracy"
    planted: tuple[dict[str, Any], ...] = ()
    min_rows: int = 100


def independent(random: Random, rows: int, sizes: tuple[int, ...] = (10,) * 8) -> Features:
    return {name: random.integers(0, size, rows) for name, size in zip("abcdefgh", sizes)}  # noqa: B905


def skewed(random: Random, rows: int) -> Features:
    return {name: np.minimum(random.zipf(1.6, rows), 20) for name in "abcde"}


def correlated(random: Random, rows: int) -> Features:
    """a has 10 values and b has 5. c is mostly a, and d mostly b."""
    own = independent(random, rows, (10, 5, 10, 5, 10, 3))
    for copy, source, share in ("c", "a", 0.8), ("d", "b", 0.6):
        own[copy] = np.where(random.random(rows) < share, own[source], own[copy])
    return own


def numeric(random: Random, rows: int) -> Features:
    own = independent(random, rows, (10, 5)) | {name: random.random(rows) for name in "xyz"}
    return own | {"z": (own["x"] + own["z"]) / 2}


def predicted(random: Random, truth: np.ndarray, right: Any, classes: int = 2) -> np.ndarray:
    wrong = (truth + random.integers(1, classes, len(truth))) % classes
    return np.where(random.random(len(truth)) < right, truth, wrong)


def labelled(
    random: Random, features: Features, right: Any, shares: Any = (0.5, 0.5), **more: Any
) -> dict[str, Any]:
    truth = random.choice(len(shares), len(features["a"]), p=np.divide(shares, sum(shares)))
    answers = predicted(random, truth, right, len(shares))
    return {"y_true": truth, "y_pred": answers, "features": features} | more


def class_mix(random: Random, metric: str) -> Trial:
    """The classes' shares differ from segment to segment, and their recalls do not."""
    features = independent(random, 20_000)
    truth = (random.random(20_000) < 0.02 + 0.05 * features["a"]).astype(int)
    answers = predicted(random, truth, np.where(truth, 0.7, 0.95))
    return Trial({"y_true": truth, "y_pred": answers, "features": features}, metric)


def weighted(random: Random, right: float, metric: str = "accuracy", by: str = "") -> Trial:
    own = labelled(random, independent(random, 20_000), right, (0.8, 0.2))
    weights = {
        "": random.lognormal(0, 1, 20_000),
        "class": np.where(own["y_true"], 1.0, 50.0),
        "feature": 2.0 ** own["features"]["a"],
    }
    return Trial(own | {"sample_weight": weights[by]}, metric)


def clustered(random: Random, rows: int, clusters: int, drop: float = 0) -> Trial:
    """Some clusters are much harder than others, and a and b are the same within one."""
    ids = random.integers(0, clusters, rows)
    features = independent(random, rows, (10, 5, 10, 10))
    features |= {name: own[ids] for name, own in independent(random, clusters, (10, 5)).items()}
    is_weak = (features["c"] == 3) & (features["b"] == 1)
    right = random.beta(4, 0.7, clusters)[ids] * (1 - drop / 0.85 * is_weak)
    planted = ({"b": 1, "c": 3},) if drop else ()
    return Trial(labelled(random, features, right, cluster=ids), planted=planted)


def against_baseline(random: Random, rows: int, metric: str, drop: float = 0) -> Trial:
    """The models are equal everywhere, but for the drop, and disagree more as a rises."""
    features = independent(random, rows, (10, 5, 10, 10, 10))
    own = labelled(random, features, 0.99 - 0.03 * features["a"], (5, 3, 2))
    is_weak = (features["a"] == 3) & (features["b"] == 1)
    answers = predicted(random, own["y_true"], 0.99 - 0.03 * features["a"] - drop * is_weak, 3)
    planted = ({"a": 3, "b": 1},) if drop else ()
    return Trial(own | {"baseline": own["y_pred"], "y_pred": answers}, metric, planted)


def planted(
    random: Random, features: Features, *segments: dict[str, Any], right: float = 0.85, **more: Any
) -> Trial:
    def holds(name: str, value: Any) -> np.ndarray:
        column = features[name]
        return (
            (value[0] <= column) & (column < value[1]) if type(value) is tuple else column == value
        )

    is_weak = np.any([np.all([holds(*it) for it in own.items()], 0) for own in segments], 0)
    metric = more.pop("metric", "accuracy")
    return Trial(labelled(random, features, right - 0.1 * is_weak, **more), metric, segments)


MIXED, CROSSING, RARE = (10, 5, 10, 10, 10, 10, 3, 2), {"a": 3, "b": 1}, (40, 25, 15, 10, 6, 3, 1)
BINS = dict.fromkeys("xy", DECILES)
TRIALS: dict[str, Callable[[Random], Trial]] = {
    "none: 8 features": lambda r: Trial(labelled(r, independent(r, 100_000), 0.85)),
    "none: one feature": lambda r: Trial(labelled(r, independent(r, 20_000, (10,)), 0.85)),
    "none: rare mistakes": lambda r: Trial(labelled(r, independent(r, 20_000), 0.998)),
    "none: mostly mistakes": lambda r: Trial(labelled(r, independent(r, 20_000), 0.05)),
    "none: small segments": lambda r: Trial(labelled(r, skewed(r, 5000), 0.9), min_rows=1),
    "none: correlated": lambda r: Trial(labelled(r, correlated(r, 20_000), 0.85)),
    "none: ranges": lambda r: Trial(labelled(r, numeric(r, 20_000), 0.85)),
    "none: depth 3": lambda r: Trial(
        labelled(r, correlated(r, 20_000), 0.85, depth=3), min_rows=20
    ),
    "none: f1": lambda r: Trial(labelled(r, independent(r, 20_000), 0.95, (9, 1)), "f1"),
    "none: f1_macro": lambda r: Trial(labelled(r, independent(r, 20_000), 0.85, RARE), "f1_macro"),
    "none: mcc": lambda r: Trial(labelled(r, skewed(r, 20_000), 0.9, (9, 1)), "matthews_corrcoef"),
    "none: recall, class mix": lambda r: class_mix(r, "recall"),
    "none: balanced accuracy, class mix": lambda r: class_mix(r, "balanced_accuracy"),
    "none: lognormal weights": lambda r: weighted(r, 0.85),
    "none: lognormal weights, rare mistakes": lambda r: weighted(r, 0.99),
    "none: npv, weights by class": lambda r: weighted(r, 0.6, "npv", "class"),
    "none: weights by feature": lambda r: weighted(r, 0.85, by="feature"),
    "none: 2,000 clusters": lambda r: clustered(r, 20_000, 2000),
    "none: 100 clusters": lambda r: clustered(r, 20_000, 100),
    "none: baseline": lambda r: against_baseline(r, 20_000, "accuracy"),
    "none: baseline, f1_macro": lambda r: against_baseline(r, 20_000, "f1_macro"),
    "planted: crossing": lambda r: planted(r, independent(r, 100_000, MIXED), CROSSING),
    "planted: few mistakes": lambda r: planted(r, correlated(r, 100_000), CROSSING, right=0.999),
    "planted: correlated": lambda r: planted(r, correlated(r, 100_000), CROSSING),
    "planted: depth 3": lambda r: planted(r, correlated(r, 100_000), CROSSING, depth=3),
    "planted: 2M rows": lambda r: planted(r, correlated(r, 2_000_000), CROSSING),
    "planted: one value": lambda r: planted(r, independent(r, 100_000, MIXED), {"a": 3}),
    "planted: two": lambda r: planted(
        r, independent(r, 100_000, MIXED), CROSSING, {"c": 0, "g": 2}
    ),
    "planted: range": lambda r: planted(
        r, numeric(r, 100_000), {"a": 3, "x": (0.4, 0.6)}, bins=BINS
    ),
    "planted: two ranges": lambda r: planted(
        r, numeric(r, 100_000), {"x": (0.4, 0.6), "y": (0.2, 0.3)}, bins=BINS
    ),
    "planted: f1_macro": lambda r: planted(
        r, independent(r, 100_000, MIXED), CROSSING, shares=(5, 3, 2, 2), metric="f1_macro"
    ),
    "planted: lognormal weights": lambda r: planted(
        r, independent(r, 100_000, MIXED), CROSSING, sample_weight=r.lognormal(0, 0.7, 100_000)
    ),
    "planted: 20,000 clusters": lambda r: clustered(r, 100_000, 20_000, 0.1),
    "planted: baseline": lambda r: against_baseline(r, 100_000, "accuracy", 0.1),
}


def outcome(trial: Trial) -> tuple[bool, bool]:
    """Whether the planted segments come first, and whether any other is listed."""
    table = ff.Segments(**trial.arguments).weakest(trial.metric, min_rows=trial.min_rows)
    found = table["segment"]
    are_first = all(own in found[: len(trial.planted)] for own in trial.planted)
    return are_first, any(own not in trial.planted for own in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("names", nargs="*", help="Only the trials whose names have these words.")
    given = parser.parse_args()
    print("| Trial | Runs | Planted comes first | Another is listed |\n|---|---|---|---|")
    for name, trial in TRIALS.items():
        if not given.names or any(word in name for word in given.names):
            runs = given.runs // 10 if "2M" in name else given.runs
            seeds = (np.random.default_rng([seed, *name.encode()]) for seed in range(runs))
            first, other = np.mean([outcome(trial(random)) for random in seeds], axis=0)
            found = f"{first:.1%}" if name.startswith("planted") else ""
            print(f"| {name} | {runs} | {found} | {other:.1%} |", flush=True)


if __name__ == "__main__":
    main()
