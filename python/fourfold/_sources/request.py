"""The columns that a scan reads, and how they are found among those of a source."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from numbers import Integral
from typing import Any, Self

from .._errors import ArgumentError
from .._messages import Message, Option, Phrase
from .._types import Case, Column

_MOST_LISTED = 50
_ROLES = {
    "y_true": "the true labels",
    "y_pred": "the predictions",
    "y_score": "the scores",
    "a": "the first model",
    "b": "the second model",
}
_MAY_SHARE_A_COLUMN = {"y_pred", "y_score"}
NO_HEADER = Phrase("header=False", command="--no-header")


class NoSuchColumn(ValueError):
    """A source lacks a named column, which another source may yet have."""


@dataclass(frozen=True)
class Request:
    """`labels` and `numbers` map an argument, such as "y_true", to the column that fills it."""

    labels: dict[str, str]
    numbers: dict[str, str]
    keys: tuple[str, ...] = ()
    case: Case | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool = True
    """Without one, the columns are called "1", "2" and so on."""
    null: tuple[str, ...] = ()
    """The texts that stand for a missing value, besides the empty one."""
    escape: str | None = None
    sheet: str | None = None
    ids: tuple[str, ...] = ()
    """The columns that pair rows with those of another source. No two rows are alike in them."""
    keeps_blank_rows: bool = False
    """Whether a blank row below the header is read, with every value missing, and not skipped.
    Rows that are paired by line have to keep their places."""

    @classmethod
    def of(
        cls,
        labels: Mapping[str, Column],
        numbers: Mapping[str, Column],
        weight: Column | None = None,
        by: Column | Iterable[Column] | None = None,
        *,
        header: bool = True,
        null: str | Iterable[str] | None = None,
        **reading: Any,
    ) -> Self:
        if not isinstance(header, bool):
            raise ArgumentError(f"header has to be True or False, not {header!r:.60}.")
        numbers = numbers if weight is None else {**numbers, "sample_weight": weight}
        return cls(
            {argument: column_name(column, header) for argument, column in labels.items()},
            {argument: column_name(column, header) for argument, column in numbers.items()},
            tuple(column_name(column, header) for column in one_or_several(by)),
            header=header,
            null=one_or_several(null),
            **reading,
        )

    def __post_init__(self) -> None:
        if len(set(self.keys)) < len(self.keys):
            raise ArgumentError(f"The key columns {listed(self.keys)} repeat a name.")
        if self.case not in (None, "keep", "fold"):
            raise ArgumentError(f'case has to be "keep" or "fold", not {self.case!r}.')
        if self.decimal not in (None, ".", ","):
            raise ArgumentError(f'decimal has to be "." or ",", not {self.decimal!r}.')
        if self.separator is not None and not _can_separate(self.separator):
            raise ArgumentError(
                f"separator has to be one ASCII character, and no quote, not {self.separator!r}."
            )
        if self.escape not in (None, '"', "none") and (
            not _can_separate(self.escape) or self.escape == self.separator
        ):
            cause = f'one ASCII character, and no separator, or "none", not {self.escape!r:.60}.'
            raise ArgumentError(Message.of(t"{Option('escape')} has to be {cause}"))
        if not all(isinstance(text, str) for text in self.null):
            raise ArgumentError(f"null has to be a text or several, not {listed(self.null)}.")
        if not isinstance(self.sheet, str | None):
            raise ArgumentError(f"A sheet is given by its name, not as {self.sheet!r:.60}.")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise ArgumentError(f"There is no text encoding called {self.encoding!r}.") from None

    @property
    def names(self) -> list[str]:
        columns = self.labels.values(), self.numbers.values(), self.keys, self.ids
        return list(dict.fromkeys(chain(*columns)))

    def find(self, available: Sequence[Any], source: str) -> dict[str, int]:
        """The place of each named column among those that `source` has."""
        places = {name: matches(name, available) for name in self.names}
        for name, found in places.items():
            if not found:
                raise NoSuchColumn(
                    f"{source} has no column {name!r}. Its columns are {listed(available)}."
                )
            if len(found) > 1:
                rivals = listed([available[place] for place in found])
                raise ValueError(f"{source} has several columns that {name!r} can mean: {rivals}.")
        place_of = {name: found[0] for name, found in places.items()}
        columns = self.labels | self.numbers
        for one, other in combinations([role for role in _ROLES if role in columns], 2):
            at = place_of[columns[one]]
            if at == place_of[columns[other]] and {one, other} != _MAY_SHARE_A_COLUMN:
                raise ValueError(
                    f"{source}: column {available[at]!r} is named for both {_ROLES[one]} and "
                    f"{_ROLES[other]}, so it would be compared with itself. Name two columns."
                )
        return place_of


def one_or_several(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return tuple(given) if is_several else (given,)


def column_name(column: Column, header: bool) -> str:
    """Names have their use without a header too, as those of folders such as `day=1`."""
    if isinstance(column, bool) or not isinstance(column, str | Integral):
        raise ArgumentError(f"A column is given by its name, not as {column!r:.60}.")
    if header and not isinstance(column, str):
        cause = f"A column is given by its name, not as {column!r}."
        raise ArgumentError(Message.of(t"{cause} Numbers are for files with {NO_HEADER}."))
    name = str(column)
    if header or not name.removeprefix("-").isdecimal():
        return name
    if int(name) < 1:
        raise ArgumentError(f"Columns are numbered from 1, so there is no column {name}.")
    return str(int(name))


def _can_separate(text: object) -> bool:
    return isinstance(text, str) and len(text) == 1 and text.isascii() and text not in '"\r\n\0'


def matches(name: str, available: Iterable[Any]) -> list[int]:
    """The columns of this very name or, failing that, of this name in another case or spacing."""
    names = list(map(str, available))
    exact = [place for place, other in enumerate(names) if other == name]
    return exact or [place for place, other in enumerate(names) if loose(other) == loose(name)]


def loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).lstrip("\ufeff").strip().casefold()


def listed(values: Sequence[Any], most: int = _MOST_LISTED, width: int = 80) -> str:
    shown = ", ".join(repr(value)[:width] for value in values[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")
