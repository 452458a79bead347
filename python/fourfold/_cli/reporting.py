"""From counts to a report, saved counts and an exit status."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._inference.gates import Requirement, check_answerable, judge
from .._reports import Gate, render
from .._sources.labels import spelled_like
from .._types import Case, ReportFormat
from . import GATE_FAILED, SUCCESS
from .counts import Counts
from .label_options import without_labels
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
    labels: list[str] | None
    sort: str | None
    limit: int | None
    digits: int

    def check(self, counts: Counts, has_groups: bool) -> None:
        """Refuses gates that such counts cannot answer. Blank ones will do, ahead of a scan."""
        check_answerable(counts.confusion, counts.curve, [*self.overall, *self.each])
        if counts.confusion is None and self.labels is not None:
            raise without_labels("--labels")
        if self.each and not has_groups:
            raise ValueError("--require-each needs groups. Count with --by.")

    def publish(self, counts: Counts, case: Case | None = None) -> int:
        confusion, curve = counts.confusion, counts.curve
        labels = None if confusion is None else spelled_like(self.labels, confusion.labels, case)
        gates = judge(confusion, curve, self.overall, self.each, self.min_rows, labels)
        report = render(
            confusion,
            curve,
            self.format,
            labels=labels,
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


def _failure(gate: Gate) -> str:
    group = "" if gate.group is None else f" in group {', '.join(map(repr, gate.group))}"
    value = "undefined" if math.isnan(gate.value) else repr(gate.value)
    reason = f": {gate.reason}" if gate.reason else ""
    return f"Failed: {gate.requirement}{group} (it is {value}{reason})."
