"""The distributions and variance formulas that intervals and comparisons rest on."""

import math
import numbers
from collections.abc import Callable

import numpy as np

from .._errors import ArgumentError
from .._types import Array, Floats

_DRAWN_AT_ONCE = 1 << 20


def check_settings(confidence: float, resamples: int) -> None:
    if not isinstance(confidence, numbers.Real) or not 0 < confidence < 1:
        raise ArgumentError(f"confidence has to lie between 0 and 1, not {confidence!r}.")
    if not isinstance(resamples, numbers.Integral) or not 100 <= resamples <= 10**7:
        raise ArgumentError(f"resamples has to be from 100 to 10,000,000, not {resamples!r}.")


def normal_quantile(confidence: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    from statistics import NormalDist

    return -NormalDist().inv_cdf((1 - confidence) / 2)


def wilson(share: float, rows: float, z: float) -> tuple[float, float]:
    centre = share + z * z / (2 * rows)
    reach = z * math.sqrt(share * (1 - share) / rows + z * z / (4 * rows * rows))
    return (centre - reach) / (1 + z * z / rows), (centre + reach) / (1 + z * z / rows)


def redraw(
    counts: Array, statistic: Callable[[Floats], Floats], resamples: int, seed: int | None
) -> Floats:
    """The statistic of many Dirichlet draws of the cells, each scaled to about the same rows."""
    try:
        random = np.random.default_rng(seed)
    except TypeError, ValueError:
        raise ArgumentError(f"seed has to be a whole number from 0 up, not {seed!r}.") from None
    step = max(1, _DRAWN_AT_ONCE // len(counts))
    sizes = [min(step, resamples - done) for done in range(0, resamples, step)]
    return np.concatenate(
        [statistic(random.standard_gamma(counts, (n, len(counts)))) for n in sizes]
    )


def middle(draws: Floats, confidence: float) -> tuple[float, float]:
    """The ends of the central share of the draws."""
    ordered = np.sort(draws)
    outside = max(0, round((len(draws) + 1) * (1 - confidence) / 2) - 1)
    return float(ordered[outside]), float(ordered[-1 - outside])


def placements(positives: Array, negatives: Array) -> tuple[Floats, Floats]:
    """For each score, falling: the share of negatives that a positive with it beats, and the share
    of positives that beat a negative with it. Ties count half. The mean of either is the AUC."""
    beaten = 1 - (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    return beaten, (np.cumsum(positives) - positives / 2) / positives.sum()


def variance_of_mean(values: Floats) -> float:
    """DeLong's variance is this for the positives' placements plus this for the negatives'."""
    return float(values.var(ddof=1)) / len(values)


def auc_score_bounds(auc: float, positives: int, negatives: int, z: float) -> tuple[float, float]:
    """The true areas from which `auc` lies within `z` standard errors, by Newcombe's variance."""

    def is_plausible(area: float) -> bool:
        shared = ((positives + negatives) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return (auc - area) ** 2 <= z * z * area * (1 - area) * (1 + shared) / (
            positives * negatives
        )

    def edge(inside: float, outside: float) -> float:
        for _ in range(60):
            halfway = (inside + outside) / 2
            inside, outside = (halfway, outside) if is_plausible(halfway) else (inside, halfway)
        return inside

    return edge(auc, 0.0), edge(auc, 1.0)


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided chance of so uneven a split of fair coin tosses."""
    tosses, fewer = wins + losses, min(wins, losses)
    if tosses - 2 * fewer <= 1:
        return 1.0
    ways = math.lgamma(tosses + 1) - math.lgamma(fewer + 1) - math.lgamma(tosses - fewer + 1)
    # Each term of the tail is a multiple of the one before. Past these they add nothing to a float.
    counts = np.arange(fewer, max(0, fewer - 50 - 10 * math.isqrt(tosses)), -1)
    tail = 1 + np.cumprod(counts / (tosses - counts + 1)).sum()
    return min(1.0, 2 * math.exp(ways - tosses * math.log(2)) * float(tail))
