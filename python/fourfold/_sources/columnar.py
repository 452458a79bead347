"""What the files whose columns have types share: where the named columns lie, and their batches."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from itertools import count
from typing import Any, NamedTuple

import pyarrow as pa

from .._inputs.list_columns import is_vector
from .arrow_columns import is_list, is_text, repeated
from .batch import Batch, rows_within
from .extras import require
from .fields import one_of, with_fields
from .labels import value_of
from .names import places_by_name
from .nested import fields_of, struct_in
from .paths import File
from .request import Request, listed
from .tables import typed_batch
from .text_batch import written_keys

BATCH_ROWS = 1 << 18
"""Few enough for the decoded labels to be counted while they are still in the cache."""


def batch_rows(request: Request, width: float) -> int:
    """With keys, each batch also costs a sort and a merge of the cells of all groups."""
    return rows_within(BATCH_ROWS * (4 if request.keys else 1), width)


@contextmanager
def reading(file: File, row: int | None = None) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if isinstance(error, MemoryError | PermissionError | FileNotFoundError):
            raise
        raise file.damaged(error, row) from None


class Stored(NamedTuple):
    """A column of a file, or a field of one."""

    place: int
    """That of the column."""
    path: tuple[str, ...]
    field: Any


def _fields(stored: Stored) -> list[tuple[str, Stored]]:
    fields = struct_in(stored.field.type) or ()
    return [(own.name, Stored(stored.place, (*stored.path, own.name), own)) for own in fields]


def _is_of_pandas(stored: Stored) -> bool:
    extension = (stored.field.metadata or {}).get(b"ARROW:extension:name", b"")
    return bool(extension.startswith(b"pandas."))


class Layout:
    def __init__(self, file: File, schema: Any, request: Request) -> None:
        self.file, self.request = file, request

        def resolved(column: int | Stored) -> Stored:
            """A place stands for its column, since a wide schema takes long to take apart."""
            if isinstance(column, Stored):
                return column
            return Stored(column, ((field := schema.field(column)).name,), field)

        top: Iterable[tuple[str, int | Stored]] = zip(schema.names, count())
        columns = list(with_fields(top, lambda column: _fields(resolved(column)), request))
        twins = places_by_name(name for name, _ in columns)
        distinct = list(twins)
        places, constants = file.find_columns(distinct, request)
        self.stored = {
            name: [resolved(columns[own][1]) for own in twins[distinct[at]]]
            for name, at in places.items()
        }
        for name, (stored, *_) in self.stored.items():
            # A bin of pandas is a struct until its type is known.
            within = (
                [] if _is_of_pandas(stored) or is_vector(stored.field.type) else _fields(stored)
            )
            if fields := [".".join(own.path) for _, own in within]:
                remedy = f"Name one: {listed(fields)}"
                if name == request.numbers.get("scores"):
                    remedy = f"For a field for each class, name {f'{name}.*'!r}"
                raise ValueError(f"{file.path}: column {name!r} has fields. {remedy}.")
        label_names = request.labels.values()
        types = [self.stored[name][0].field.type for name in label_names if name in places]
        types = [own.value_type if is_list(own) else own for own in types]
        # A label in a folder's name is of the kind that the stored labels are.
        self.has_text_labels = (
            None if types and all(map(pa.types.is_null, types)) else any(map(is_text, types))
        )
        """None if its labels have no type, as in a file that was written from no rows."""
        self.constants = {
            name: value_of(value) if name in label_names and not self.has_text_labels else value
            for name, value in constants.items()
        }

    @property
    def columns(self) -> list[Stored]:
        return [own for twins in self.stored.values() for own in twins]

    def load_pandas_types(self) -> bool:
        """Until pandas has named its periods and bins to pyarrow, they read as bare numbers."""
        keys = (own for name in self.request.keys for own in self.stored.get(name, ()))
        if is_needed := any(map(_is_of_pandas, keys)):
            require("A key of pandas periods or bins", "pandas")
            import_module("pandas.core.arrays.arrow.extension_types")
        return is_needed

    def named_in(self, table: Any, start: int) -> dict[str, Any]:
        """By their requested names, from a table that follows `start` rows."""
        columns = {}
        for name, twins in self.stored.items():
            paths = dict.fromkeys(own.path for own in twins)
            found = [column for path in paths for column in _at(table, path)]
            columns[name] = one_of(found, name, self.file.path, start)
        return columns

    def batch(self, columns: dict[str, Any], start: int) -> Batch:
        rows = len(next(iter(columns.values())))
        columns = columns | {name: repeated(value, rows) for name, value in self.constants.items()}
        batch = typed_batch(columns, self.request, self.file.path, start)
        from_folders = self.constants.keys() - self.request.labels.values()
        for name in from_folders.intersection(batch.keys):
            batch.keys[name] = written_keys(columns[name])
        return replace(batch, folder_ids=from_folders.intersection(batch.ids))


def _at(table: Any, path: Sequence[str]) -> list[Any]:
    """All the columns of this path. Unlike a look-up of the field, flattening keeps the nulls."""
    found = [table.column(at) for at in table.schema.get_all_field_indices(path[0])]
    for name in path[1:]:
        found = [field for own in found for key, field in fields_of(own) if key == name]
    return found
