"""The report as CommonMark, with tables as GitHub has them."""

import re

from .._core import display_width
from . import layout
from .as_text import aligned
from .layout import Section
from .model import Report

# An underscore inside a word means nothing. A colon or "www." can start a link or an emoji.
_MARKUP = re.compile(r"[\\`*\[\]|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def as_markdown(report: Report, digits: int) -> str:
    blocks = [f"# {layout.TITLE}", *map(_escaped, layout.overview(report))]
    for section in layout.sections(report, digits):
        blocks += [f"## {section.title}", _table(section), *map(_escaped, section.notes)]
    return "\n\n".join(blocks) + "\n"


def _escaped(text: str) -> str:
    # Not every reader honours a backslash before "<".
    return _MARKUP.sub(r"\\\g<0>", text).replace("&", "&amp;").replace("<", "&lt;")


def _table(section: Section) -> str:
    cells = [list(map(_escaped, row)) for row in [section.header, *section.rows]]
    header, *rows = aligned(cells, section.text_columns)
    dashes = ["-" * (display_width(cell) - 1) for cell in header]
    rule = [
        f":{line}" if at < section.text_columns else f"{line}:" for at, line in enumerate(dashes)
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
