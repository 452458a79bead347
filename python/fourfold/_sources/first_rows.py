"""What the values in the first rows of a CSV file say about its header."""

import re

from .._messages import Message, Phrase
from .labels import value_of
from .names import loose, names_an_id
from .paths import File
from .request import NO_HEADER, Request

_CLASSES = Phrase("classes=[...]", command="--classes")
_ROW_NUMBER = re.compile(r"[1-9][0-9]*")
_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|inf|infinity)")
_TOO_MANY_FOR_LABELS = 20
"""So many rows in a row with no value twice."""


def _is_word(field: str) -> bool:
    field = loose(field)
    return value_of(field) is field and not _NUMBER.fullmatch(field)


def check_no_header(file: File, rows: list[list[str]], request: Request) -> None:
    """A first row is a header if it has a word above numbers, and a true label of its own."""
    true, values = request.labels.get("y_true", ""), request.no_headings
    if values is None or not true.isdecimal() or int(true) > len(rows[0]):
        return
    whole = (map(loose, row) for row in rows if len(row) == len(rows[0]))
    columns = list(zip(*whole, strict=True))

    def is_heading(first: str, *others: str) -> bool:
        return _is_word(first) and first not in values and first not in others

    def is_above_numbers(first: str, *others: str) -> bool:
        below = set(others) - values
        return is_heading(first) and bool(below) and not any(map(_is_word, below))

    if is_heading(*columns[int(true) - 1]) and any(is_above_numbers(*own) for own in columns):
        label = rows[0][int(true) - 1].strip()
        raise ValueError(
            Message.of(
                t"{file.path} starts with what looks like a header, with {label!r:.60} for the "
                t"true label. Name its columns, and leave out {NO_HEADER}. If that is a row, name "
                t"all the classes with {_CLASSES}."
            )
        )


def starts_with_row_names(
    first_name: str, rows: list[list[str]], are_quoted: bool, request: Request
) -> bool:
    """For rows with a field too many, of which the first differs from row to row.

    That field may also be the column `first_name`, below a header that lacks a later name.
    """
    are_numbered = all(_ROW_NUMBER.fullmatch(row[0]) for row in rows)
    if are_quoted and are_numbered:
        return True
    if names_an_id(first_name) and len({row[1] for row in rows}) < len(rows):
        return False
    if are_quoted or are_numbered:
        return True
    if loose(first_name) in map(loose, request.numbers.values()):
        return all(_is_word(row[0]) for row in rows)
    is_label = loose(first_name) in map(loose, request.labels.values())
    return is_label and len(rows) >= _TOO_MANY_FOR_LABELS
