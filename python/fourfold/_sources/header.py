"""Finds the layout of a CSV file in its first rows: its separator, its header and its width."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .._core import TextDialect, count_lines
from .._messages import Message, Option
from .first_rows import check_no_header, starts_with_row_names
from .names import matcher
from .paths import File
from .request import NO_HEADER, Request, listed
from .text_faults import ENCODING_HINT

SEPARATORS = ",\t;|"
MOST_TITLE_LINES = 100
_SAMPLE_ROWS = 100
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)")
_SPLIT_NUMBER = re.compile(r"-?[0-9]+,[0-9]+")


class Layout(NamedTuple):
    separator: str
    dialect: TextDialect
    names: list[str]
    start: int
    """Where the rows start."""
    unnamed: int = 0
    """How many fields come before the named ones."""

    @property
    def width(self) -> int:
        return self.unnamed + len(self.names)

    def rows(self, text: memoryview) -> Iterator[list[str]]:
        """Those that are not blank, as far as they are whole."""
        start = self.start
        while row := self.dialect.row_at(text, start):
            fields, start = row
            if any(map(str.strip, fields)):
                yield fields


def find_layout(file: File, text: memoryview, request: Request) -> Layout:
    # In a file of one column, a decimal comma separates nothing.
    separators = request.separator or (
        SEPARATORS[1:] + "," if request.decimal == "," else SEPARATORS
    )
    dialects = {separator: TextDialect(separator, request.escape) for separator in separators}
    wanted = file.own_names(request) or request.names
    if not request.header:
        layout = _without_header(file, text, dialects, wanted, request)
        check_no_header(file, list(islice(layout.rows(text), _SAMPLE_ROWS)), request)
        return layout
    best, best_fit = None, (-1, 0)
    for start, layout in _headers(text, dialects):
        found = sum(map(bool, map(matcher(layout.names), wanted)))
        if found == len(wanted):
            if start:
                _check_titles(file, text[:start], layout, wanted)
            return layout._replace(unnamed=_has_row_names(file, text, layout, request))
        if (found, len(layout.names)) > best_fit:
            best, best_fit = layout, (found, len(layout.names))
    return _readable(file, text, best)


def _readable(file: File, text: memoryview, layout: Layout | None) -> Layout:
    if layout is None:
        raise ValueError(
            f"{file.path} starts with no row that can be read. Its first row is longer than 1 MB, "
            "has over 262,144 fields, or opens a quote that does not close."
        )
    if any("\ufffd" in name or "\0" in name for name in layout.names):
        row = count_lines(text[: layout.start])
        cause = t"{file.path} is not UTF-8 text at row {row}. {ENCODING_HINT} "
        raise ValueError(
            Message.of(cause + t"If it is compressed, give it the extension for that.")
        )
    return layout


def _headers(text: memoryview, dialects: dict[str, TextDialect]) -> Iterator[tuple[int, Layout]]:
    """Each row that may be the header, with its start."""
    start = 0
    for _ in range(MOST_TITLE_LINES + 1):
        if not (line := _LINE.match(text, start)):
            return
        for separator, dialect in dialects.items() if line[0].strip() else ():
            if row := dialect.row_at(text, start):
                yield start, Layout(separator, dialect, *row)
        start = line.end()


def _check_titles(file: File, titles: memoryview, header: Layout, wanted: list[str]) -> None:
    """Sorting or shuffling a file's lines moves its header down among the rows."""
    places = [found[0] for found in map(matcher(header.names), wanted)]
    starts = [
        start
        for start, above in _headers(titles, {header.separator: header.dialect})
        if above.width == header.width and all(above.names[at].strip() for at in places)
    ]
    if starts:
        cause = (
            f"{file.path}: the header is row {count_lines(titles) + 1}, below {len(starts)} row(s) "
            f"that look like data, from row {count_lines(titles[: starts[0]]) + 1} on. Move the "
            "header to the top, or remove those rows if they are titles."
        )
        raise ValueError(Message.of(t"{cause} A file with no header needs {NO_HEADER}."))


def _has_row_names(file: File, text: memoryview, header: Layout, request: Request) -> bool:
    """R starts each row with a name of its own, which the header has no field for."""
    width = header.width + 1
    if len(next(header.rows(text), ())) != width:
        return False
    rows = list(islice(header.rows(text), _SAMPLE_ROWS))
    names = {row[0] for row in rows if len(row) == width}
    if len(names) < len(rows) or not any(row[-1].strip() for row in rows):
        return False
    are_quoted = text[header.start] == ord('"') == text[0]
    # An unquoted decimal comma adds a field too.
    may_split = header.separator == "," and not are_quoted
    if may_split and all(_SPLIT_NUMBER.search(",".join(row[1:])) for row in rows):
        return False
    if not starts_with_row_names(header.names[0], rows, are_quoted, request):
        raise ValueError(
            f"{file.path}: row {count_lines(text[: header.start]) + 1} has {width} field(s), but "
            f"the header has {header.width}. Add the name that the header lacks: at its start if "
            "the rows start with names of their own, as from R, or else where it belongs."
        )
    return True


def _without_header(
    file: File,
    text: memoryview,
    dialects: dict[str, TextDialect],
    wanted: list[str],
    request: Request,
) -> Layout:
    """The separator is the one that splits all the first rows alike."""
    layouts, regular = [], []
    for separator, dialect in dialects.items():
        rows = list(islice(Layout(separator, dialect, [], 0).rows(text), _SAMPLE_ROWS))
        if rows:
            _readable(file, text, Layout(separator, dialect, rows[0], _first_line_end(text)))
            names = [str(place + 1) for place in range(len(rows[0]))]
            layouts.append(Layout(separator, dialect, names, 0))
            if len(names) > 1 and all(len(row) == len(names) for row in rows):
                regular.append(layouts[-1])
    if request.decimal == "," and (len(regular) > 1 or wanted == ["1"]) and len(dialects) > 1:
        layouts, regular = (
            [own for own in of if own.separator != ","] for of in (layouts, regular)
        )
    # Text holds commas and semicolons, but hardly a tab in every row.
    regular = [own for own in regular if own.separator == "\t"] or regular
    if len(regular) > 1:
        separators = listed([own.separator for own in regular])
        cause = t"{file.path} has no header to tell which of {separators} separates its fields. "
        raise ValueError(Message.of(cause + t"Name it with {Option('separator')}."))
    return _readable(file, text, max(regular or layouts, key=lambda own: own.width, default=None))


def _first_line_end(text: memoryview) -> int:
    return line.end() if (line := _LINE.match(text)) else 0
