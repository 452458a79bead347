"""What every comparison of two models that saw the same rows shares."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .._types import Array, Data, Floats
from . import statistics
from .intervals import Intervals
from .reasons import no_interval

RESAMPLES = 2000
FEWEST_BUCKETS = 10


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


class Tests(NamedTuple):
    """Of one metric, with an entry for each group. All figures are NaN where no test holds."""

    a: Floats
    b: Floats
    lows: Floats
    highs: Floats
    p_values: Floats
    words: Array
    """The method, or else the reason why none holds."""

    @classmethod
    def refused(cls, reason: str, groups: int) -> Self:
        a, b, lows, highs, p_values = np.full((5, groups), np.nan)
        return cls(a, b, lows, highs, p_values, np.full(groups, reason, object))

    @classmethod
    def of(cls, numbers: Floats, words: list[str], settings: Settings) -> Self:
        """`numbers` has a row of the fields of the native `Change` for each group."""
        methods, figures = np.array(words, object), np.full((3, len(words)), np.nan)
        are_tested, are_signs = ~np.isnan(numbers[:, 0]), methods == "McNemar"
        for test, chosen in (_mcnemar, are_signs), (_student, are_tested & ~are_signs):
            if chosen.any():
                figures[:, chosen] = test(numbers[chosen, 2:], settings)
        methods[are_tested] = [word.lower() for word in methods[are_tested]]
        return cls(numbers[:, 0], numbers[:, 1], figures[0], figures[1], figures[2], methods)

    @property
    def differences(self) -> Intervals:
        values = self.b - self.a
        lows, highs = np.minimum(self.lows, values), np.maximum(self.highs, values)
        return Intervals(values, lows, highs, self.words)

    def single(self, metric: str, rows: int, dropped: int) -> Comparison:
        ends, word = [column.item() for column in self.differences[:3]], str(self.words.item())
        if np.isnan(self.a.item()):
            raise no_interval(f"The difference in {metric}", word)
        a, b, p_value = self.a.item(), self.b.item(), self.p_values.item()
        return Comparison._make([a, b, *ends, p_value, word, rows, dropped])


def _student(numbers: Floats, settings: Settings) -> list[Floats]:
    centre, variance, freedom = numbers.T
    z, error = statistics.normal_quantile(settings.confidence), np.sqrt(variance)
    reach = np.where(variance > 0, error * statistics.student_quantile(z, freedom), 0)
    p_values = [
        statistics.student_p_value(mean / spread, own) if spread else float(mean == 0)
        for mean, spread, own in np.column_stack([centre, error, freedom]).tolist()
    ]
    low, high = _core.Metric(settings.metric).range
    ends = np.maximum(centre - reach, low - high), np.minimum(centre + reach, high - low)
    return [*ends, np.array(p_values)]


def _mcnemar(numbers: Floats, settings: Settings) -> list[Floats]:
    """The interval is Agresti and Min's, which adds half a row to each of the four cells."""
    gains, losses, rows = numbers.T
    centre = (gains - losses) / (rows + 2)
    variance = ((gains + losses + 1) / (rows + 2) - centre**2) / (rows + 2)
    reach = statistics.normal_quantile(settings.confidence) * np.sqrt(variance)
    sign_test = cache(statistics.sign_test)  # Small groups have few distinct splits.
    p_values = [sign_test(int(won), int(lost)) for won, lost in numbers[:, :2].tolist()]
    return [np.maximum(centre - reach, -1), np.minimum(centre + reach, 1), np.array(p_values)]
