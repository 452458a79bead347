"""Adds saved counts, so that each scan counts once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from .._messages import prefixed
from .counts import Counts
from .saved_file import read_counts
from .scan_records import ScanRecord
from .terminal import say


@dataclass(frozen=True)
class Merging:
    """Each field lets through what is otherwise taken for a slip."""

    mix_columns: Annotated[
        bool, Option("--mix-columns", help="Add counts of other columns, such as two models.")
    ] = False
    allow_overlap: Annotated[
        bool, Option("--allow-overlap", help="Add scans that seem to have read the same file.")
    ] = False
    case: Annotated[
        Literal["keep"] | None, Option(help="Keep one file's Spam apart from another's spam.")
    ] = None

    def merged(self, paths: Sequence[Path]) -> Counts:
        total, held = Counts(), _Held()
        # Totals come first, so that the days within them are known, in whatever order named.
        parts = [(path, read_counts(path)) for path in paths]
        for path, part in sorted(parts, key=lambda each: -len(each[1].scans)):
            if part.scans and all(scan.id in held.scans for scan in part.scans):
                say(t"{path} is skipped: {held.scans[part.scans[0].id][0]} holds its rows already.")
                continue
            with prefixed(f"{path}: "):
                held.check_no_scan_shared(part.scans)
                if not self.allow_overlap:
                    held.check_no_file_shared(part.scans)
                    held.check_no_job_repeated(part.scans)
                total = self._sum(total, part)
                if not self.mix_columns:
                    held.check_columns(part.scans)
            held.add(path, part.scans)
        return total._replace(scans=[scan for _, scan in held.scans.values()])

    def _sum(self, total: Counts, part: Counts) -> Counts:
        if not total.states:
            return part
        if set(map(type, total.states)) != set(map(type, part.states)):
            raise ValueError(
                "It was not saved with the same of --pred, --score, --threshold, --scores, "
                "--baseline and --feature as the others."
            )
        if total.threshold != part.threshold:
            theirs, ours = (
                "--pred" if each.threshold is None else f"--threshold {each.threshold}"
                for each in (part, total)
            )
            raise ValueError(f"It was saved with {theirs}, and others with {ours}.")
        if total.is_empty or part.is_empty:  # Without rows, options such as --ignore have no type.
            return total if part.is_empty else part
        pairs = list(zip(total.counted, part.counted, strict=True))
        for own, other in pairs:
            if not self.mix_columns and own.rows and other.rows and own.weighted != other.weighted:
                raise ValueError(
                    "Some of the files were saved with --weight, and others without. "
                    "Pass --mix-columns to add them, with a weight of 1 for each row that has none."
                )
            if self.case != "keep":
                _check_case(own, other)
        return Counts.of([own + other for own, other in pairs], total.threshold)


class _Held:
    """The scans so far, each with the saved file that brought it."""

    def __init__(self) -> None:
        self.scans: dict[str, tuple[Path, ScanRecord]] = {}
        self.files: dict[str, tuple[Path, ScanRecord]] = {}
        self.jobs: dict[str | None, Path] = {}
        self.columns: set[str] = set()

    def add(self, path: Path, scans: Sequence[ScanRecord]) -> None:
        for scan in scans:
            self.scans[scan.id] = path, scan
            self.files |= dict.fromkeys(scan.files, (path, scan))
            self.jobs[scan.job] = path
        self.columns |= _columns(scans)

    def check_no_scan_shared(self, scans: Sequence[ScanRecord]) -> None:
        for scan in scans:
            if scan.id in self.scans:
                raise ValueError(
                    f"It shares the scan of {scan.name} with {self.scans[scan.id][0]}, and has "
                    "others too, so those rows would count twice. Merge the files that it was "
                    "made of instead."
                )

    def check_no_file_shared(self, scans: Sequence[ScanRecord]) -> None:
        for scan in scans:
            if shared := [self.files[mark] for mark in scan.files if mark in self.files]:
                path, earlier = shared[0]
                cause = (
                    f"It has the very counts of {earlier.name}, and does not say of which rows"
                    if scan.columns is None
                    else f"Its scan of {scan.name} read {len(shared):,} file(s) that {path} "
                    f"already holds from {earlier.name}"
                )
                raise ValueError(
                    f"{cause}, so rows would count twice. Merge only the new rows or, if these "
                    "are other rows, pass --allow-overlap."
                )

    def check_no_job_repeated(self, scans: Sequence[ScanRecord]) -> None:
        for scan in scans:
            if scan.job is not None and scan.job in self.jobs:
                raise ValueError(
                    f"{self.jobs[scan.job]} already holds the very same counts of {scan.name}, "
                    "from other files, as after a job that was run again. Leave it out or, if "
                    "these are other rows, pass --allow-overlap."
                )

    def check_columns(self, scans: Sequence[ScanRecord]) -> None:
        """Columns that were once mixed on request go on adding."""
        columns = _columns(scans)
        if (new := columns - self.columns) and (others := self.columns - columns):
            raise ValueError(
                f"It was counted with {min(new)}, and others with {min(others)}. They may be two "
                "models. To add them all the same, pass --mix-columns."
            )


def _columns(scans: Sequence[ScanRecord]) -> set[str]:
    return {scan.columns for scan in scans if scan.columns is not None}


def _check_case(total: Any, part: Any) -> None:
    known, given = set(total.labels), set(part.labels)
    by_lower_case = {label.lower(): label for label in known - given if isinstance(label, str)}
    for label in sorted(label for label in given - known if isinstance(label, str)):
        if (twin := by_lower_case.get(label.lower())) is not None:
            raise ValueError(
                f"It has {label!r} where other files have {twin!r}. If these are different "
                "classes, pass --case keep. Otherwise count the rows with --case fold."
            )
