"""Tells the notes that a run leaves beside its rows from files that may hold rows.

A name alone clears only a kind of file that is never a table. Any other note has to show that it
does not have the named columns.
"""

import json
import os
import re
from typing import Any, Literal

from .formats import SNIFFED_BYTES, first_text, split_name
from .names import loose
from .request import Request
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
_MAY_BE_NOTES = {"", ".json", ".txt", ".log", ".out", ".err"}
_NOTE = re.compile(
    r"(?:.*[-_. ])?(?:readme|licen[cs]e|notes?|logs?|stdout|stderr|meta|metadata|info|manifest"
    r"|config|params|args|schema|state|summary|metrics|version|requirements|command|success|done)",
    re.IGNORECASE,
)
_PART = re.compile(r"part[-_.]?\d")
_SEPARATORS = r"[,\t;|]"
_KEY = re.compile(r'"([^"\\]*)"\s*:')


type Verdict = Literal["note", "doubt", "other"]
"""One in doubt is a single JSON object, which a reader would take for one row."""


def judge(origin: Origin, path: str, size: int, request: Request, is_named: bool) -> Verdict:
    """A shell's `*` names notes too, but only their own names clear files that were named."""
    name = os.path.basename(path)
    stem, extension, compression = split_name(name)
    if extension in _NEVER_ROWS or _LEFT_BY_PROGRAMS.fullmatch(name):
        return "note"
    if extension not in _MAY_BE_NOTES:
        return "other"
    is_called_a_note = bool(_NOTE.fullmatch(stem))
    is_likely = extension in (".log", ".err", ".json") and not (is_named or _PART.match(stem))
    if not (is_called_a_note or is_likely) or (extension == ".json" and size > SNIFFED_BYTES):
        return "other"
    start = first_text(origin.start(path, SNIFFED_BYTES), compression, SNIFFED_BYTES)
    if size and not start:
        return "other"
    text = start.decode(request.encoding or "utf-8", errors="replace")
    columns = {loose(name) for name in (request.labels | request.numbers).values()}
    if extension == ".json":
        return _judge_json(text, columns, is_called_a_note)
    return "other" if _shows_columns(text, columns, request) else "note"


def _first_keys(columns: set[str]) -> set[str]:
    """A dotted path shows as itself, or as the key that it starts with."""
    return columns | {name.partition(".")[0] for name in columns}


def _shows_columns(text: str, columns: set[str], request: Request) -> bool:
    separators = re.escape(request.separator) if request.separator else _SEPARATORS
    if not request.header:
        return len(re.split(separators, text.partition("\n")[0])) >= len(columns)
    fields = {*re.split(rf"{separators}|[\r\n]", text), *_KEY.findall(text)}
    return not _first_keys(columns).isdisjoint(loose(field).strip('"') for field in fields)


def _judge_json(text: str, columns: set[str], is_called_a_note: bool) -> Verdict:
    names, enough = _first_keys(columns), len(columns) if is_called_a_note else 1

    def holds_rows(value: Any, is_listed: bool) -> bool:
        if isinstance(value, list):
            return any(holds_rows(item, True) for item in value)
        if not isinstance(value, dict):
            return False
        named = [own for key, own in value.items() if loose(key) in names]
        # A schema has the names too, each with an object that describes its column.
        values = [own for own in named if value is whole or not isinstance(own, dict)]
        is_table = len(values) >= enough or {"columns", "data"} <= value.keys()
        within = (holds_rows(own, False) for own in value.values())
        return is_table or (is_listed and bool(named)) or any(within)

    try:
        whole = json.loads(text)
        if isinstance(whole, list):
            return "other" if any(isinstance(item, list | dict) for item in whole) else "note"
        if not holds_rows(whole, False):
            return "note"
    except ValueError, RecursionError:
        return "other" if text.strip() else "note"
    keys = set(map(loose, whole))
    is_a_row = all(keys & _first_keys({name}) for name in columns)
    return "other" if is_a_row and not is_called_a_note else "doubt"
