"""Requirements such as "f1_macro>=0.9", and whether counts meet them."""

import math
import operator
import re
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _core
from .._confusion import Confusion
from .._curve import Curve
from .._errors import UndefinedMetricWarning
from .._reports import Gate
from .._types import Floats

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(
    r"\s*(\w+)\s*([<>]=?)\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*", re.ASCII
)


class Requirement(NamedTuple):
    metric: str
    comparison: str
    bound: float

    def __str__(self) -> str:
        return f"{self.metric}{self.comparison}{repr(self.bound).removesuffix('.0')}"

    @property
    def is_of_scores(self) -> bool:
        return _core.metric_facts(self.metric)[0] == "scores"

    def status(self, value: float) -> Literal["passed", "failed"]:
        return "passed" if _COMPARISONS[self.comparison](value, self.bound) else "failed"


def parse_requirement(text: str) -> Requirement:
    if not (parts := _FORM.fullmatch(text)):
        raise ValueError(
            f"{text!r} is no requirement. Write a metric, one of >= > <= <, and a number, as in "
            "'f1_macro>=0.9', in quotes so that the shell leaves it alone."
        )
    requirement = Requirement(parts[1], parts[2], float(parts[3]))
    low, high = _core.metric_facts(requirement.metric)[1]
    if not (math.isfinite(requirement.bound) and low <= requirement.bound <= high):
        raise ValueError(
            f"{text!r} has a bound outside the range of {requirement.metric}, {low:g} to {high:g}."
        )
    return requirement


def _values(requirement: Requirement, state: Confusion | Curve, by_group: bool) -> Floats:
    """NaN where the metric is undefined. A class that is undefined within an average counts as 0
    or 1, whichever is worse for the requirement, so that it can never help to meet it."""
    if isinstance(state, Curve):
        return _measured(requirement.metric, state, by_group)
    values = partial(_measured, requirement.metric, state, by_group, pos_label=state.pos_label)
    worse = np.minimum if requirement.comparison.startswith(">") else np.maximum
    worst = worse(values(zero_division=0), values(zero_division=1))
    return np.where(np.isnan(values(zero_division=math.nan)), math.nan, worst)


def _measured(metric: str, state: Confusion | Curve, by_group: bool, **options: Any) -> Floats:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        if not by_group:
            return np.array([state.score(metric, **options)])
        # The public `table` refuses a key that is named like one of its columns.
        _, _, (column,) = state._counts.table((metric,), *options.values())
        return np.asarray(column)


def overall_gate(requirement: Requirement, state: Confusion | Curve) -> Gate:
    value = float(_values(requirement, state, False)[0]) if state.rows else math.nan
    return Gate(str(requirement), None, value, requirement.status(value))


def group_gates(
    requirement: Requirement, state: Confusion | Curve, min_rows: int
) -> Iterator[Gate]:
    keys, sizes, _ = state._counts.groups()
    values = _values(requirement, state, True) if state.rows else np.full(len(sizes), math.nan)
    for key, rows, value in zip(zip(*keys, strict=True), sizes, values.tolist(), strict=True):
        status = "skipped" if rows < min_rows else requirement.status(value)
        yield Gate(str(requirement), key, value, status)
    if not (sizes >= min_rows).any():
        yield Gate(f"{requirement} in some group", None, math.nan, "failed")
