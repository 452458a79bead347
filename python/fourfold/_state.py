"""What `Confusion` and `Curve` have in common: adding, groups, saving and reports."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from . import _saved
from ._keys import key_columns
from ._types import Array, Data, ReportFormat, Table

AnyState = TypeVar("AnyState", bound="State")


class State:
    """Counts that rows can be added to, from any thread."""

    _counts: Any
    _options: dict[str, Any]
    """The constructor's keywords, as built-in values. States add only if theirs are equal."""

    KIND: ClassVar[str]

    def _with(self, counts: Any, **options: Any) -> Self:
        state = object.__new__(type(self))
        state._counts, state._options = counts, self._options | options
        return state

    @property
    def rows(self) -> int:
        """How many rows were counted, whatever their weights."""
        return int(self._counts.extent()[0])

    @property
    def dropped(self) -> int:
        """How many rows `missing="drop"` left out."""
        return int(self._counts.extent()[1])

    @property
    def weighted(self) -> bool:
        """Whether any row came with a weight."""
        return bool(self._counts.extent()[2])

    @property
    def by(self) -> tuple[str, ...]:
        """The names of the key columns."""
        return tuple(self._counts.key_names() or ())

    @property
    def groups(self) -> "Groups[Self]":
        """Each group's own counts, by its key: a tuple, or the bare value for one key column."""
        if not self.by and self.rows:
            raise ValueError("These counts have no groups. Pass by= when counting.")
        return Groups(self._frozen())

    def _frozen(self) -> Self:
        return self._with(self._counts.frozen())

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, type(self)):
            return NotImplemented
        for name, own in self._options.items():
            if own != other._options[name]:
                raise ValueError(
                    f"These counts cannot be added: {name} is {own!r:.200} in one and "
                    f"{other._options[name]!r:.200} in the other."
                )
        total = self.__copy__()
        total._counts.add(other._counts)
        return total

    def __radd__(self, other: int) -> Self:
        """Lets `sum` start from its usual zero."""
        return self.__copy__() if isinstance(other, int) and other == 0 else NotImplemented

    def __copy__(self) -> Self:
        copy = self._with(self._counts.blank())
        copy._counts.add(self._counts)
        return copy

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return _saved.are_equal(self._save(), other._save())

    def _save(self) -> dict[str, Any]:
        return _saved.document(self.KIND, self._options, self._counts.save())

    def to_json(self) -> str:
        """The counts and options as versioned JSON, which `from_json` restores exactly."""
        return _saved.to_json(self._save())

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Counts that `to_json` saved, with this or any earlier version of fourfold."""
        return _saved.restore(cls, _saved.from_json(text))

    def __reduce__(self) -> tuple[Any, ...]:
        return _saved.restore, (type(self), self._save())

    def report(
        self,
        format: ReportFormat = "text",
        *,
        sort: str | None = None,
        limit: int | None = None,
        digits: int = 4,
    ) -> str:
        """The headline figures with their intervals, and the tables of classes and groups.

        Args:
            format: "text", "markdown", "json", "csv" or "html".
            sort: The column to order the classes and groups by, such as "f1" or "support". A
                metric puts the worst first, and a count the largest.
            limit: The most classes, and the most groups, to list.
            digits: The decimals to show. JSON and CSV are never rounded.
        """
        from ._reports import report_of

        return report_of(self, format, sort=sort, limit=limit, digits=digits)

    def __repr__(self) -> str:
        from ._reports import summary_line

        return summary_line(self)

    def _repr_html_(self) -> str:
        from ._reports import notebook_table

        return notebook_table(self)

    def _update_on_dask(self, columns: dict[str, Data], by: Data, **options: Any) -> bool:
        """Counts the rows where they lie, if any argument is a Dask collection."""
        if "dask" not in sys.modules:
            return False
        keys = dict(zip(*self._key_columns(by), strict=True))
        columns = {name: data for name, data in columns.items() if data is not None}
        given = [*columns.values(), *keys.values()]
        if not any(hasattr(type(data), "__dask_graph__") for data in given):
            return False
        from ._scan.on_dask import count_collections

        blank = self._with(self._counts.blank())
        self._counts.add(count_collections(blank, columns, keys, options)._counts)
        return True

    def _key_columns(self, by: Data) -> tuple[list[str], list[Data]]:
        return ([], []) if by is None else key_columns(by, self._counts.key_names())

    def _table(self, metrics: tuple[str, ...], *options: Any) -> Table:
        (keys, rows, _), classes, columns = self._counts.table(metrics, *options)
        figures = {"rows": rows, "classes": classes} | dict(zip(metrics, columns, strict=True))
        if taken := set(self.by) & set(figures):
            raise ValueError(f"The table has its own column {taken.pop()!r}. Rename that key.")
        return dict(zip(self.by, keys, strict=False)) | figures


class Groups(Mapping[Any, AnyState], Generic[AnyState]):
    """The groups as they were when this was made, in the order of their keys."""

    def __init__(self, whole: AnyState) -> None:
        columns: list[list[Any]] = whole._counts.groups()[0]
        keys = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
        self._whole = whole
        self._places = {key: place for place, key in enumerate(keys)}

    def __getitem__(self, key: Any) -> AnyState:
        return self._whole._with(self._whole._counts.part(self._places[key]))

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[Any]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<{len(self):,} groups by {', '.join(map(repr, self._whole.by))}>"


def pairs_of(amounts: Array) -> tuple[Array, Array]:
    """The positives and the negatives at each score, from a list that has them in turn."""
    return amounts[0::2], amounts[1::2]
