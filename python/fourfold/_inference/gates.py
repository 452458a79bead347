"""Requirements such as "f1_macro>=0.9", and whether counts meet them."""

import math
import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _core
from .._confusion import Confusion
from .._curve import Curve
from .._reports import Gate
from .._types import Array, Data, Floats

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

    def status(self, value: float) -> Literal["passed", "failed"]:
        return "passed" if _COMPARISONS[self.comparison](value, self.bound) else "failed"


DROPPED_RATE = "dropped_rate"
_FEW_DROPPED = Requirement(DROPPED_RATE, "<=", 0.1)
"""What any run with gates has to meet, unless one of them sets another bound."""


def parse_requirement(text: str) -> Requirement:
    if not (parts := _FORM.fullmatch(text)):
        raise ValueError(
            f"{text!r} is no requirement. Write a metric, one of >= > <= <, and a number, as in "
            "'f1_macro>=0.9', in quotes so that the shell leaves it alone."
        )
    requirement = Requirement(parts[1], parts[2], float(parts[3]))
    is_of_data = requirement.metric == DROPPED_RATE
    low, high = (0, 1) if is_of_data else _core.Metric(requirement.metric).range
    if not (math.isfinite(requirement.bound) and low <= requirement.bound <= high):
        raise ValueError(
            f"{text!r} has a bound outside the range of {requirement.metric}, {low:g} to {high:g}."
        )
    return requirement


def check_answerable(
    confusion: Confusion | None, curve: Curve | None, requirements: Sequence[Requirement]
) -> None:
    """Refuses gates that such counts cannot answer. Blank ones will do, ahead of a scan."""
    for requirement in requirements:
        _states_for(requirement, confusion, curve)


def _states_for(
    requirement: Requirement, confusion: Confusion | None, curve: Curve | None
) -> list[Confusion | Curve]:
    if requirement.metric == DROPPED_RATE:
        return [state for state in (confusion, curve) if state is not None]
    is_of_scores = _core.Metric(requirement.metric).is_of_scores
    if (state := curve if is_of_scores else confusion) is None:
        option = "--score" if is_of_scores else "--pred"
        raise ValueError(f"The requirement {requirement} needs {option}.")
    return [state]


def judge(
    confusion: Confusion | None,
    curve: Curve | None,
    overall: Sequence[Requirement],
    each: Sequence[Requirement],
    min_rows: int,
    labels: Data = None,
) -> list[Gate]:
    def gates(requirement: Requirement, by_group: bool) -> Iterator[Gate]:
        states = _states_for(requirement, confusion, curve)
        found = _measure(requirement, states, labels, by_group)
        return (
            _group_gates(requirement, found, min_rows) if by_group else _gates(requirement, found)
        )

    judged = [gate for requirement in overall for gate in gates(requirement, False)]
    judged += [gate for requirement in each for gate in gates(requirement, True)]
    bounds = (own for own in (*overall, *each) if own.metric == DROPPED_RATE)
    if judged and not any(bound.comparison.startswith("<") for bound in bounds):
        reason = "too many rows were dropped; a gate on dropped_rate sets another bound"
        unasked = [*gates(_FEW_DROPPED, False), *(gates(_FEW_DROPPED, True) if each else ())]
        failed = (gate for gate in unasked if gate.status == "failed" and gate.value > 0)
        judged += (gate._replace(reason=reason) for gate in failed)
    return judged


class _Measured(NamedTuple):
    """For each group, or for all rows as one with the key None."""

    keys: Sequence[tuple[Any, ...] | None]
    rows: Array
    """Those that were dropped too, so that dropping cannot get a group skipped."""
    values: Floats
    has_one_class: Array


def _measure(
    requirement: Requirement, states: list[Confusion | Curve], labels: Data, by_group: bool
) -> _Measured:
    state, metric = states[0], requirement.metric
    if by_group:
        lines = [own._lines((), _options(own, None, None)) for own in states]
        keys: list[Any] = list(zip(*lines[0].keys, strict=True))
        sizes = np.array([[own.rows, own.dropped] for own in lines])
        true_classes = lines[0].true_classes
    else:
        keys, sizes = [None], np.array([[[own.rows], [own.dropped]] for own in states])
        support: Any = state.tp + state.fn if isinstance(state, Confusion) else []
        true_classes = np.array([np.count_nonzero(support)])
    rows, has_one_class = sizes[0].sum(0), np.zeros(len(keys), bool)
    if metric == DROPPED_RATE:
        with np.errstate(invalid="ignore"):
            return _Measured(keys, rows, sizes[:, 1].max(0) / rows, has_one_class)

    def values(zero_division: float | None) -> Floats:
        options = _options(state, labels, zero_division)
        if not state.rows:
            return np.full(len(keys), math.nan)
        if by_group:
            return state._lines((metric,), options).figures[0]
        if isinstance(state, Curve):
            return np.array([state._counts.score(metric)])
        return np.array([state._counts.score(metric, options)[0]])

    facts, found = _core.Metric(metric), values(None)
    if facts.is_average:
        # A class that is undefined counts as 0 or 1, whichever is worse for the requirement.
        worse = np.minimum if requirement.comparison.startswith(">") else np.maximum
        is_undefined = np.isnan(found) | np.isnan(values(math.nan))
        found = np.where(is_undefined, math.nan, worse(values(0), values(1)))
    has_one_class = (true_classes == 1) & facts.needs_two_classes
    return _Measured(keys, rows, np.where(has_one_class, math.nan, found), has_one_class)


def _options(state: Confusion | Curve, labels: Data, zero_division: float | None) -> Any:
    return (state.pos_label, labels, zero_division) if isinstance(state, Confusion) else False


def _gates(requirement: Requirement, found: _Measured) -> Iterator[Gate]:
    for key, value, is_alone in zip(
        found.keys, found.values.tolist(), found.has_one_class, strict=True
    ):
        reason = "the truth has one class" if is_alone else None
        yield Gate(str(requirement), key, value, requirement.status(value), reason)


def _group_gates(requirement: Requirement, found: _Measured, min_rows: int) -> Iterator[Gate]:
    for gate, rows in zip(_gates(requirement, found), found.rows, strict=True):
        yield gate if rows >= min_rows else gate._replace(status="skipped", reason=None)
    if not (found.rows >= min_rows).any():
        yield Gate(f"{requirement} in some group", None, math.nan, "failed")
