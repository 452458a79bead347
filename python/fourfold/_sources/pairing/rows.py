"""The rows of one side, held as Arrow columns until they meet their partners."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._inputs.key_values import Style
from ..._inputs.keys import KeyColumn
from ..._inputs.list_columns import is_vector
from ..._messages import prefixed
from ..._types import Array, Data
from ..arrow_columns import in_one_piece, is_list, is_text, recoded, with_items
from ..batch import Batch
from ..labels import tidy_label
from ..list_columns import with_one_value_a_row
from ..request import Request
from .ids import TEXT, decoded, from_text

type Role = Literal["label", "number", "key", "id"]
type Slot = tuple[Role, str]
"""A label or a number goes by the argument that it fills, and a key or an id by its name."""


@dataclass(frozen=True)
class Stretch:
    """Rows that follow each other in one file or partition."""

    columns: dict[Slot, Any]
    written_ids: Collection[str]
    written_keys: dict[str, Style]
    """With their styles. Both were text in a file or in the name of a folder, and had no type."""
    is_blank: Array
    source: str
    row_number: Callable[[int], int] | None
    """None once a shuffle has taken the rows from their places."""

    @classmethod
    def of(cls, batch: Batch, request: Request, has_text_labels: bool = False) -> Self:
        """With `has_text_labels`, typed labels become the text that would be written for them."""
        is_to_write = has_text_labels and not batch.is_from_text
        batch = with_one_value_a_row(batch, request) if is_to_write else batch
        written = {name: key for name, key in batch.keys.items() if isinstance(key, KeyColumn)}
        keys = batch.keys | {name: key.data for name, key in written.items()}
        roles: dict[Role, dict[str, Data]]
        roles = {"label": batch.labels, "number": batch.numbers, "key": keys, "id": batch.ids}
        columns = {
            (role, name): as_arrow(column, name_of((role, name), request), batch.source)
            for role, own in roles.items()
            for name, column in own.items()
        }
        for argument, name in request.labels.items() if is_to_write else ():
            with prefixed(f"{batch.source}: column {name!r} "):
                write = _lists_as_written if argument == "ranked" else _as_written
                columns["label", argument] = write(columns["label", argument], request)
        ids = tuple(batch.ids if batch.is_from_text else batch.folder_ids)
        columns |= {("id", name): from_text(decoded(columns["id", name])) for name in ids}
        is_blank = np.zeros(len(next(iter(columns.values()))), bool)
        is_blank[np.asarray(batch.blank_rows, np.intp)] = True
        styles = {name: key.style for name, key in written.items()}
        return cls(columns, ids, styles, is_blank, batch.source, batch.row_number)

    def __len__(self) -> int:
        return len(self.is_blank)

    @property
    def width(self) -> int:
        """About how many numbers a row has."""
        numbers = (column for (role, _), column in self.columns.items() if role == "number")
        return sum(_width(getattr(column, "storage", column)) for column in numbers)

    def cut(self, start: int, end: int) -> Self:
        number = self.row_number
        return replace(
            self,
            columns={slot: column[start:end] for slot, column in self.columns.items()},
            is_blank=self.is_blank[start:end],
            row_number=number and (lambda index: number(start + index)),
        )


def _width(column: Any) -> int:
    column = column.field("values") if is_vector(column.type) else column
    return (pc.max(column.value_lengths()).as_py() or 1) if is_list(column.type) else 1


def name_of(slot: Slot, request: Request) -> str:
    role, name = slot
    return {"label": request.labels, "number": request.numbers}.get(role, {}).get(name, name)


def as_arrow(column: Data, name: str, source: str) -> Any:
    try:
        is_stream = hasattr(column, "__arrow_c_stream__")
        array = in_one_piece(pa.chunked_array(column) if is_stream else column)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError) as error:
        raise ValueError(
            f"{source}: column {name!r} has no one type, which pairing rows needs: {error}"
        ) from None
    if pa.types.is_dictionary(array.type):
        entries, is_ordered = _widened(array.dictionary), array.type.ordered
        codes = array.indices.cast(pa.int32())
        return pa.DictionaryArray.from_arrays(codes, entries, ordered=is_ordered, safe=False)
    return _widened(array)


def _lists_as_written(lists: Any, request: Request) -> Any:
    if not is_list(getattr(lists.type, "storage_type", lists.type)):
        return lists  # The counting refuses it.
    return with_items(lists, lambda items: decoded(_as_written(items, request)))


def _as_written(labels: Any, request: Request) -> Any:
    if pa.types.is_nested(labels.type):
        raise ValueError(f"has the Arrow type {labels.type}, not plain values.")

    def written(label: Any) -> str | None:
        if isinstance(label, float) and label.is_integer():
            label = int(label)
        text = label.decode() if isinstance(label, bytes) else str(label)
        is_missing = label != label or text.strip() in request.null
        return None if is_missing else tidy_label(text, request.case)

    if pa.types.is_dictionary(labels.type):  # A category that no row has is no label.
        used = labels.indices.dictionary_encode()
        labels = pa.DictionaryArray.from_arrays(
            used.indices, labels.dictionary.take(used.dictionary)
        )
    return recoded(labels, written, TEXT)


def _widened(array: Any) -> Any:
    """So that stretches have one type of text, and one that has room for them all."""
    if array.type in (pa.string(), pa.string_view()):
        return array.cast(TEXT)
    return array.cast(pa.large_binary()) if is_text(array.type) and array.type != TEXT else array


@dataclass
class Gathered:
    """An accumulator that keeps the rows themselves."""

    request: Request
    has_text_labels: bool
    stretches: list[Stretch] = field(default_factory=list)

    def blank(self) -> Self:
        return type(self)(self.request, self.has_text_labels)

    def count(self, batch: Batch) -> None:
        self.stretches.append(Stretch.of(batch, self.request, self.has_text_labels))

    def add(self, other: Self) -> None:
        self.stretches += other.stretches


class Rows:
    """Stretches end to end. `name` is what messages call their whole side."""

    def __init__(self, stretches: Iterable[Stretch], name: str) -> None:
        # The types of one without rows can be guesses.
        self.stretches, self.name = list(filter(len, stretches)), name
        self._starts = np.cumsum([0, *map(len, self.stretches)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    @property
    def is_blank(self) -> Array:
        return np.concatenate([np.zeros(0, bool), *(own.is_blank for own in self.stretches)])

    def _find(self, index: int) -> tuple[Stretch, int]:
        at = int(self._starts.searchsorted(index, "right")) - 1
        return self.stretches[at], index - int(self._starts[at])

    def place(self, index: int) -> tuple[str, str]:
        """The file or partition of a row, and the words for the row within it."""
        stretch, at = self._find(index)
        if stretch.row_number is None:
            return self.name, f"the row of {self.id_at(index)}"
        return stretch.source, f"row {stretch.row_number(at)}"

    def value_at(self, slot: Slot, index: int) -> Any:
        stretch, at = self._find(index)
        return stretch.columns[slot][at]

    def has_numbers(self) -> bool:
        return all(own.row_number for own in self.stretches)

    def id_at(self, index: int) -> str:
        stretch, at = self._find(index)
        values = [
            (name, column[at]) for (role, name), column in stretch.columns.items() if role == "id"
        ]
        if len(values) == 1:
            return f"the id {shown(values[0][1])}"
        return "the id " + ", ".join(f"{name}={shown(value)}" for name, value in values)


def shown(scalar: Any) -> str:
    value = scalar.as_py()
    return f"{value!r:.100}" if isinstance(value, str | bytes) else str(value)
