"""What every comparison of two models that saw the same rows shares."""

import math
from typing import NamedTuple

import numpy as np

from .. import _core
from .._types import Array, Data, Floats
from . import statistics
from .joint import Units
from .reasons import no_interval

RESAMPLES = 2000
FEWEST_BUCKETS = 10
_FEWEST_OF_A_CLASS = 5
"""With the positives in 2 or 3 clusters, 27% or 14% of equal models would be called different."""


class Comparison(NamedTuple):
    """Each model's metric, `b - a` with its confidence interval, and the two-sided p-value."""

    a: float
    b: float
    difference: float
    low: float
    high: float
    p_value: float
    method: str
    rows: int
    dropped: int

    def __str__(self) -> str:
        return (
            f"a {self.a:.4f}, b {self.b:.4f}, difference {self.difference:+.4f} "
            f"[{self.low:+.4f}, {self.high:+.4f}], p = {self.p_value:.3g} ({self.method})"
        )


class Settings(NamedTuple):
    metric: str
    confidence: float
    resamples: int = RESAMPLES
    seed: int | None = 0
    labels: Data = None


type Test = tuple[tuple[float, float], float, str]
"""The ends of the difference's interval, the p-value and the method."""


def comparison(values: list[float], test: Test) -> Comparison:
    """Its rows are left for the caller to fill in."""
    ((low, high), p_value, method), difference = test, values[1] - values[0]
    low, high = min(low, difference), max(high, difference)
    return Comparison(values[0], values[1], difference, low, high, p_value, method, 0, 0)


def check_spread(is_positive: Array, units: Units, metric: str) -> None:
    """A few clusters that hold all of a class hide how it varies, since its influences cancel."""
    weights, _, buckets = units
    if buckets is None:
        return
    for side in (is_positive, ~is_positive):
        sizes = np.bincount(buckets[side], None if weights is None else weights[side])
        if np.count_nonzero(sizes) in range(1, _FEWEST_OF_A_CLASS):
            raise no_interval(f"The difference in {metric}", "ClassInFewClusters")


def t_test(
    centre: float, gains: Floats, units: Units, unseen: float, settings: Settings
) -> tuple[tuple[float, float], float]:
    """`gains` has each unit's influence on the difference, and is used up. `unseen` is added to the
    variance, for the rows that a small sample may happen to lack."""
    weights, squares, buckets = units
    if buckets is not None:
        sizes = np.bincount(buckets, weights)
        sums = np.bincount(buckets, gains if weights is None else weights * gains)[sizes > 0]
        if len(sums) < FEWEST_BUCKETS:
            raise no_interval(f"The difference in {settings.metric}", "FewClusters")
        sums /= 1 - sizes[sizes > 0] / sizes.sum()
        terms, rows = (sums - sums.mean()) ** 2 * (1 - 1 / len(sums)), None
    elif weights is None:
        terms, rows = np.square(gains, out=gains), None
    else:
        squares = weights if squares is None else squares
        terms = squares * gains * gains
        rows = np.divide(
            np.square(weights, dtype=float), squares, out=np.ones(len(terms)), where=squares > 0
        )
    variance = float(terms.sum()) + unseen
    if variance == 0:
        return (centre, centre), float(centre == 0)
    # A few units that dominate the variance leave it as unsure as few units would.
    lumps = float(np.einsum("i,i", terms, terms if rows is None else terms / rows)) + unseen**2 / 4
    freedom = min(2 * variance**2 / lumps, len(terms) - 1 if buckets is not None else math.inf)
    z, error = statistics.normal_quantile(settings.confidence), math.sqrt(variance)
    reach = error * float(statistics.student_quantile(z, np.array(freedom)))
    low, high = _core.Metric(settings.metric).range
    ends = max(centre - reach, low - high), min(centre + reach, high - low)
    return ends, statistics.student_p_value(centre / error, freedom)
