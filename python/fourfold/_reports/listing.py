"""Which classes and groups a report lists, in what order, and which is the weakest."""

from typing import Any

import numpy as np

from .._types import Array, Table
from .model import (
    CLASS_COLUMNS,
    GROUP_COLUMNS,
    Listing,
    Weakest,
    is_metric,
    leading_metric,
    worst_is_lowest,
)

SORTS = tuple(dict.fromkeys(CLASS_COLUMNS + GROUP_COLUMNS))

TELLING_ROWS = 30
"""Among many groups, some smaller one is the worst by chance alone."""

# One `sort` serves the classes and the groups, which name some columns differently.
_ALIKE = [("label", "key"), ("support", "rows"), ("f1", "f1_macro")]
COUNTERPART = {name: other for pair in _ALIKE for name, other in (pair, pair[::-1])}


def _arrange(
    table: Table, sort: str | None, limit: int | None, most_telling: str
) -> tuple[Array, str | None]:
    """The places of the rows to list, and the column that orders them, if one does.

    Where rows have to be left out and `sort` has no say, the column `most_telling` picks them.
    """
    total = len(table[most_telling])
    order = sort if sort is None or sort in table else COUNTERPART.get(sort)
    if order in ("label", "key"):  # The order that the table comes in.
        order = None
    elif order not in table:
        order = most_telling if limit is not None and limit < total else None
    if order is None:
        return np.arange(total)[:limit], None
    # Undefined figures sort last.
    ranks = table[order] if worst_is_lowest(order) else -table[order]
    return np.argsort(ranks, kind="stable")[:limit], order


def pick(column: Array | list[Any], places: Array) -> list[Any]:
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

    def columns_at(places: Array) -> dict[str, list[Any]]:
        columns = {name: pick(column, places) for name, column in table.items()}
        if not keys:
            return columns
        return {"key": list(zip(*(pick(key, places) for key in keys), strict=True))} | columns

    weakest = None
    if keys:
        metric, sizes, enough = leading_metric(table, order), table["rows"], TELLING_ROWS
    else:
        metric, sizes, enough = order if order and is_metric(order) else "f1", table["support"], 0
    if metric and (found := _worst(metric, table[metric], sizes, enough)):
        at, least_rows = found
        record = {name: own for name, [own] in columns_at(np.array([at])).items()}
        place = next(iter(np.flatnonzero(places == at).tolist()), None)
        weakest = Weakest(metric, record, place, least_rows)
    return Listing(columns_at(places), len(table[most_telling]), order, weakest)


def _worst(metric: str, values: Array, sizes: Array, enough: int) -> tuple[int, int] | None:
    """The place of the worst value, and `enough` if that left out a worse one, or else 0.

    Of equally bad ones, the largest matters most. Where all are equal, none is the worst.
    """
    merits = values if worst_is_lowest(metric) else -values
    scored = np.flatnonzero(np.isfinite(merits) & (sizes > 0))
    large = scored[sizes[scored] >= enough]
    rivals = large if len(large) > 1 else scored
    if len(rivals) < 2 or (lowest := merits[rivals].min()) == merits[rivals].max():
        return None
    tied = rivals[merits[rivals] == lowest]
    return int(tied[sizes[tied].argmax()]), enough if merits[scored].min() < lowest else 0
