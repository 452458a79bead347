"""The report as CommonMark, with tables as GitHub has them."""

import re
import sys
from itertools import accumulate
from typing import NamedTuple

from .._core import display_width
from .._markup import serialized, tag
from . import layout
from .as_text import aligned
from .gate_tables import gate_tables
from .model import Report
from .section import Section
from .weak_spots import weak_spots

MOST_CHARACTERS = 50_000
"""A comment on GitHub holds 65,536."""

# An underscore inside a word means nothing. A colon or "www." can start a link or an emoji.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)
# GitHub finds mentions, references and emoji after it has undone the backslashes.
_REFERENCE = re.compile(r"@|#(?=\d)|\bGH-(?=\d)|:(?=[\w+-]+:)", re.IGNORECASE)
_BLOCK_START = re.compile(r"^\d*(?=[.)])|^(?=[-+#>])")


class _Room(NamedTuple):
    """The most rows or notes of a table, and the most characters of a cell."""

    rows: int
    characters: int


_AMPLE = _Room(sys.maxsize, sys.maxsize)
_TIGHTER = _Room(30, 100), _Room(20, 50), _Room(10, 30), _Room(5, 20), _Room(1, 12)


def as_markdown(report: Report, digits: int) -> str:
    """Unless a limit is given, it is cut down until it fits a comment."""
    first = gate_tables(report, digits)
    for anchor, section in layout.findings(report, digits).items():
        is_aside = anchor.startswith("moved") and all(it.outcome != "worse" for it in section.marks)
        first.append(section._replace(is_folded=is_aside))
    own, spots = layout.own_sections(report, digits), list(map(str, weak_spots(report, digits)))
    for room in (_AMPLE, *_TIGHTER):
        blocks = _blocks(report, first, own, spots, room)
        if report.is_limit_given or sum(len(block) + 2 for block in blocks) <= MOST_CHARACTERS:
            return "\n\n".join(blocks) + "\n"
    ends = accumulate(len(block) + 2 for block in blocks)
    kept = [block for block, end in zip(blocks, ends, strict=True) if end <= MOST_CHARACTERS]
    return "\n\n".join([*kept, "The rest is too long for a comment. Pass a limit for it."]) + "\n"


def _blocks(
    report: Report, first: list[Section], own: list[Section], spots: list[str], room: _Room
) -> list[str]:
    title = layout.own_title(report) or (report.search and "All rows")
    opening = [*layout.overview(report), *(() if title else spots)]
    blocks = [_heading("#", report.title or layout.TITLE, room), *_paragraphs(opening, room)]
    blocks += (_section(section, room) for section in first)
    figures = [_section(section, room) for section in own]
    if not title:
        return [*blocks, *figures]
    return [*blocks, _folded(title, [*_paragraphs(spots, room), *figures], room)]


def _section(section: Section, room: _Room) -> str:
    notes, total = list(section.notes[: max(room.rows, 5)]), len(section.rows)
    if total > room.rows:
        notes.insert(0, f"Cut to {room.rows} of {total:,} rows, to fit a comment.")
    body = [*([_table(section, room)] if total else ()), *_paragraphs(notes, room)]
    if section.is_folded:
        return _folded(section.title, body, room)
    return "\n\n".join([_heading("##", section.title, room), *body])


def _folded(title: str, blocks: list[str], room: _Room) -> str:
    summary = serialized(tag("summary", _unlinked(_cut(title, 10 * room.characters))))
    return "\n\n".join([f"<details>{summary}", *blocks, "</details>"])


def _heading(level: str, text: str, room: _Room) -> str:
    # A "#" at the end of a heading would be dropped.
    return f"{level} {re.sub(r'#$', r'\\#', _escaped(_cut(text, 10 * room.characters)))}"


def _paragraphs(texts: list[str], room: _Room) -> list[str]:
    escaped = (_escaped(_cut(text, 10 * room.characters)) for text in texts)
    return [_BLOCK_START.sub(r"\g<0>\\", text, count=1) for text in escaped]


def _cut(text: str, most: int) -> str:
    """By characters, since some have no width."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) :]}"


def _unlinked(text: str) -> str:
    return _REFERENCE.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)


def _escaped(text: str) -> str:
    # Not every reader honours a backslash before "<".
    return _MARKUP.sub(r"\\\g<0>", _unlinked(text)).replace("&", "&amp;").replace("<", "&lt;")


def _table(section: Section, room: _Room) -> str:
    words = section.text_columns
    cells = [[_escaped(_cut(cell, room.characters)) for cell in section.header]]
    cells += (
        [
            _escaped(_cut(cell, room.characters) if at < words else cell)
            for at, cell in enumerate(row)
        ]
        for row in section.rows[: room.rows]
    )
    if section.weakest is not None and section.weakest < room.rows:
        cells[1 + section.weakest][words - 1] += " **(weakest)**"
    header, *rows = aligned(cells, words) if room is _AMPLE else cells
    dashes = ["-" * (display_width(cell) - 1 if room is _AMPLE else 2) for cell in header]
    rule = [f":{line}" if at < words else f"{line}:" for at, line in enumerate(dashes)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
