"""Requirements such as "f1_macro>=0.9", and whether counts meet them."""

import math
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from .. import _core
from .._messages import Message, Option, Phrase
from .._text import printable
from .._types import Array, Data, Floats, GroupLines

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
    def bounds_dropped_rows(self) -> bool:
        return self.metric == DROPPED_RATE and self.comparison.startswith("<")

    def status(self, value: float) -> Literal["passed", "failed"]:
        return "passed" if _COMPARISONS[self.comparison](value, self.bound) else "failed"


class Gate(NamedTuple):
    """A requirement such as "f1>=0.9", checked on one group, or on all rows if that is None."""

    requirement: str
    group: tuple[Any, ...] | None
    value: float
    status: Literal["passed", "failed", "skipped"]
    reason: str | None = None
    """Why it failed, where its value does not show that."""

    def __str__(self) -> str:
        group = "" if self.group is None else f" in group {', '.join(map(repr, self.group))}"
        value = "undefined" if math.isnan(self.value) else repr(self.value)
        reason = f": {self.reason}" if self.reason else ""
        return f"{self.status.title()}: {self.requirement}{group} (it is {value}{reason})."


@dataclass(frozen=True)
class Verdict:
    """Some gates, judged. It is true if none failed, and as text it names those that did."""

    gates: Sequence[Gate]

    def __bool__(self) -> bool:
        return all(gate.status != "failed" for gate in self.gates)

    def __repr__(self) -> str:
        failures = [gate for gate in self.gates if gate.status == "failed"]
        lines = [printable(str(gate)) for gate in failures[:_MOST_FAILURES_SHOWN]]
        if len(failures) > len(lines):
            lines.append(f"And {len(failures) - len(lines):,} more failed.")
        return "\n".join(lines) or "No gate failed."


class Gated(Protocol):
    def _answers(self, metric: _core.Metric) -> bool: ...
    def _lines(
        self, metrics: tuple[str, ...], labels: Data, zero_division: float | None, *, by_group: bool
    ) -> GroupLines: ...


_MOST_FAILURES_SHOWN = 20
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


def check_answerable(states: Sequence[Gated], requirements: Sequence[Requirement]) -> None:
    """Refuses gates that such counts cannot answer. Blank ones will do, ahead of a scan."""
    for requirement in requirements:
        _states_for(requirement, states)


def _states_for(requirement: Requirement, states: Sequence[Gated]) -> Sequence[Gated]:
    if requirement.metric == DROPPED_RATE:
        return states
    return states_for(requirement.metric, states, f"The requirement {requirement}")


def states_for(name: str, states: Sequence[Gated], purpose: str) -> Sequence[Gated]:
    """The first that can give a metric."""
    metric = _core.Metric(name)
    if not (able := [state for state in states if state._answers(metric)]):
        scores, labels = (
            Phrase("scores", command="--score"),
            Phrase("predicted labels", command="--pred"),
        )
        needed = scores if metric.is_of_scores else labels
        if metric.is_of_class_scores:
            needed = Phrase("a score for each class", command="--scores")
        raise ValueError(Message.of(t"{purpose} needs {needed}."))
    return able[:1]


def check_are_classes(labels: Data, classes: list[Any]) -> None:
    """A misspelt label would drop out of a pooled average, and take its mistakes along."""
    listed = [] if labels is None or not classes else _core.plain_labels(labels)
    if absent := sorted(set(listed) - set(classes), key=listed.index):
        raise ValueError(
            Message.of(
                t"{Option('labels')} has {repr(absent)[1:-1]:.200}, which no row has. Check the "
                t"spelling, or name all the classes with {Option('classes')}."
            )
        )


def judge(
    states: Sequence[Gated],
    overall: Sequence[Requirement],
    each: Sequence[Requirement],
    min_rows: int,
    labels: Data = None,
) -> list[Gate]:
    def gates(requirement: Requirement, by_group: bool) -> Iterator[Gate]:
        found = _measure(requirement, _states_for(requirement, states), labels, by_group)
        return (
            _group_gates(requirement, found, min_rows) if by_group else _gates(requirement, found)
        )

    judged = [gate for requirement in overall for gate in gates(requirement, False)]
    judged += [gate for requirement in each for gate in gates(requirement, True)]
    if judged:
        # A bound that is named for all rows, or for each group, holds for the other too.
        named = [[own for own in gated if own.bounds_dropped_rows] for gated in (overall, each)]
        bound = next(iter(named[0] + named[1]), _FEW_DROPPED)
        unasked = [*(() if named[0] else gates(bound, False))]
        unasked += gates(bound, True) if each and not named[1] else ()
        reason = "too many rows were dropped; a gate on dropped_rate sets another bound"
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
    requirement: Requirement, states: Sequence[Gated], labels: Data, by_group: bool
) -> _Measured:
    metrics = () if requirement.metric == DROPPED_RATE else (requirement.metric,)

    def lines(state: Gated, zero_division: float | None) -> GroupLines:
        return state._lines(metrics, labels, zero_division, by_group=by_group)

    own, *others = (lines(state, None) for state in states)
    keys = list(zip(*own.keys, strict=True)) if by_group else [None]
    rows = own.rows + own.dropped
    if not metrics:
        dropped = np.max([each.dropped for each in (own, *others)], axis=0)
        with np.errstate(invalid="ignore"):
            return _Measured(keys, rows, dropped / rows, np.zeros(len(keys), bool))
    facts, (values,) = _core.Metric(requirement.metric), own.figures
    if facts.is_average:
        # A class that is undefined counts as 0 or 1, whichever is worse for the requirement.
        as_0, as_1, without = (lines(states[0], value).figures[0] for value in (0, 1, math.nan))
        worse = np.minimum if requirement.comparison.startswith(">") else np.maximum
        values = np.where(np.isnan(values) | np.isnan(without), math.nan, worse(as_0, as_1))
    has_one_class = (own.true_classes == 1) & facts.needs_two_classes
    return _Measured(keys, rows, np.where(has_one_class, math.nan, values), has_one_class)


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
