"""Finds the named columns of a table: at its top, or by a dotted path into its structs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._inputs.adapters import is_instance
from .._types import Data
from .list_columns import as_arrow, holds_lists
from .names import loose, matcher, places_by_name
from .request import Request, listed

type Fields[C] = Callable[[C], Iterable[tuple[str, C]]]


def _paths_through(name: object, paths: Iterable[str]) -> list[str]:
    start = f"{loose(str(name))}."
    return [path for path in paths if loose(path).startswith(start)]


def _dotted(request: Request) -> list[str]:
    return [name for name in request.names if "." in name]


def _dotted_beyond(request: Request, names: Iterable[Any]) -> list[str]:
    """Those that name none of these columns."""
    find = matcher(names)
    return [path for path in _dotted(request) if not find(path)]


def with_fields[C](
    columns: Iterable[tuple[str, C]], fields: Fields[C], request: Request
) -> Iterator[tuple[str, C]]:
    """A struct that a name leads into gives way to its fields, as `output` to `output.label`."""
    steps = (loose(path).split(".") for path in _dotted(request))
    holders = {".".join(own[:end]) for own in steps for end in range(1, len(own))}
    for name, column in columns:
        if holders and loose(str(name)) in holders and (own := list(fields(column))):
            yield from with_fields(((f"{name}.{key}", it) for key, it in own), fields, request)
        else:
            yield name, column


def needed_places(names: Sequence[Any], request: Request, source: str) -> list[int]:
    """Of the columns to fetch. A dotted name is settled with their rows."""
    paths = _dotted_beyond(request, names)
    holders = [name for name in names if _paths_through(name, paths)]
    within = [path for name in holders for path in _paths_through(name, paths)]
    available = list(dict.fromkeys([*names, *within]))
    wanted = {available[at] for at in request.find(available, source).values()}.union(holders)
    return [place for place, name in enumerate(names) if name in wanted]


def named_columns(table: Any, request: Request, source: str, start: int = 0) -> dict[str, Data]:
    """Of a pandas, Polars or Arrow table that follows `start` rows, by their requested names."""
    is_arrow = is_instance(table, "pyarrow", "Table", "RecordBatch")
    names = list(table.column_names if is_arrow else table.columns)

    def data(column: Data) -> Data:
        """A place stands for its column, since a wide table takes long to take apart."""
        return _column(table, column) if isinstance(column, int) else column

    def fields(column: Data) -> Iterable[tuple[str, Data]]:
        return _fields(data(column))

    columns = list(with_fields(zip(names, range(len(names)), strict=True), fields, request))
    # Rows of Python objects that are all null show no fields.
    paths = _dotted_beyond(request, (name for name, _ in columns))
    for name, column in list(columns) if paths else ():
        if (within := _paths_through(name, paths)) and _is_all_null(data(column)):
            columns += [(own, column) for own in within]
    twins = places_by_name(name for name, _ in columns)
    distinct = list(twins)
    return {
        name: one_of([data(columns[own][1]) for own in twins[distinct[at]]], name, source, start)
        for name, at in request.find(distinct, source).items()
    }


def _column(table: Any, place: int) -> Data:
    if is_instance(table, "pandas", "DataFrame"):
        return table.iloc[:, place]
    return table.to_series(place) if is_instance(table, "polars", "DataFrame") else table[place]


def _is_all_null(column: Data) -> bool:
    return is_instance(column, "pandas", "Series") and bool(column.isna().all())


def _fields(column: Data) -> list[tuple[str, Data]]:
    """A field of a null struct is null."""
    is_polars = is_instance(column, "polars", "Series")
    if is_polars and hasattr(column.dtype, "fields"):
        return [(own.name, own) for own in column.struct.unnest()]
    if is_polars or is_instance(column, "pandas", "Series"):
        if is_instance(column.dtype, "pandas", "ArrowDtype"):
            column = column.array.__arrow_array__()
        elif holds_lists(column):
            try:
                column = as_arrow(column, "A path through lists")
            except (ValueError, TypeError) as error:
                cause = f"Column {column.name!r} has no one type, which a path through lists needs"
                raise ValueError(f"{cause}: {error}") from None
        else:
            return _fields_of_objects(column) if not is_polars and column.dtype == object else []
    from .nested import fields_of

    return fields_of(column)


def _fields_of_objects(column: Any) -> list[tuple[str, Data]]:
    """pandas holds a struct as a dict in each row."""
    rows: list[Any] = [
        {} if is_null else row for row, is_null in zip(column, column.isna(), strict=True)
    ]
    if not all(isinstance(row, Mapping) for row in rows):
        return []
    keys = dict.fromkeys(key for row in rows for key in row)
    return [
        (key, type(column)([row.get(key) for row in rows], dtype=object, name=key)) for key in keys
    ]


def one_of(twins: list[Data], name: str, source: str, start: int) -> Data:
    """A join often leaves a column in a table twice. They are one if all their values are."""
    first, *others = (
        own.one_a_row(name, source, start) if hasattr(type(own), "one_a_row") else own
        for own in twins
    )
    for other in others:
        if type(first) is type(other) and first.equals(other):
            continue
        for row, pair in enumerate(zip(_values(first), _values(other), strict=True), start + 1):
            if not np.array_equal(*pair):
                raise ValueError(
                    f"{source} has several columns that {name!r} can mean, and they differ at row "
                    f"{row}: {listed(pair)}. Rename or remove one."
                )
    return first


def _values(column: Data) -> list[Any]:
    """With None for each missing one."""
    if is_instance(column, "pandas", "Series"):
        column = column.astype(object).where(column.notna(), None)
    values = column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
    return [None if isinstance(value, float) and value != value else value for value in values]
