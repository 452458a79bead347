"""A table of plain text, which the formats for people dress."""

from collections.abc import Sequence
from typing import NamedTuple


class Mark(NamedTuple):
    """A change and its interval, to be drawn."""

    change: float | None
    low: float | None
    high: float | None
    outcome: str


class Section(NamedTuple):
    """A table whose first `text_columns` columns hold words, and the others numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    notes: Sequence[str] = ()
    headings: Sequence[str] = ()
    """The header in everyday words, for the page, if it has names from the library."""
    weakest: int | None = None
    """The place of a row to mark."""
    is_folded: bool = False
    """Whether it is kept out of the way until a reader asks for it."""
    marks: Sequence[Mark] = ()
    """One for each row, in a table of changes."""
    row_titles: Sequence[str] = ()
    """The first column in everyday words, for the page."""
