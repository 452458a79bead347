"""Finds the header of a CSV file, and with it the separator."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from .._errors import warn
from .._messages import Message
from .blocks import ENCODING_HINT
from .paths import File
from .request import Request, matches

SEPARATORS = ",\t;|"
MOST_TITLE_LINES = 100
MOST_LINES = 2 * MOST_TITLE_LINES
"""A header can span several lines."""


class Header(NamedTuple):
    names: list[str]
    separator: str
    start: int
    end: int
    """The lines before the first row."""


def find_header(file: File, lines: list[bytes], request: Request) -> Header:
    """The first row that holds the named columns, or else the row that comes closest."""
    wanted = [name for name in request.names if not matches(name, file.partition)] or request.names
    best, best_fit = None, (-1, 0)
    for header in _candidates(lines, request.separator or SEPARATORS):
        found = sum(bool(matches(name, header.names)) for name in wanted)
        if found == len(wanted):
            _warn_of_rows_above(file, lines, header, wanted)
            return header
        if (found, len(header.names)) > best_fit:
            best, best_fit = header, (found, len(header.names))
    if best is None:
        state = "has no header" if any(map(bytes.strip, lines)) else "is empty"
        raise ValueError(f"{file.path} {state}.")
    if any("\ufffd" in name or "\0" in name for name in best.names):
        cause = t"{file.path} is not UTF-8 text at row {best.end}. {ENCODING_HINT} "
        raise ValueError(
            Message.of(cause + t"If it is compressed, give it the extension for that.")
        )
    return best


def _warn_of_rows_above(file: File, lines: list[bytes], header: Header, wanted: list[str]) -> None:
    """Sorting or shuffling a file's lines moves its header down among the rows."""
    places = [matches(name, header.names)[0] for name in wanted]
    rows = [
        above.start + 1
        for above in _candidates(lines[: header.start], header.separator)
        if len(above.names) == len(header.names) and all(above.names[at].strip() for at in places)
    ]
    if rows:
        warn(
            f"{file.path}: the header is row {header.start + 1}, so {len(rows)} row(s) above it "
            f"that look like data, from row {rows[0]} on, are not counted. "
            "If they are no titles, move the header to the top."
        )


def _candidates(lines: list[bytes], separators: str) -> Iterator[Header]:
    texts = [line.decode(errors="replace") for line in lines]
    for start, text in enumerate(texts[: MOST_TITLE_LINES + 1]):
        for separator in separators if text.strip() else ():
            reader = csv.reader(
                texts[start:], delimiter=separator, skipinitialspace=separator != " "
            )
            with suppress(csv.Error):
                yield Header(next(reader), separator, start, start + reader.line_num)
