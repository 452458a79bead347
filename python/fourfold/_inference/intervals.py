"""Confidence intervals from counts. docs/uncertainty.md has the methods and their coverage."""

import math
from typing import NamedTuple

import numpy as np

from .. import _core
from .._errors import ArgumentError
from .._types import Array, Data, Floats
from . import statistics
from .reasons import no_interval

RESAMPLES = 1000
CONFIDENCE = 0.95

_ENOUGH_FOR_WILSON = 15
"""With fewer hits or misses than this, Wilson's interval covers under 93% of some true shares."""
_EXTRA_ROWS = 0.75
"""What each end allows of a row that would move it outwards. Half a row covers too little, and a
whole one, which for a share gives Clopper and Pearson's interval, is wider than it need be."""


class Interval(NamedTuple):
    """A metric's value, the ends of its confidence interval, and how those were found."""

    value: float
    low: float
    high: float
    method: str

    def __str__(self) -> str:
        return f"{self.value:.4f} [{self.low:.4f}, {self.high:.4f}]"


class Intervals(NamedTuple):
    """Of one metric, with an entry for each group. The ends are NaN where there are none."""

    values: Floats
    lows: Floats
    highs: Floats
    words: Array
    """The method, or else the reason why none holds."""

    def pick(self, places: list[int]) -> Intervals:
        return Intervals(*(column[places] for column in self))

    def single(self, metric: str) -> Interval:
        (value,), (low,), (high,), (word,) = (column.tolist() for column in self)
        if math.isnan(low):
            raise no_interval(metric, word)
        return Interval(value, low, high, word)


def check_averaged(labels: Data, *metrics: str) -> None:
    if labels is not None and not any(_core.Metric(metric).is_average for metric in metrics):
        raise ArgumentError(
            f"labels picks the classes of an average such as f1_micro, and {metrics[0]} is none."
        )


def intervals(
    metric: str, values: Floats, variation: tuple[Floats, list[str]], confidence: float
) -> Intervals:
    """`variation` has a row of the fields of the native `Variation` for each of the `values`."""
    facts, z = _core.Metric(metric), statistics.normal_quantile(confidence)
    numbers, words = variation[0], np.array(variation[1], object)
    is_share, is_given = np.isfinite(numbers[:, 7]), np.isfinite(numbers[:, 0])
    ends = np.full((2, len(values)), np.nan)
    with np.errstate(all="ignore"):
        if is_share.any():
            shares, rows = numbers[is_share, 0], numbers[is_share, 7]
            ends[0, is_share], ends[1, is_share], words[is_share] = _of_shares(shares, rows, z)
        if (is_other := is_given & ~is_share).any():
            ends[:, is_other] = _of_variations(facts, numbers[is_other], z)
            words[is_other] = [word.lower() for word in words[is_other]]
    low, high = np.clip(np.sort(facts.sign * ends, axis=0), *facts.range)
    return Intervals(values, np.minimum(low, values), np.maximum(high, values), words)


def _of_shares(shares: Floats, rows: Floats, z: float) -> tuple[Floats, Floats, Array]:
    hits, misses = shares * rows, (1 - shares) * rows
    lows, highs = statistics.wilson(shares, rows, z)
    if (are_few := np.minimum(hits, misses) < _ENOUGH_FOR_WILSON - 1e-6).any():
        lows = np.where(are_few, 1 / (1 + statistics.beta_odds(misses + 1, hits, z)), lows)
        highs = np.where(are_few, 1 / (1 + 1 / statistics.beta_odds(hits + 1, misses, z)), highs)
    return lows, highs, np.where(are_few, "beta", "wilson")


def _of_variations(facts: _core.Metric, numbers: Floats, z: float) -> Floats:
    """Each end is a quantile of the beta distribution with the mean and the variance that the
    metric would have with part of one more row against it."""
    value, bias, variance, freedom, down, up, slack, _ = numbers.T
    least, most = sorted(facts.sign * end for end in facts.range)
    is_ratio = math.isinf(most) and not facts.is_of_scores
    # With a far end, a beta distribution is a gamma one. A ratio r comes as r / (r + 1).
    span = 1.0 if is_ratio else 1e9 * (value + up) if math.isinf(most) else most - least
    centre = np.clip((value - bias - least) / span, 0, 1)
    variance = variance * (statistics.student_quantile(z, freedom) / z / span) ** 2

    def shapes(step: Floats) -> tuple[Floats, Floats]:
        mean = np.clip(centre + _EXTRA_ROWS * step / span, 0, 1)
        size = mean * (1 - mean) / (variance + _EXTRA_ROWS * (step / span) ** 2 + 1e-60) - 1
        return mean * np.maximum(size, 0), (1 - mean) * np.maximum(size, 0)

    odds = np.array(
        [1 / statistics.beta_odds(*shapes(-down)[::-1], z), statistics.beta_odds(*shapes(up), z)]
    )
    return odds if is_ratio else least + span / (1 + 1 / odds) + [-slack, slack]
