"""Reads columns of scores that hold a struct in each row: a field for each class, or a vector."""

import sys

from .._types import Data
from .adapters import is_instance
from .list_columns import VECTOR_FIELDS, is_vector


def unnested(scores: Data) -> Data:
    """Spark's vectors as an Arrow column, other structs as a table, and the rest as it is."""
    if is_instance(scores, "polars", "Series") and hasattr(scores.dtype, "fields"):
        are_vectors = scores.struct.fields == VECTOR_FIELDS
        return scores.to_arrow() if are_vectors else scores.struct.unnest()
    if (arrow := sys.modules.get("pyarrow")) is None:
        return scores
    if isinstance(scores, arrow.Array | arrow.ChunkedArray):
        if arrow.types.is_struct(scores.type) and not is_vector(scores.type):
            return arrow.table(scores.flatten(), names=scores.type.names)
    elif is_instance(scores, "pandas", "Series") and scores.dtype == object:
        first = next((row for row in scores if row is not None), None)
        if hasattr(first, "toArray"):
            rows = [row.toArray() if hasattr(row, "toArray") else row for row in scores]
            return arrow.array(rows, from_pandas=True)
        if isinstance(first, dict) and list(first) == VECTOR_FIELDS:
            return arrow.array(scores)
    return scores
