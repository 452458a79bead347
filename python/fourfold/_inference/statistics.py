"""The distributions and variance formulas that intervals and comparisons rest on."""

import math
import numbers
from collections.abc import Callable

import numpy as np

from .._errors import ArgumentError
from .._messages import Message, Option
from .._types import Array, Floats

_DRAWN_AT_ONCE = 1 << 20
_MANY = 1e12
_LEAST_SHAPE = 0.25
"""Below this, a cube root is too far from normal."""


def check_confidence(confidence: float) -> None:
    if not isinstance(confidence, numbers.Real) or not 0 < confidence < 1:
        raise ArgumentError(f"confidence has to lie between 0 and 1, not {confidence!r}.")


def check_whole_number(name: str, number: int) -> None:
    if isinstance(number, bool) or not isinstance(number, numbers.Integral) or number < 0:
        cause = f"has to be a whole number from 0 up, not {number!r:.60}."
        raise ArgumentError(Message.of(t"{Option(name)} {cause}"))


def check_settings(confidence: float, resamples: int, seed: int | None) -> None:
    check_confidence(confidence)
    if not isinstance(resamples, numbers.Integral) or not 100 <= resamples <= 10**7:
        raise ArgumentError(f"resamples has to be from 100 to 10,000,000, not {resamples!r}.")
    if seed is not None and not (isinstance(seed, numbers.Integral) and seed >= 0):
        raise ArgumentError(f"seed has to be a whole number from 0 up, not {seed!r}.")


def normal_quantile(confidence: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    from statistics import NormalDist

    return -NormalDist().inv_cdf((1 - confidence) / 2)


def student_quantile(z: float, freedom: Floats) -> Floats:
    """That of Student's t which matches the normal `z`. It errs a little on the wide side."""
    freedom = np.clip(freedom, 1, _MANY)
    return np.asarray(np.sqrt(freedom * np.expm1(z * z / (freedom - 0.5))))


def student_p_value(t: float, freedom: float) -> float:
    """Two-sided. It inverts `student_quantile`, so a test agrees with its interval."""
    freedom = min(max(freedom, 1), _MANY)
    return math.erfc(math.sqrt((freedom - 0.5) * math.log1p(t * t / freedom) / 2))


def wilson(share: Floats, rows: Floats, z: float) -> tuple[Floats, Floats]:
    centre = share + z * z / (2 * rows)
    reach = z * np.sqrt(share * (1 - share) / rows + z * z / (4 * rows * rows))
    return (centre - reach) / (1 + z * z / rows), (centre + reach) / (1 + z * z / rows)


def beta_odds(a: Floats, b: Floats, z: float) -> Floats:
    """The odds at the upper quantile of a beta distribution, by Paulson's cube roots of gammas."""
    spread_a, spread_b = 1 / (9 * np.maximum(a, _LEAST_SHAPE)), 1 / (9 * np.maximum(b, 1e-9))
    mean_a, mean_b = 1 - spread_a, 1 - spread_b
    divisor = mean_b * mean_b - z * z * spread_b
    is_finite = (divisor > 0) & (mean_b > 0)
    squares = mean_a**2 * spread_b + divisor * spread_a
    root = (mean_a * mean_b + z * np.sqrt(squares)) / divisor
    return np.asarray(np.where(is_finite, spread_b / spread_a * root**3, np.inf))


def redraw(
    shapes: Array, statistic: Callable[[Floats], Floats], resamples: int, seed: int | None
) -> Floats:
    """The statistic of many gamma draws, which as weights make a Bayesian bootstrap."""
    random = np.random.default_rng(seed)
    step = max(1, _DRAWN_AT_ONCE // len(shapes))
    sizes = [min(step, resamples - done) for done in range(0, resamples, step)]
    return np.concatenate(
        [statistic(random.standard_gamma(shapes, (n, len(shapes)))) for n in sizes]
    )


def middle(draws: Floats, confidence: float) -> tuple[float, float]:
    """The ends of the central share of the draws."""
    ordered = np.sort(draws)
    outside = max(0, round((len(draws) + 1) * (1 - confidence) / 2) - 1)
    return float(ordered[outside]), float(ordered[-1 - outside])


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


def holm(p_values: Floats) -> Floats:
    """Adjusted for how many there are, by Holm's method. A NaN is no test, and stays as it is."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = p_values.copy()
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
