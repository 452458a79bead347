"""Words what the native readers find wrong with a text file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from string.templatelib import Template
from typing import NamedTuple

from .._core import TextFormat
from .._messages import Message, Option

_GBK, _UTF_16 = Option("encoding", "gbk"), Option("encoding", "utf-16")
ENCODING_HINT = Message.of(t"Name the file's encoding, as in {_GBK} or {_UTF_16}.")
_BACKSLASH, _QUOTED, _UNQUOTED = (Option("escape", value) for value in ("\\", '"', "none"))
_POINT, _COMMA = Option("decimal", "."), Option("decimal", ",")
_LIKE_A_NUMBER = re.compile(r"[-+]?[\d\s'\u2019.,]*\d[\d.,]*")


class TextFault(Exception):
    """Its arguments: a kind, a line counted from 0, the index of a wanted column, and a value."""


class Wording(NamedTuple):
    """What the messages about one file need to know."""

    path: str
    columns: Sequence[str] = ()
    decimal: str | None = None
    width: Template = t""
    """Says how many fields a row should have."""

    @contextmanager
    def of_faults(self, first_line: int) -> Iterator[None]:
        try:
            yield
        except TextFault as fault:
            kind, line, column, value = fault.args
            name = None if column is None else self.columns[column]
            cause = self._cause(kind, first_line + line, name, value)
            raise ValueError(Message.of(t"{self.path}: " + cause)) from None

    def _cause(self, kind: str, row: int, column: str | None, value: str) -> Template:
        has = t"column {column!r} has {value!r:.60} at row {row}"
        match kind:
            case "LongRow":
                return t"row {row} is longer than {TextFormat.LONGEST_ROW >> 20} MB."
            case "FieldCount":
                return t"row {row} has {value} field(s), but " + self.width
            case "RepeatedHeader":
                return (
                    t"row {row} repeats the header. Remove it, or pass the files that were joined "
                    t"one by one."
                )
            case "UnclosedQuote":
                return (
                    t"a quote opens a field in row {row}, but none ends that field. Put the field "
                    t"in quotes and double the quotes within it, or pass {_UNQUOTED} if no field "
                    t"is quoted."
                )
            case "EscapedQuote":
                return (
                    t"row {row} has a backslash before a quote, where CSV doubles the quote. "
                    t"Pass {_BACKSLASH} for a file from Spark, R or another writer that does so."
                )
            case "DoubtfulQuote":
                return (
                    t"a quote in row {row} may be plain text, or may make one row of several "
                    t"lines. Pass {_UNQUOTED} if no field is quoted, or else {_QUOTED}."
                )
            case "NotUtf8" if column is None:
                return t"it is not UTF-8 text at row {row}. {ENCODING_HINT}"
            case "NotUtf8":
                return t"column {column!r} is not UTF-8 text at row {row}. {ENCODING_HINT}"
            case "NotANumber" if _LIKE_A_NUMBER.fullmatch(value):
                other = _POINT if self.decimal == "," else _COMMA
                remedy = t"Remove thousands separators, or name the mark with {other}."
                return has + t", which is not a number. " + remedy
            case "NotANumber":
                return has + t", which is not a number. If it is missing, pass {Option('null')}."
            case "DoubtfulPoint":
                return has + (
                    t", whose point may mark thousands in a file with semicolons. Remove such "
                    t"points, or pass {_POINT} if it is a decimal point."
                )
            case "NotOneValue":
                return has + t", which is not one value. A path such as a.b names a nested field."
            case "NoList":
                return has + t", which is no list. Name one column of lists, or several columns."
            case "NestedList":
                return has + t", which is no list of plain values."
            case "FieldTwice":
                return t"row {row} has several fields that {column!r} can mean. Keep one."
            case "UnclosedArray":
                return t"it is cut short: its JSON array does not end after row {row}."
        reason, _, text = value.partition("\n")
        return (
            t"row {row} is not a JSON object ({reason}): {text[:60]!r}. A JSON file has one whole "
            t"object on each line, or one array of objects."
        )
