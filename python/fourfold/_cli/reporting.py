"""From counts to a report, saved counts and an exit status."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from .._inference.gates import (
    Verdict,
    check_answerable,
    check_are_classes,
    judge,
)
from .._inference.requirements import parse_requirement
from .._reports import SORTS, checked_metrics, render
from .._scanning.label_types import spelled_like
from .._sources.labels import in_case
from .._types import Case
from .counts import Counts
from .names_option import read_names
from .options import Format, Labels, Output, label_list, without_labels
from .output import format_of, write_result
from .saved_file import write_counts
from .terminal import GATE_FAILED, SUCCESS, say


@dataclass
class Reporting:
    metric: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Show this in place of the usual figures. Can repeat."),
    ] = None
    labels: Labels = None
    require: Annotated[
        list[str] | None,
        Option(metavar="GATE", help="Exit with 1 unless this holds: 'f1_macro>=0.9'. Can repeat."),
    ] = None
    require_each: Annotated[
        list[str] | None, Option(metavar="GATE", help="The same, in every group. Can repeat.")
    ] = None
    min_rows: Annotated[
        int, Option(metavar="N", min=0, help="--require-each skips, and lists, smaller groups.")
    ] = 0
    title: Annotated[str | None, Option(metavar="TEXT", help="The report's heading.")] = None
    names: Annotated[
        str | None,
        Option(
            "--names",
            metavar="NAMES",
            help="Show these for the classes: cat,dog in order, 0=cat,1=dog, or a file of them.",
        ),
    ] = None
    format: Format = None
    output: Output = None
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the counts, for merge.")] = None
    overwrite: Annotated[
        bool, Option("--overwrite", help="Let --save discard the scans that its file holds.")
    ] = False
    sort: Annotated[
        str | None, Option(metavar="COLUMN", help="Order the tables, worst or largest first.")
    ] = None
    limit: Annotated[
        int | None, Option(metavar="N", min=0, help="The most classes, and groups, to list.")
    ] = None
    digits: Annotated[int, Option(metavar="N", min=0, max=17, help="The decimals to show.")] = 4

    def __post_init__(self) -> None:
        if self.sort is not None and self.sort not in (*SORTS, *(self.metric or ())):
            raise ValueError(
                f"--sort has to be one of {', '.join(SORTS)}, or a --metric, not {self.sort!r}."
            )
        self._overall = list(map(parse_requirement, self.require or ()))
        self._each = list(map(parse_requirement, self.require_each or ()))
        self._listed = label_list(self.labels, "--labels")
        self._names = None if self.names is None else read_names(self.names)

    @property
    def inputs(self) -> list[Path]:
        """The files that these options read."""
        return [self._names.file] if self._names and self._names.file else []

    @property
    def asked_metrics(self) -> list[str]:
        gated = (own.metric for own in (*self._overall, *self._each) if not own.is_of_the_data)
        return [*(self.metric or ()), *gated]

    def check(self, counts: Counts, has_groups: bool) -> None:
        """Refuses what such counts cannot answer. Blank ones will do, ahead of a scan."""
        checked_metrics(self.metric or (), counts.states)
        check_answerable(counts.gated, [*self._overall, *self._each])
        if self._listed and counts.of_labels is None:
            raise without_labels("--labels")
        if self._each and not has_groups:
            raise ValueError("--require-each needs groups. Count with --by.")

    def publish(self, counts: Counts, sources: list[str], case: Case | None = None) -> int:
        labels = self._listed and spelled_like(self._listed, counts.of_labels.labels, case)
        if labels:
            check_are_classes(labels, counts.of_labels.labels)
        overall, each = (
            [own._replace(label=in_case(own.label, case)) for own in gated]
            for gated in (self._overall, self._each)
        )
        gates = judge(counts.gated, overall, each, self.min_rows, labels)
        format = self.format or format_of(self.output)
        report = render(
            counts.states,
            format,
            metrics=self.metric or None,
            labels=labels,
            sort=self.sort,
            limit=self.limit,
            digits=self.digits,
            gates=gates,
            title=self.title,
            threshold=counts.threshold,
            source=["standard input" if own == "-" else own for own in sources],
            names=self._names and self._names.for_classes(counts.states[0].labels, case),
        )
        write_result(report, self.output, format)
        # Last, so that a merge into a running total can be run again after an error.
        if self.save:
            write_counts(self.save, counts)
        if verdict := Verdict(gates):
            return SUCCESS
        for line in str(verdict).split("\n"):
            say(t"{line}")
        return GATE_FAILED
