"""The grammar of gates: `metric[class].part >= number`, where the class and part are optional."""

import math
import operator
import re
from typing import Literal, NamedTuple

from .. import _core

DROPPED_RATE = "dropped_rate"
_OF_THE_DATA = {DROPPED_RATE: (0.0, 1.0), "rows": (0.0, math.inf)}
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(
    r"""\s* (?P<metric> \w+ )
    (?: \[ (?P<label> .+ ) \] )?
    (?P<change> \.change )?
    (?: \. (?P<end> low | high ) )?
    \s* (?P<comparison> [<>]=? )
    \s* (?P<bound> [-+]? (?: \d+ (?: \.\d* )? | \.\d+ ) (?: [eE] [-+]? \d+ )? ) \s*""",
    re.ASCII | re.VERBOSE | re.DOTALL,
)


class Requirement(NamedTuple):
    metric: str
    comparison: str
    bound: float
    label: str | None = None
    """The class, as it was written."""
    is_change: bool = False
    end: str | None = None
    """"low" or "high", for an end of the interval."""

    def __str__(self) -> str:
        label = "" if self.label is None else f"[{self.label}]"
        part = ".change" * self.is_change + (f".{self.end}" if self.end else "")
        return f"{self.metric}{label}{part}{self.comparison}{repr(self.bound).removesuffix('.0')}"

    @property
    def is_of_the_data(self) -> bool:
        return self.metric in _OF_THE_DATA

    @property
    def is_a_floor(self) -> bool:
        return self.comparison.startswith(">")

    @property
    def bounds_dropped_rows(self) -> bool:
        return self.metric == DROPPED_RATE and not self.is_a_floor

    def status(self, value: float) -> Literal["passed", "failed"]:
        return "passed" if _COMPARISONS[self.comparison](value, self.bound) else "failed"


def parse_requirement(text: str) -> Requirement:
    if not isinstance(text, str) or not (parts := _FORM.fullmatch(text)):
        raise ValueError(
            f"{text!r:.200} is no requirement. Write a metric, one of >= > <= <, and a number, as "
            "in 'f1_macro>=0.9', 'recall[fraud].low>=0.8' or 'f1.change.low>=-0.01', in quotes so "
            "that the shell leaves it alone."
        )
    metric, label, change, end, comparison, bound = parts.groups()
    requirement = Requirement(metric, comparison, float(bound), label, bool(change), end)
    if requirement.is_of_the_data:
        if label is not None or change or end:
            raise ValueError(f"{text!r} is no requirement: {metric} has no class and no part.")
        low, high = _OF_THE_DATA[metric]
    else:
        facts = _core.Metric(metric)
        if label is not None and not facts.has_a_class:
            raise ValueError(
                f"{text!r} names a class, but {metric} is of all classes. Use a metric of one "
                "class, such as recall."
            )
        low, high = facts.range
    if change:
        metric, low, high = f"a change in {metric}", low - high, high - low
    if not (math.isfinite(requirement.bound) and low <= requirement.bound <= high):
        raise ValueError(
            f"{text!r} has a bound outside the range of {metric}, {low:g} to {high:g}."
        )
    return requirement
