"""A table of plain text, which the formats for people dress."""

from collections.abc import Sequence
from typing import NamedTuple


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
