"""Whether counts meet requirements such as "f1_macro>=0.9"."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, Self

import numpy as np

from .. import _core
from .._messages import Message, Option, Phrase
from .._text import printable
from .._types import Array, Data, Floats, GroupLines
from .intervals import CONFIDENCE, Intervals
from .reasons import OTHER_CLASSES, cause
from .requirements import DROPPED_RATE, Requirement


class Gate(NamedTuple):
    """A requirement such as "f1>=0.9", checked on one group, or on all rows if that is None."""

    requirement: str
    group: tuple[Any, ...] | None
    value: float
    status: Literal["passed", "failed", "skipped"]
    reason: str | None = None
    """Why it failed, where its value does not show that."""
    model: str | None = None
    """Which one it is of, where several were checked against a baseline."""

    def __str__(self) -> str:
        group = "" if self.group is None else f" in group {', '.join(map(repr, self.group))}"
        value = "undefined" if math.isnan(self.value) else repr(self.value)
        reason = f": {self.reason}" if self.reason else ""
        model = "" if self.model is None else f" for {self.model!r}"
        return f"{self.status.title()}: {self.requirement}{model}{group} (it is {value}{reason})."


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
    def _intervals(
        self, metrics: tuple[str, ...], labels: Data, confidence: float, *, by_group: bool
    ) -> list[Intervals]: ...
    def _for_named_class(self, text: str) -> Self | None: ...
    def _against_baseline(self) -> Compared | None: ...


class Compared(Protocol):
    """A model beside its baseline."""

    def _baseline(self, *metrics: str) -> Gated: ...
    def _pooled(self) -> Gated: ...
    def _changes(
        self, metric: str, labels: Data, confidence: float, *, by_group: bool
    ) -> tuple[Intervals, Floats]: ...


_MOST_FAILURES_SHOWN = 20
_FEW_DROPPED = Requirement(DROPPED_RATE, "<=", 0.1)
"""What any run with gates has to meet, unless one of them sets another bound."""


def check_answerable(states: Sequence[Gated], requirements: Sequence[Requirement]) -> None:
    """Refuses gates that such counts cannot answer. Blank ones will do, ahead of a scan."""
    for requirement in requirements:
        _states_for(requirement, states)


def _states_for(requirement: Requirement, states: Sequence[Gated]) -> Sequence[Gated]:
    if requirement.is_of_the_data:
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
    reasons: Array
    """Why a value is NaN, or None where it is just undefined."""


def _measure(
    requirement: Requirement, states: Sequence[Gated], labels: Data, by_group: bool
) -> _Measured:
    own, *others = (state._lines((), None, None, by_group=by_group) for state in states)
    keys = list(zip(*own.keys, strict=True)) if by_group else [None]
    sizes, reasons = own.cases + own.dropped, np.full(len(keys), None)
    if not requirement.is_of_the_data:
        values = _figures(requirement, states[0], labels, by_group, reasons)
    elif requirement.metric == DROPPED_RATE:
        dropped = np.max([each.dropped for each in (own, *others)], axis=0)
        with np.errstate(invalid="ignore"):
            values = dropped / (own.rows + own.dropped)
    else:
        values = np.min([each.cases for each in (own, *others)], axis=0).astype(float)
    return _Measured(keys, sizes, values, reasons)


def _figures(
    requirement: Requirement, state: Gated, labels: Data, by_group: bool, reasons: Array
) -> Floats:
    """Fills in the `reasons`."""

    def none(reason: str) -> Floats:
        reasons[:] = reason
        return np.full(len(reasons), math.nan)

    if requirement.label is not None:
        if (of_class := state._for_named_class(requirement.label)) is None:
            return none(f"{requirement.label!r} is no class that these counts score")
        state = of_class
    metric, is_average = requirement.metric, _core.Metric(requirement.metric).is_average
    labels = labels if is_average else None
    least, most = _bounds(metric, state, labels, by_group, reasons)
    found = None
    if requirement.is_change:
        if (pair := state._against_baseline()) is None:
            return none("there is no baseline to compare with")
        base_least, base_most = _bounds(metric, pair._baseline(metric), labels, by_group, reasons)
        least, most = least - base_most, most - base_least
        if is_average or requirement.end:
            found = pair._changes(metric, labels, CONFIDENCE, by_group=by_group)[0]
        if found and is_average:
            # A class that is undefined for both models is the same in both.
            shared = np.nan_to_num(np.subtract(*_filled(metric, pair._pooled(), labels, by_group)))
            are_apart = found.words == OTHER_CLASSES
            least, most = np.where(are_apart, math.nan, [least - shared, most + shared])
            reasons[are_apart] = _in_words(OTHER_CLASSES)
    elif requirement.end:
        [found] = state._intervals((metric,), labels, CONFIDENCE, by_group=by_group)
    values: Floats = least if requirement.is_a_floor else most
    if not (found and requirement.end):
        return values
    ends = found.lows if requirement.end == "low" else found.highs
    lacks_end = np.isnan(ends) & ~np.isnan(values)
    for word in set(found.words[lacks_end]):
        reasons[lacks_end & (found.words == word)] = f"it has no interval, since {_in_words(word)}"
    # An end moves with its value, where that counts an undefined class in the worse way.
    return ends + (values - found.values)


def _in_words(reason: str) -> str:
    return str(Message.of(cause(reason))).rstrip(".")


def _filled(metric: str, state: Gated, labels: Data, by_group: bool) -> list[Floats]:
    """An average, with each undefined class as 0 and then as 1."""
    return [state._lines((metric,), labels, own, by_group=by_group).figures[0] for own in (0, 1)]


def _bounds(metric: str, state: Gated, labels: Data, by_group: bool, reasons: Array) -> Floats:
    """The least and the most that a figure can be, whatever an undefined class would have had."""
    facts, own = _core.Metric(metric), state._lines((metric,), labels, None, by_group=by_group)
    bounds, is_undefined = np.array(2 * own.figures), np.isnan(own.figures[0])
    if facts.is_average:
        bounds = np.sort(_filled(metric, state, labels, by_group), axis=0)
        is_undefined |= np.isnan(
            state._lines((metric,), labels, math.nan, by_group=by_group).figures[0]
        )
    has_one_class = (own.true_classes == 1) & facts.needs_two_classes
    reasons[has_one_class] = "the truth has one class"
    return np.where(is_undefined | has_one_class, math.nan, bounds)


def _gates(requirement: Requirement, found: _Measured) -> Iterator[Gate]:
    text = str(requirement)
    for key, value, reason in zip(found.keys, found.values.tolist(), found.reasons, strict=True):
        yield Gate(text, key, value, requirement.status(value), reason)


def _group_gates(requirement: Requirement, found: _Measured, min_rows: int) -> Iterator[Gate]:
    for gate, rows in zip(_gates(requirement, found), found.rows, strict=True):
        yield gate if rows >= min_rows else gate._replace(status="skipped", reason=None)
    if not (found.rows >= min_rows).any():
        yield Gate(f"{requirement} in some group", None, math.nan, "failed")
