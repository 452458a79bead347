"""What saved counts remember of each scan, so that its rows are never added twice."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from .._sources.names import loose
from .._sources.paths import File
from .._sources.request import listed
from .._sources.urls import Url, shown

_TEXT_SAMPLE = 1 << 16
_WINDOWS, _WINDOW = 64, 1 << 12
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
"""Each run of a Spark job puts a new one in the names of its parts."""


class ScanRecord(NamedTuple):
    id: str
    """Equal for a scan that is run again: a digest of its files, columns and counts."""
    name: str
    """What the user called its sources, for messages."""
    columns: str | None
    """The options that named them, or None if that is not known."""
    files: list[str]
    """A digest of each, with the columns that were read."""
    job: str | None = None
    """A digest of the folders or patterns, columns and counts. A job that is run again has the
    same, however it names and cuts its parts. None if each file was named itself."""

    @classmethod
    def unknown(cls, path: Path, data: bytes) -> Self:
        """Stands for the rows behind saved counts that name no scans."""
        return cls(_digest(data.strip()), repr(str(path)), None, [])._known_by_counts(path)

    @classmethod
    def begun(cls, sources: Sequence[str], files: Sequence[File], **columns: str | None) -> Self:
        named = " ".join(f"--{role} {loose(name)!r}" for role, name in columns.items() if name)
        places = {_UUID.sub("", _place(source)) for source in sources}
        # A pipe has no lasting name, and cannot be read a second time.
        samples = {file.real_path: _sample(file) for file in files if file.real_path}
        marks = sorted(_digest(path, named, sample) for path, sample in samples.items())
        # What the parts within a folder are called is up to their writer.
        parts = sorted(
            _digest(path if path in places else os.path.dirname(path), sample)
            for path, sample in samples.items()
        )
        job = None if samples.keys() <= places else _digest(named, *sorted(places))
        name = listed(list(map(shown, sources)), 3, width=200)
        return cls(_digest(named, *parts), name, named, marks, job)

    def against(self, truth: str, files: Sequence[File], *, may_be_shared: bool) -> Self:
        """With the true labels of another source. Where the rows without a prediction are left
        out, several scans may share that source, and each count other rows of it."""
        other = self.begun([truth], files, truth=self.columns)
        own = self.files if may_be_shared or not self.files else self.files + other.files
        name = f"{self.name} against {other.name}"
        return self._replace(id=_digest(self.id, other.id), name=name, files=own)

    def finished(self, documents: list[dict[str, Any]], save: Path) -> Self:
        counts = json.dumps(documents, default=lambda array: _digest(array.tobytes()))
        scan = self._replace(
            id=_digest(self.id, counts), job=self.job and _digest(self.job, counts)
        )
        return scan if scan.files else scan._known_by_counts(save)

    def _known_by_counts(self, saved: Path) -> Self:
        """Equal counts in the same saved file are a retry. In another they may be a copy, or
        other rows, so they are made to overlap."""
        return self._replace(id=_digest(self.id, os.path.realpath(saved)), files=[self.id])


def _place(source: str) -> str:
    return os.path.realpath(source) if Url.of(source) is None else shown(source)


def _digest(*parts: str | bytes) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(os.fsencode(part)).digest())
    return whole.hexdigest()[:20]


def _sample(file: File) -> str:
    """A digest of some of the bytes. All of them could take longer than the scan."""
    with file.open() as stream:
        if file.is_typed:
            sample = []
            for start in range(file.size, 0, -max(file.size // _WINDOWS, _WINDOW)):
                stream.seek(max(start - _WINDOW, 0))
                sample.append(stream.read(_WINDOW))
        else:
            # Only the start, so that a log is still known after it grew.
            sample = [stream.read(_TEXT_SAMPLE)]
        stream.seek(0)  # On macOS, /dev/stdin shares its position with the scan.
    return _digest(*sample)
