"""The fields of Arrow structs, also of those in lists, where a row has to have one value."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from .._types import Array
from .arrow_columns import in_one_piece, is_list
from .request import listed


class Scattered(NamedTuple):
    """A field of the structs in a column of lists."""

    values: Any
    rows: Array
    """The row of each value, rising."""
    length: int

    def one_a_row(self, name: str, source: str, start: int) -> Any:
        """A row without a value is null, and one with several has to have equal ones."""
        places = np.flatnonzero(np.asarray(self.values.is_valid()))
        rows = self.rows[places]
        repeats = np.flatnonzero(rows[1:] == rows[:-1])
        earlier, later = (self.values.take(places[at]) for at in (repeats, repeats + 1))
        if not earlier.equals(later):
            for at, *pair in zip(repeats, earlier.to_pylist(), later.to_pylist(), strict=True):
                if repr(pair[0]) != repr(pair[1]):  # NaN is no other value than NaN.
                    raise ValueError(
                        f"{source}: row {start + rows[at] + 1} has several fields that {name!r} "
                        f"can mean: {listed(pair)}. Keep one."
                    )
        chosen = np.full(self.length, -1)
        chosen[rows] = places
        return self.values.take(pa.array(chosen, mask=chosen < 0))


def struct_in(data_type: Any) -> Any:
    """The type whose fields a path leads to from this one, or None."""
    item = data_type.value_type if is_list(data_type) else data_type
    return item if pa.types.is_struct(item) else None


def fields_of(column: Any) -> list[tuple[str, Any]]:
    """Of an Arrow column, or a `Scattered` one. A field of a null struct is null."""
    whole = column if isinstance(column, Scattered) else None
    values = whole.values if whole else column
    if (struct := struct_in(values.type)) is None:
        return []
    if is_list(values.type):
        lists = in_one_piece(values)
        rows = whole.rows if whole else np.arange(len(lists))
        values, lengths = lists.flatten(), np.asarray(lists.value_lengths().fill_null(0))
        whole = Scattered(values, rows.repeat(lengths), whole.length if whole else len(lists))
    return [
        (field.name, whole._replace(values=_with_take(own)) if whole else own)
        for field, own in zip(struct, values.flatten(), strict=True)
    ]


def _with_take(values: Any) -> Any:
    return values.cast(pa.large_string()) if values.type == pa.string_view() else values
