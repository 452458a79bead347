"""The options of `report` that search for weak segments."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from .._scanning.file_scan import FileScan
from .._segments import Segments
from .options import ClassOptions


@dataclass(frozen=True)
class Features:
    feature: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A column to search for weak segments. Can repeat."),
    ] = None
    bins: Annotated[
        list[str] | None,
        Option(
            metavar="COL=EDGES",
            help="Cut a --feature here, not at its deciles: age=18,40,65, or id=none. Can repeat.",
        ),
    ] = None
    depth: Annotated[
        int | None, Option(metavar="N", help="The most features in one segment, if not 2.")
    ] = None

    def check(self, has_labels: bool) -> None:
        if not self.feature and (self.bins or self.depth is not None):
            raise ValueError(f"{'--bins' if self.bins else '--depth'} is for --feature.")
        if self.feature and not has_labels:
            raise ValueError("--feature needs a column of predicted labels. Pass it as --pred.")

    def blanks(self, scan: FileScan, given: ClassOptions) -> list[Segments]:
        if not self.feature:
            return []
        bins = dict(map(_named_edges, self.bins or ()))
        if len(bins) < len(self.bins or ()):
            raise ValueError("--bins names a column twice. Give all its edges at once.")
        options: dict[str, Any] = {} if self.depth is None else {"depth": self.depth}
        return [Segments(**scan.as_stored(given.for_labels()), **options, bins=bins)]


def _named_edges(text: str) -> tuple[str, list[float] | None]:
    name, _, edges = text.rpartition("=")
    try:
        if name:
            return name, None if edges.lower() == "none" else list(map(float, edges.split(",")))
    except ValueError:
        pass
    raise ValueError(f"--bins takes a column and its edges, as in age=18,40,65, not {text!r:.80}.")
