"""Finds the header of a CSV file, and with it the separator."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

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
            return header
        if (found, len(header.names)) > best_fit:
            best, best_fit = header, (found, len(header.names))
    if best is None:
        state = "has no header" if any(map(bytes.strip, lines)) else "is empty"
        raise ValueError(f"{file.path} {state}.")
    if any("\ufffd" in name or "\0" in name for name in best.names):
        raise ValueError(
            f"{file.path} is not UTF-8 text at row {best.end}. {ENCODING_HINT} "
            "If it is compressed, give it the extension for that."
        )
    return best


def _candidates(lines: list[bytes], separators: str) -> Iterator[Header]:
    texts = [line.decode(errors="replace") for line in lines]
    for start, text in enumerate(texts[: MOST_TITLE_LINES + 1]):
        for separator in separators if text.strip() else ():
            reader = csv.reader(
                texts[start:], delimiter=separator, skipinitialspace=separator != " "
            )
            with suppress(csv.Error):
                yield Header(next(reader), separator, start, start + reader.line_num)
