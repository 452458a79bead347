"""Which files --output and --save may write."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .._messages import Message
from .._sources.paths import identity
from .counts import Counts
from .output import is_device
from .saved_file import has_content, holds_counts, read_counts, read_documents
from .scan_records import ScanRecord

_OVERWRITE = "or pass --overwrite to discard what it holds."


def check_targets(
    output: Path | None, save: Path | None, inputs: Iterable[str | Path], save_is_read: bool = False
) -> None:
    """Refuses before the scan what would fail after it, or would destroy rows or counts."""
    if output is None and save is None:
        return
    read = set(map(identity, inputs))
    if save is not None:
        _check_free(save, set() if save_is_read else read)
        if has_content(save) and not holds_counts(save):
            raise ValueError(
                f"{save} holds no saved counts, and --save replaces nothing else. Name another."
            )
        read.add(identity(save))
    if output is not None:
        _check_free(output, read)
        if holds_counts(output):
            raise ValueError(
                f"{output} holds saved counts, which --output never replaces. Name another."
            )


def _check_free(target: Path, taken: set[object]) -> None:
    real = Path(os.path.realpath(target))
    if real.is_dir():
        raise ValueError(f"{target} is a folder. Name a file to write.")
    if is_device(target):
        return
    if not real.parent.is_dir():
        raise ValueError(f"{target} cannot be written: its folder does not exist.")
    if identity(target) in taken:
        raise ValueError(f"{target} is also read or written by this command. Name another.")


def check_is_no_total(save: Path) -> None:
    """One scan may take the place of another, as today's does of yesterday's."""
    if len(held := _held(save)) > 1:
        raise ValueError(
            f"{save} is a total of {len(held):,} scans. Save to another file and merge the two, "
            + _OVERWRITE
        )


def check_keeps_unknown_rows(save: Path, counts: Counts) -> None:
    """Counts that name no scans may be a total, so only the same counts take their place."""
    if all(scan.columns is not None for scan in _held(save)):
        return
    held = read_counts(save)
    if not held.is_empty and not all(
        any(_is_repeat(a, b) for b in counts.states) for a in held.states
    ):
        raise ValueError(
            f"{save} holds other counts, and does not say of which scans, so it may be a total. "
            f"Save to another file and merge the two, {_OVERWRITE}"
        )


def _is_repeat(held: Any, new: Any) -> bool:
    """Adding settles what older versions left open, such as the precision of scores."""
    try:
        return type(held) is type(new) and bool(new + held == new + new)
    except ValueError:
        return False


def check_keeps_scans(save: Path, scans: Sequence[ScanRecord]) -> None:
    kept = {scan.id for scan in scans}
    if lost := [scan for scan in _held(save) if scan.id not in kept]:
        raise ValueError(
            f"{save} holds {len(lost):,} scan(s) that this merge lacks, such as that of "
            f"{lost[0].name}. Name it among the files to merge, {_OVERWRITE}"
        )


def _held(save: Path) -> list[ScanRecord]:
    try:
        return read_documents(save)[1] if has_content(save) else []
    except ValueError as error:
        raise ValueError(Message.of(t"{error} Save to another file, {_OVERWRITE}")) from None
