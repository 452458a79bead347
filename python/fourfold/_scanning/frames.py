"""Puts the columns that fill one argument side by side, where they lie."""

import sys

from .._inputs.adapters import is_instance
from .._sources.list_columns import as_arrow
from .._types import Data


def as_frame(columns: list[Data], names: list[str] | None = None) -> Data:
    """Without `names`, it has those that say nothing of what its columns hold."""
    names = names or [f"column_{place}" for place in range(len(columns))]
    if all(is_instance(column, "pandas", "Series") for column in columns):
        return sys.modules["pandas"].concat(columns, axis=1, keys=names)
    if all(is_instance(column, "polars", "Series") for column in columns):
        return sys.modules["polars"].DataFrame(dict(zip(names, columns, strict=True)))
    arrays = [as_arrow(column, "Columns of several kinds") for column in columns]
    return sys.modules["pyarrow"].table(arrays, names=names)
