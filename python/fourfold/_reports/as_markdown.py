"""The report as CommonMark, with tables as GitHub has them."""

import re

from .._core import display_width
from .._markup import serialized, tag
from . import layout
from .as_text import aligned
from .model import Report
from .section import Section
from .weak_spots import weak_spots

# An underscore inside a word means nothing. A colon or "www." can start a link or an emoji.
_MARKUP = re.compile(r"[\\`*\[\]|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def as_markdown(report: Report, digits: int) -> str:
    opening = [*layout.overview(report), *map(str, weak_spots(report, digits))]
    # A "#" at the end of a heading would be dropped.
    title = _escaped(report.title or layout.TITLE).replace("#", r"\#")
    blocks = [
        f"# {title}",
        *map(_escaped, opening),
        *map(_section, layout.sections(report, digits)),
    ]
    return "\n\n".join(blocks) + "\n"


def _section(section: Section) -> str:
    body = [*([_table(section)] if section.rows else ()), *map(_escaped, section.notes)]
    if not section.is_folded:
        return "\n\n".join([f"## {section.title}", *body])
    summary = serialized(tag("summary", section.title))
    return "\n\n".join([f"<details>{summary}", *body, "</details>"])


def _escaped(text: str) -> str:
    # Not every reader honours a backslash before "<".
    return _MARKUP.sub(r"\\\g<0>", text).replace("&", "&amp;").replace("<", "&lt;")


def _table(section: Section) -> str:
    cells = [list(map(_escaped, row)) for row in [section.header, *section.rows]]
    if section.weakest is not None:
        cells[1 + section.weakest][section.text_columns - 1] += " **(weakest)**"
    header, *rows = aligned(cells, section.text_columns)
    dashes = ["-" * (display_width(cell) - 1) for cell in header]
    rule = [
        f":{line}" if at < section.text_columns else f"{line}:" for at, line in enumerate(dashes)
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
