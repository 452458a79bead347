"""Writes results: to standard output, or to a file that is whole or untouched."""

import os
import shutil
import sys
import uuid
from pathlib import Path

from .._types import ReportFormat
from .terminal import cleaning_up_on_interrupt, while_read

_FORMATS: dict[str, ReportFormat] = {
    ".json": "json",
    ".md": "markdown",
    ".csv": "csv",
    ".html": "html",
    ".htm": "html",
}


def format_of(path: Path | None) -> ReportFormat:
    return _FORMATS.get(path.suffix.lower(), "text") if path else "text"


def is_device(path: Path) -> bool:
    """Such as a pipe or /dev/stdout, which cannot be replaced."""
    is_descriptor = path.as_posix().startswith(("/dev/std", "/dev/fd/"))
    return is_descriptor or (path.exists() and not path.is_file())


def write_file(path: Path, text: str) -> None:
    data = text.encode(errors="backslashreplace")
    try:
        if is_device(path):
            with path.open("ab") as device:
                device.write(data)
        else:
            with cleaning_up_on_interrupt():
                _replace(path, data)
    except OSError as error:
        # Without its errno, since Typer gives a broken pipe the status of a failed gate.
        raise OSError(f"{path} cannot be written: {error.strerror}.") from None


def _replace(path: Path, data: bytes) -> None:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".fourfold-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_result(text: str, path: Path | None, format: str) -> None:
    text = text if text.endswith("\n") else text + "\n"
    if path is not None:
        write_file(path, text)
        return
    encoding = sys.stdout.encoding if format == "text" else "utf-8"
    with while_read(sys.stdout):
        sys.stdout.buffer.write(text.encode(encoding, "backslashreplace"))
