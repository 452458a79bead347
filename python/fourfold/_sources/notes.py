"""Tells the notes that a run leaves beside its rows from files that may hold rows.

A name alone clears only a kind of file that is never a table. Any other note has to show that it
does not have the named columns.
"""

import json
import re
from typing import Any

from .formats import SNIFFED_BYTES, first_text, split_name
from .request import Request, loose
from .stores import Origin

_NEVER_ROWS = {
    *(".md", ".rst", ".html", ".htm", ".pdf", ".docx", ".pptx"),
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"),
    *(".py", ".pyc", ".ipynb", ".sh", ".r", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf"),
    *(".crc", ".md5", ".sha1", ".sha256", ".sha512", ".lock"),
}
_LEFT_BY_PROGRAMS = re.compile(
    r"Thumbs\.db|~\$.*\.xls[xm]|slurm-\d+\.out|events\.out\.tfevents\..*"
)
_PROSE = {"", ".txt", ".log", ".out", ".err"}
_NOTE = re.compile(
    r"(?:.*[-_. ])?(?:readme|licen[cs]e|notes?|logs?|stdout|stderr|meta|metadata|info|manifest"
    r"|config|params|args|schema|state|summary|metrics|version|requirements|command|success|done)",
    re.IGNORECASE,
)
_PART = re.compile(r"part[-_.]?\d")
_SEPARATORS = re.compile(r"[,\t;|]")
_KEY = re.compile(r'"([^"\\]*)"\s*:')


def is_note(origin: Origin, path: str, name: str, size: int, request: Request) -> bool:
    """For a file that was found in a folder."""
    stem, extension, _ = split_name(name)
    is_likely = extension in (".log", ".err") or (extension == ".json" and not _PART.match(stem))
    if is_likely and not _NOTE.fullmatch(stem):
        return not _may_hold_rows(origin, path, size, request, is_called_a_note=False)
    return is_called_a_note(origin, path, name, size, request)


def is_called_a_note(origin: Origin, path: str, name: str, size: int, request: Request) -> bool:
    """For a file among several that were named, as a shell's `*` names them."""
    stem, extension, _ = split_name(name)
    if extension in _NEVER_ROWS or _LEFT_BY_PROGRAMS.fullmatch(name):
        return True
    if extension not in (*_PROSE, ".json") or not _NOTE.fullmatch(stem):
        return False
    return not _may_hold_rows(origin, path, size, request, is_called_a_note=True)


def _may_hold_rows(
    origin: Origin, path: str, size: int, request: Request, is_called_a_note: bool
) -> bool:
    _, extension, compression = split_name(path)
    if extension == ".json" and size > SNIFFED_BYTES:
        return True
    start = first_text(origin.start(path, SNIFFED_BYTES), compression, SNIFFED_BYTES)
    if size and not start:
        return True
    text = start.decode(request.encoding or "utf-8", errors="replace")
    columns = {loose(name) for name in (request.labels | request.numbers).values()}
    # A dotted path shows as the key that it starts with.
    names = columns | {name.partition(".")[0] for name in columns}
    if extension == ".json":
        return _json_may_hold_rows(text, names, len(columns) if is_called_a_note else 1)
    if not request.header:
        return len(_SEPARATORS.split(text.partition("\n")[0])) >= len(columns)
    separators = re.escape(request.separator) if request.separator else _SEPARATORS.pattern
    fields = {*re.split(rf"{separators}|[\r\n]", text), *_KEY.findall(text)}
    return any(loose(field).strip('"') in names for field in fields)


def _json_may_hold_rows(text: str, names: set[str], enough: int) -> bool:
    """`enough` is how many of the names an object needs, to be a row or a table."""

    def holds_rows(value: Any, is_listed: bool) -> bool:
        if isinstance(value, list):
            return any(holds_rows(item, True) for item in value)
        if not isinstance(value, dict):
            return False
        named = [own for key, own in value.items() if loose(key) in names]
        # A schema has the names too, each with an object that describes its column.
        values = [own for own in named if value is whole or not isinstance(own, dict)]
        is_table = len(values) >= enough or {"columns", "data"} <= value.keys()
        return (
            is_table
            or (is_listed and bool(named))
            or any(holds_rows(own, False) for own in value.values())
        )

    try:
        whole = json.loads(text)
        if isinstance(whole, list):
            return any(isinstance(item, list | dict) for item in whole)
        return holds_rows(whole, False)
    except ValueError, RecursionError:
        return bool(text.strip())
