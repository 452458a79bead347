"""From counts to a report, saved counts and an exit status."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._confusion import Confusion
from .._curve import Curve
from .._reports import Gate, render
from .._types import ReportFormat
from . import GATE_FAILED, SUCCESS
from .counts import Counts
from .gates import Requirement, group_gates, overall_gate
from .output import write_result
from .saved_file import write_counts
from .terminal import say

_MOST_FAILURES_SHOWN = 20


@dataclass(frozen=True)
class Reporting:
    format: ReportFormat
    output: Path | None
    save: Path | None
    overall: Sequence[Requirement]
    each: Sequence[Requirement]
    min_rows: int
    sort: str | None
    limit: int | None
    digits: int

    def check(self, counts: Counts, has_groups: bool) -> None:
        """Refuses gates that such counts cannot answer. Blank ones will do, ahead of a scan."""
        for requirement in (*self.overall, *self.each):
            _state_for(requirement, counts)
        if self.each and not has_groups:
            raise ValueError("--require-each needs groups. Count with --by.")

    def publish(self, counts: Counts) -> int:
        gates = [overall_gate(each, _state_for(each, counts)) for each in self.overall]
        for each in self.each:
            gates += group_gates(each, _state_for(each, counts), self.min_rows)
        report = render(
            counts.confusion,
            counts.curve,
            self.format,
            sort=self.sort,
            limit=self.limit,
            digits=self.digits,
            gates=gates,
        )
        write_result(report, self.output, self.format)
        # Last, so that a merge into a running total can be run again after an error.
        if self.save:
            write_counts(self.save, counts)
        failures = [gate for gate in gates if gate.status == "failed"]
        for gate in failures[:_MOST_FAILURES_SHOWN]:
            say(_failure(gate))
        if len(failures) > _MOST_FAILURES_SHOWN:
            say(f"And {len(failures) - _MOST_FAILURES_SHOWN:,} more failed.")
        return GATE_FAILED if failures else SUCCESS


def _state_for(requirement: Requirement, counts: Counts) -> Confusion | Curve:
    state = counts.curve if requirement.is_of_scores else counts.confusion
    if state is None:
        option = "--score" if requirement.is_of_scores else "--pred"
        raise ValueError(f"The requirement {requirement} needs {option}.")
    return state


def _failure(gate: Gate) -> str:
    group = "" if gate.group is None else f" in group {', '.join(map(repr, gate.group))}"
    value = "undefined" if math.isnan(gate.value) else repr(gate.value)
    return f"Failed: {gate.requirement}{group} (it is {value})."
