"""The report for a terminal."""

from .._core import display_width
from .._text import shortened
from . import layout
from .gate_tables import gate_tables
from .model import Report
from .section import Section
from .weak_spots import weak_spots

WIDEST_CELL = 80
WIDEST_MATRIX = 100


def as_text(report: Report, digits: int) -> str:
    opening = [report.title] if report.title else []
    opening += layout.overview(report)
    spots = list(map(str, weak_spots(report, digits)))
    first = [*gate_tables(report, digits), *layout.findings(report, digits).values()]
    blocks = [opening, *(_lines(section) for section in first if not section.is_folded)]
    if title := layout.own_title(report):
        blocks.append([title, *spots])
    else:
        opening += spots
    # Text cannot fold, so what would be folded comes last.
    blocks += map(_lines, layout.own_sections(report, digits))
    blocks += (_lines(section) for section in first if section.is_folded)
    return "\n\n".join(map("\n".join, blocks)) + "\n"


def aligned(rows: list[list[str]], text_columns: int) -> list[list[str]]:
    """The cells, padded to their column's width on screen: words to the left, numbers right."""
    widths = [max(3, *map(display_width, column)) for column in zip(*rows, strict=True)]

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - display_width(cell))
        return cell + gap if place < text_columns else gap + cell

    return [[padded(place, cell) for place, cell in enumerate(row)] for row in rows]


def _lines(section: Section) -> list[str]:
    table = _table(section)
    if section.header[0] == layout.CORNER and display_width(table[0]) > WIDEST_MATRIX:
        table = _table(_numbered(section))
    lines = [f"  {line}".rstrip() for line in [*(table if section.rows else ()), *section.notes]]
    if section.weakest is not None:
        lines[1 + section.weakest] = f"!{lines[1 + section.weakest][1:]}"
    return [section.title, *lines]


def _table(section: Section) -> list[str]:
    words = section.text_columns
    header = [shortened(cell, WIDEST_CELL) for cell in section.header]
    rows = [
        [shortened(cell, WIDEST_CELL) for cell in row[:words]] + row[words:] for row in section.rows
    ]
    return list(map("  ".join, aligned([header, *rows], words)))


def _numbered(matrix: Section) -> Section:
    """The matrix with numbers in place of its columns' names, which are too wide."""
    if all(len(name) <= 3 for name in matrix.header[1 : len(matrix.rows) + 1]):
        return matrix
    numbers = [f"#{place + 1}" for place in range(len(matrix.rows))]
    rows = [[f"{n:<3} {row[0]}", *row[1:]] for n, row in zip(numbers, matrix.rows, strict=True)]
    return matrix._replace(
        header=[layout.CORNER, *numbers, *matrix.header[len(numbers) + 1 :]], rows=rows
    )
