"""From counts to a report, saved counts and an exit status."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._inference.gates import Requirement, Verdict, check_answerable, judge
from .._reports import render
from .._sources.labels import spelled_like
from .._types import Case, ReportFormat
from . import GATE_FAILED, SUCCESS
from .counts import Counts
from .label_options import without_labels
from .output import write_result
from .saved_file import write_counts
from .terminal import say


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
        check_answerable(counts.states, [*self.overall, *self.each])
        if counts.confusion is None and self.labels is not None:
            raise without_labels("--labels")
        if self.each and not has_groups:
            raise ValueError("--require-each needs groups. Count with --by.")

    def publish(self, counts: Counts, case: Case | None = None) -> int:
        confusion = counts.confusion
        labels = None if confusion is None else spelled_like(self.labels, confusion.labels, case)
        gates = judge(counts.states, self.overall, self.each, self.min_rows, labels)
        report = render(
            counts.states,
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
        if verdict := Verdict(gates):
            return SUCCESS
        for line in str(verdict).split("\n"):
            say(line)
        return GATE_FAILED
