"""Which classes and groups a report lists, and in what order."""

from typing import Any

import numpy as np

from .._types import Array, Table
from .model import CLASS_COLUMNS, GROUP_COLUMNS, Listing, worst_is_lowest

SORTS = tuple(dict.fromkeys(CLASS_COLUMNS + GROUP_COLUMNS))

# One `sort` serves the classes and the groups, which name some columns differently.
_ALIKE = [("label", "key"), ("support", "rows"), ("f1", "f1_macro")]
_COUNTERPART = {name: other for pair in _ALIKE for name, other in (pair, pair[::-1])}


def _arrange(
    table: Table, sort: str | None, limit: int | None, most_telling: str
) -> tuple[Array, str | None]:
    """The places of the rows to list, and the column that orders them, if one does.

    Where rows have to be left out and `sort` has no say, the column `most_telling` picks them.
    """
    total = len(table[most_telling])
    order = sort if sort is None or sort in table else _COUNTERPART.get(sort)
    if order in ("label", "key"):  # The order that the table comes in.
        order = None
    elif order not in table:
        order = most_telling if limit is not None and limit < total else None
    if order is None:
        return np.arange(total)[:limit], None
    # Undefined figures sort last.
    ranks = table[order] if worst_is_lowest(order) else -table[order]
    return np.argsort(ranks, kind="stable")[:limit], order


def _pick(column: Array | list[Any], places: Array) -> list[Any]:
    """Some of a column's values, as built-in ones, with None for those that are undefined."""
    if isinstance(column, list):
        return [column[place] for place in places.tolist()]
    picked = column[places]
    values = picked.astype(object)
    values[~np.isfinite(picked)] = None
    return list(values)


def listing(
    table: Table,
    sort: str | None,
    limit: int | None,
    most_telling: str,
    keys: list[list[Any]] | None = None,
) -> Listing:
    """The rows of a table to list. The values of any `keys` are joined in the column "key"."""
    places, order = _arrange(table, sort, limit, most_telling)
    columns = {name: _pick(column, places) for name, column in table.items()}
    if keys:
        columns = {"key": list(zip(*(_pick(key, places) for key in keys), strict=True))} | columns
    return Listing(columns, len(table[most_telling]), order)
