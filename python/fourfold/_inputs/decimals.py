"""Reads columns of decimals as floats."""

import sys

from .._types import Data
from .adapters import is_instance


def as_number(column: Data) -> Data:
    """Arrow's go through text, because its own cast can miss the nearest float."""
    if is_instance(column, "pyarrow", "Array", "ChunkedArray"):
        types = sys.modules["pyarrow"].types
        kind = column.type.value_type if types.is_dictionary(column.type) else column.type
        return column.cast("string").cast("float64") if types.is_decimal(kind) else column
    is_decimal = is_instance(column, "polars", "Series") and column.dtype.is_decimal()
    return column.cast(float) if is_decimal else column
