"""The file that --save writes: a line for each state, which also names the scans that it holds."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import _saved
from .._class_scores import ClassScores
from .._confusion import Confusion
from .._curve import Curve
from .._messages import prefixed
from .._paired import Paired
from .._segments import Segments
from .counts import Counts
from .output import is_device, write_file
from .scan_records import ScanRecord

_KINDS: dict[str, Any] = {
    kind.KIND: kind for kind in (Confusion, Curve, ClassScores, Paired, Segments)
}
_TOGETHER = {
    (Confusion.KIND, Curve.KIND),
    (Confusion.KIND, Segments.KIND),
    (Confusion.KIND, Curve.KIND, Segments.KIND),
    (Paired.KIND, Segments.KIND),
}
_SIGNATURE = re.compile(rb'\A\s*\{.*"format":\s*"fourfold"|\A\x80.*fourfold\._saved', re.DOTALL)
"""Of JSON and of a pickle."""


def write_counts(path: Path, counts: Counts) -> None:
    kinds = [state.KIND for state in counts.states]
    origin: dict[str, Any] = {"kinds": kinds, "scans": [scan._asdict() for scan in counts.scans]}
    if counts.threshold is not None:
        origin["threshold"] = counts.threshold
    lines = (_saved.to_json(state._save() | {"origin": origin}) for state in counts.states)
    write_file(path, "".join(line + "\n" for line in lines))


def read_counts(path: Path) -> Counts:
    documents, scans = read_documents(path)
    with prefixed(f"{path}: "):
        saved = {document["kind"]: document for document in documents}
        states = [_saved.restore(_KINDS[kind], saved[kind]) for kind in _KINDS if kind in saved]
        states = states[0]._reported() if len(states) == 1 else states
        threshold = (documents[0].get("origin") or {}).get("threshold")
        has_both = saved.keys() == {Confusion.KIND, Curve.KIND}
        if threshold is not None and (type(threshold) not in (int, float) or not has_both):
            raise ValueError("The saved counts are damaged: their threshold cannot be read.")
    counts = Counts(states, threshold=threshold)
    return counts if counts.is_empty else counts._replace(scans=scans)


def read_documents(path: Path) -> tuple[list[Any], list[ScanRecord]]:
    data = path.read_bytes()
    lines = data.strip().split(b"\n")
    with prefixed(f"{path}: "):
        # One document may have been indented over many lines.
        documents = list(map(_saved.from_json, lines if b"}" in lines[0] else [data]))
        kinds = [str(_saved.kind_of(document)) for document in documents]
        is_one = len(kinds) == 1 and kinds[0] in _KINDS
        if not is_one and tuple(sorted(kinds)) not in _TOGETHER:
            raise ValueError(
                "It should hold a Confusion, a Curve or one of each, a ClassScores or a Paired, "
                f"and any Segments of their labels, not {kinds!r:.100}."
            )
        origin = documents[0].get("origin")
        if documents[-1].get("origin") != origin:
            raise ValueError("The saved counts are damaged: their lines were not saved together.")
        return documents, [ScanRecord.unknown(path, data)] if origin is None else _scans(
            origin, kinds
        )


def _scans(origin: Any, kinds: list[str]) -> list[ScanRecord]:
    try:
        if absent := set(origin["kinds"]).difference(kinds):
            raise ValueError(f"The saved counts are cut short: their {absent.pop()} is missing.")
        return [
            ScanRecord(*(scan[field] for field in ScanRecord._fields)) for scan in origin["scans"]
        ]
    except KeyError, TypeError:
        raise ValueError("The saved counts are damaged: their scans cannot be read.") from None


def has_content(path: Path) -> bool:
    return not is_device(path) and path.exists() and path.stat().st_size > 0


def holds_counts(path: Path) -> bool:
    """By the start of the file, so it may yet be damaged."""
    if not has_content(path):
        return False
    with path.open("rb") as stream:
        return _SIGNATURE.match(stream.read(1 << 16)) is not None


@contextmanager
def locked(path: Path | None) -> Iterator[None]:
    """Makes other commands that save to this file wait."""
    if path is None or is_device(path):
        yield
        return
    from filelock import FileLock

    # Beside the file, because saving puts a new file in its place.
    real = Path(os.path.realpath(path))
    with FileLock(real.with_name(f".{real.name[:60]}.lock")):
        yield
