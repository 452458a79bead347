"""The columns that a scan reads, and how they are found among those of a source."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations
from numbers import Integral
from typing import Any, NamedTuple, Self

from .._errors import ArgumentError
from .._messages import Message, Option, Phrase
from .._types import Case, Column
from .names import globbed, loose, matcher

_MOST_LISTED = 50
_ROLES = {
    "y_true": "the true labels",
    "y_pred": "the predictions",
    "y_score": "the scores",
    "scores": "the scores",
    "ranked": "the ranked labels",
    "baseline": "the baseline",
}
_MAY_SHARE_A_COLUMN = {"y_pred", "y_score"}
SEVERAL = ("scores", "ranked")
"""The arguments that several columns fill, or one column of lists."""
NO_HEADER = Phrase("header=False", command="--no-header")


class NoSuchColumn(ValueError):
    """A source lacks a named column, which another source may yet have."""


class OtherMatches(ValueError):
    """A glob matches other columns of a source than it has so far."""

    matched: list[str]


class Glob(NamedTuple):
    """For the columns of the scores."""

    text: str
    taken: frozenset[str] = frozenset()
    """The loose names of the columns that have another part in the scan."""

    def among(self, available: Iterable[Any]) -> list[str]:
        return globbed(self.text, (own for own in available if loose(str(own)) not in self.taken))


@dataclass(frozen=True)
class Request:
    """`labels` and `numbers` map an argument, such as "y_true", to the column that fills it.

    Several columns for one argument go by "scores[0]", "scores[1]" and so on.
    """

    labels: dict[str, str]
    numbers: dict[str, str]
    keys: tuple[str, ...] = ()
    """Those of the groups, the column of cluster ids, and the features that are not cut."""
    case: Case | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool = True
    """Without one, the columns are called "1", "2" and so on."""
    no_headings: frozenset[str] | None = None
    """The loose words that are values in a first row, whatever follows. None if all are."""
    null: tuple[str, ...] = ()
    """The texts that stand for a missing value, besides the empty one."""
    escape: str | None = None
    sheet: str | None = None
    ids: tuple[str, ...] = ()
    """The columns that pair rows with those of another source. No two rows are alike in them."""
    keeps_blank_rows: bool = False
    """Whether a blank row below the header is read, with every value missing, and not skipped.
    Rows that are paired by line have to keep their places."""
    lists: tuple[str, ...] = SEVERAL
    """The arguments whose one column has a list in each row."""
    glob: Glob | None = None
    """Until a source has shown what it matches, it stands as the one column of the scores."""
    by: tuple[str, ...] = ()
    cluster: str | None = None
    features: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        labels: Mapping[str, Column | Iterable[Column]],
        numbers: Mapping[str, Column | Iterable[Column]],
        weight: Column | None = None,
        by: Column | Iterable[Column] | None = None,
        cluster: Column | None = None,
        *,
        header: bool = True,
        null: str | Iterable[str] | None = None,
        **reading: Any,
    ) -> Self:
        if not isinstance(header, bool):
            raise ArgumentError(f"header has to be True or False, not {header!r:.60}.")
        numbers = numbers if weight is None else {**numbers, "sample_weight": weight}
        scores = numbers.get("scores")
        groups = tuple(column_name(column, header) for column in one_or_several(by))
        ids = None if cluster is None else column_name(cluster, header)
        return cls(
            _by_argument(labels, header),
            _by_argument(numbers, header),
            groups if ids is None or ids in groups else (*groups, ids),
            by=groups,
            cluster=ids,
            glob=Glob(scores) if isinstance(scores, str) and "*" in scores else None,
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

    @property
    def list_names(self) -> set[str]:
        """The columns that have a list in each row."""
        columns = self.labels | self.numbers
        return {columns[argument] for argument in self.lists if argument in columns}

    def columns_of(self, argument: str) -> dict[str, str]:
        """Those that fill it, in their order."""
        columns = self.labels | self.numbers
        return {part: name for part, name in columns.items() if argument_of(part) == argument}

    def with_features(self, columns: Column | Iterable[Column] | None) -> Self:
        """They are read as keys."""
        names = tuple(column_name(column, self.header) for column in one_or_several(columns))
        if len(set(map(loose, names))) < len(names):
            raise ArgumentError(f"The features {listed(names)} repeat a name.")
        return replace(self, features=names, keys=tuple(dict.fromkeys(self.keys + names)))

    def with_numbers(self, features: Iterable[str]) -> Self:
        """Those of these features that it reads are then numbers."""
        own = [name for name in features if name in self.keys]
        keys = (name for name in self.keys if name not in own or name in (*self.by, self.cluster))
        numbers = self.numbers | {feature_argument(name): name for name in own}
        return replace(self, numbers=numbers, keys=tuple(keys))

    def with_matches(self, names: list[str]) -> Self:
        """With the columns that the glob stands for. A single one has lists."""
        scores = _by_argument({"scores": names if len(names) > 1 else names[0]}, header=True)
        others = {part: name for part, name in self.numbers.items() if part != "scores"}
        return replace(self, numbers=scores | others)

    def check_glob(self, available: Sequence[Any], source: str) -> None:
        if self.glob is None:
            return
        known, matched = self.columns_of("scores").values(), self.glob.among(available)
        if not matched:
            cause = f"{source} has no column that {self.glob.text!r} matches."
            raise NoSuchColumn(f"{cause} Its columns are {listed(available)}.")
        if odd := sorted({*map(loose, matched)} ^ {*map(loose, known)}):
            spelled = {loose(name): name for name in (*known, *matched)}
            error = OtherMatches(
                f"{source}: {self.glob.text!r} matches other columns than in the rows before. "
                f"Only some have {listed([spelled[name] for name in odd], 5)}, and every row "
                "needs scores for the same classes."
            )
            error.matched = matched
            raise error

    def find(self, available: Sequence[Any], source: str) -> dict[str, int]:
        """The place of each named column among those that `source` has."""
        self.check_glob(available, source)
        places = dict(zip(self.names, map(matcher(available), self.names), strict=True))
        for name, found in places.items():
            if not found:
                raise NoSuchColumn(
                    f"{source} has no column {name!r}. Its columns are {listed(available)}."
                )
            if len(found) > 1:
                rivals = listed([available[place] for place in found])
                raise ValueError(f"{source} has several columns that {name!r} can mean: {rivals}.")
        place_of = {name: found[0] for name, found in places.items()}
        roles: dict[int, list[str]] = {}
        for part, name in (self.labels | self.numbers).items():
            if (role := argument_of(part)) in _ROLES:
                roles.setdefault(place_of[name], []).append(role)
        shared = ((at, *two) for at, own in roles.items() for two in combinations(own, 2))
        for at, one, other in shared:
            column = f"{source}: column {available[at]!r} is named"
            if one == other:
                raise ValueError(f"{column} twice for {_ROLES[one]}.")
            if {one, other} != _MAY_SHARE_A_COLUMN:
                raise ValueError(
                    f"{column} for both {_ROLES[one]} and {_ROLES[other]}, so it would be compared "
                    "with itself. Name two columns."
                )
        return place_of


def feature_argument(name: str) -> str:
    return f"features[{name!r}]"


def argument_of(part: str) -> str:
    return part.partition("[")[0]


def _by_argument(columns: Mapping[str, Any], header: bool) -> dict[str, str]:
    parts = {}
    for argument, given in columns.items():
        if argument not in SEVERAL or isinstance(given, str | Integral):
            parts[argument] = given
        elif several := one_or_several(given):
            parts |= {f"{argument}[{place}]": own for place, own in enumerate(several)}
        else:
            raise ArgumentError(Message.of(t"{Option(argument)} names no column."))
    return {part: column_name(column, header) for part, column in parts.items()}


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


def listed(values: Sequence[Any], most: int = _MOST_LISTED, width: int = 80) -> str:
    shown = ", ".join(repr(value)[:width] for value in values[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")
