"""Populations whose true metrics are known, and ways to sample them.

Each row has an ease, which is standard normal in the population however it is sampled. So clusters
and weights leave the true values as they are.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import fourfold as ff
import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr

_CENSUS_VALUES = 6_000_000


@dataclass(frozen=True)
class Sampling:
    rows: int
    clusters: int = 0
    """Of lognormal sizes. Half of the ease's variance, and half of the labels, are theirs."""
    weights: str = ""
    """"lognormal" or "pareto" at random, "tilted" to make up for too few hard rows, or "by class"
    to make up for equal numbers of each."""

    def __str__(self):
        clusters = f" in {self.clusters:,} clusters" * bool(self.clusters)
        return f"{self.rows:,} rows{clusters}" + f", {self.weights} weights" * bool(self.weights)

    def draw(self, random, shares, runs):
        """The classes and the ease of `runs` samples, and the keywords that count them by run."""
        size, units = runs * self.rows, np.arange(runs * self.rows)
        drawn = np.full(len(shares), 1 / len(shares)) if self.weights == "by class" else shares
        if self.clusters:
            sizes = random.lognormal(0, 1, runs * self.clusters) * self.rows / self.clusters
            units = np.repeat(np.arange(len(sizes)), np.ceil(sizes / np.exp(0.5)).astype(int))
            size = len(units)
        truth, ease = random.choice(len(shares), size, p=drawn), random.standard_normal(size)
        beside = {"by": units // (self.clusters or self.rows)}
        if self.clusters:
            shared = random.choice(len(shares), len(sizes), p=drawn)[units]
            truth = np.where(random.random(size) < 0.5, shared, truth)
            ease = (ease + random.standard_normal(len(sizes))[units]) / np.sqrt(2)
            beside["cluster"] = units
        match self.weights:
            case "lognormal":
                beside["sample_weight"] = random.lognormal(0, 1.5, size)
            case "pareto":
                beside["sample_weight"] = 1 + random.pareto(1.5, size)
            case "tilted":
                ease += 0.5
                beside["sample_weight"] = np.exp(-0.5 * ease)
            case "by class":
                beside["sample_weight"] = shares[truth]
        return truth, ease, beside


def ease_for_a_model(random, ease):
    """Models find the same rows hard, as real ones do."""
    return 0.8 * ease + 0.6 * random.standard_normal(ease.shape)


@dataclass(frozen=True)
class Labels:
    """A model that knows the label of the easy rows and guesses at the rest. `value` is its F1."""

    classes: int
    value: float
    rarest: float | None = None
    """The last class's share. The shares fall evenly on a log scale, or else are equal."""

    state = ff.Confusion

    def __str__(self):
        rarest = f", the rarest at {100 * self.rarest:g}%" if self.rarest else ""
        return f"{self.classes:,} classes{rarest}, F1 {self.value}"

    @cached_property
    def shares(self):
        def falling(rate):
            shares = np.exp(-rate * np.linspace(0, 1, self.classes))
            return shares / shares.sum()

        return falling(
            brentq(lambda it: falling(it)[-1] - self.rarest, 0, 30) if self.rarest else 0
        )

    def _census(self, skill):
        cells = skill * np.diag(self.shares) + (1 - skill) * np.outer(self.shares, self.shares)
        return ff.Confusion(*np.indices(cells.shape), sample_weight=cells)

    @cached_property
    def skill(self):
        metric = "f1" if self.classes == 2 else "f1_macro"
        return brentq(lambda skill: self._census(skill).score(metric) - self.value, 0, 1)

    def census(self):
        return self._census(self.skill)

    def columns(self, random, truth, ease, models):
        guesses = random.choice(self.classes, (models, len(truth)), p=self.shares)
        eases = (ndtr(ease_for_a_model(random, ease)) for _ in range(models))
        return truth, *(np.where(next(eases) > 1 - self.skill, truth, own) for own in guesses)


@dataclass(frozen=True)
class Scores:
    """A model whose log-odds are normal in each class. `value` is its ROC AUC."""

    positives: float
    value: float
    has_strays: bool = False
    """Then half of what the AUC lacks comes from positives that score like negatives."""

    state = ff.Curve

    def __str__(self):
        strays = ", with strays" * self.has_strays
        return f"{100 * self.positives:g}% positives, AUC {self.value}{strays}"

    @property
    def shares(self):
        return np.array([1 - self.positives, self.positives])

    @property
    def strays(self):
        return (1 - self.value) * self.has_strays

    @cached_property
    def gap(self):
        def area(gap):
            return self.strays / 2 + (1 - self.strays) * ndtr(gap / np.sqrt(2))

        return brentq(lambda gap: area(gap) - self.value, 0, 10)

    def _probability(self, evidence):
        prior = np.log(self.positives / (1 - self.positives))
        return expit(prior + self.gap * (evidence - self.gap / 2))

    def census(self):
        edges = np.linspace(-8, 14, 80_001)
        low, high = (np.diff(ndtr(edges - mean)) for mean in (0, self.gap))
        weights = self.shares[:, None] * [low, self.strays * low + (1 - self.strays) * high]
        scores = np.tile(self._probability((edges[1:] + edges[:-1]) / 2), 2)
        return ff.Curve(np.repeat([0, 1], len(low)), scores, sample_weight=weights.ravel())

    def columns(self, random, truth, ease, models):
        def scores():
            is_seen = (truth == 1) & (random.random(len(truth)) >= self.strays)
            noise = ease_for_a_model(random, ease) * (2 * truth - 1)
            return self._probability(noise + self.gap * is_seen)

        return truth, *(scores() for _ in range(models))


class _ByLargeSample:
    """For metrics that have no formula here. The sample is 500 or more times a trial's."""

    def census(self):
        random = np.random.default_rng(0)
        truth, ease, _ = Sampling(_CENSUS_VALUES // self.classes).draw(random, self.shares, 1)
        return self.state(*self.columns(random, truth, ease, 1))

    @property
    def shares(self):
        return np.full(self.classes, 1 / self.classes)


@dataclass(frozen=True)
class Logits(_ByLargeSample):
    """A score for each class, of which the true one is `gap` deviations ahead."""

    classes: int
    gap: float

    def __str__(self):
        return f"logits of {self.classes:,} classes, {self.gap} apart"

    def state(self, *columns, **beside):
        return ff.ClassScores(*columns, logits=True, **beside)

    def columns(self, random, truth, ease, models):
        logits = random.standard_normal((len(truth), self.classes), np.float32)
        logits[np.arange(len(truth)), truth] = ease + self.gap
        return truth, self.gap * logits


@dataclass(frozen=True)
class Tags(_ByLargeSample):
    """Multilabel rows, whose mistakes come together. `gap` is as for `Logits`."""

    classes: int
    gap: float
    are_nested: bool = False
    """Then each label implies those before it, and is found or missed with them."""
    has_scores: bool = False

    def __str__(self):
        kind = "nested " * self.are_nested + ("scores" if self.has_scores else "labels")
        return f"{self.classes} multilabel {kind}, {self.gap} apart"

    def state(self, *columns, **beside):
        kind = ff.ClassScores if self.has_scores else ff.Confusion
        return kind(*columns, multilabel=True, **beside)

    def columns(self, random, truth, ease, models):
        shape, shares = (len(truth), self.classes), np.geomspace(0.6, 0.1, self.classes)
        has = random.random((len(truth), 1) if self.are_nested else shape, np.float32) < shares
        own = 0.2 if self.are_nested else 0.8
        noise = np.sqrt(1 - own**2) * ease[:, None] + own * random.standard_normal(
            shape, np.float32
        )
        logits = self.gap * (noise + self.gap / 2) * (2 * has - 1)
        return has, expit(logits) if self.has_scores else logits > 0


@cache
def true_values(population, metrics):
    census = population.census()
    return [census.score(metric) for metric in metrics]
