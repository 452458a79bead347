"""Reads `by=` as named key columns."""

import sys
from collections.abc import Mapping
from datetime import date

import numpy as np

from ._adapters import is_instance
from ._errors import ArgumentError
from ._types import Data


def key_columns(by: Data, known: list[str] | None) -> tuple[list[str], list[Data]]:
    """The names and data of the key columns, in the order of `known` if those are their names."""
    if is_instance(by, "polars", "DataFrame"):
        by = by.to_dict()
    elif is_instance(by, "pyarrow", "Table", "RecordBatch"):
        by = dict(zip(by.column_names, by.columns, strict=True))
    elif is_instance(by, "dask.dataframe", "DataFrame"):
        by = {name: by[name] for name in by.columns}
    elif isinstance(by, str):
        raise ArgumentError('by has to hold the keys, as in by={"country": column}.')
    elif not isinstance(by, Mapping) and not is_instance(by, "pandas", "DataFrame"):
        name = getattr(by, "name", None)
        by = {name if isinstance(name, str) and name else "group": by}
    columns = {str(name): column for name, column in by.items()}
    if len(columns) < len(list(by.keys())):
        raise ValueError("Two key columns in by have the same name.")
    names = known if known and set(known) == set(columns) else list(columns)
    return names, [_dates_as_text(columns[name]) for name in names]


def _dates_as_text(key: Data) -> Data:
    """A key column of dates or times in ISO 8601, such as "2027-01-31". Others are unchanged."""
    if is_instance(key, "polars", "Series"):
        return key.cast(str) if key.dtype.is_temporal() else key
    if is_instance(key, "pyarrow", "Array", "ChunkedArray"):
        return key.cast("string") if sys.modules["pyarrow"].types.is_temporal(key.type) else key
    if is_instance(key, "pandas", "Series", "Index"):
        first = key.array[0] if len(key) else None
        if (
            key.dtype.kind == "M"
            or isinstance(first, date)
            or is_instance(first, "pandas", "Period")
        ):
            codes, distinct = key.factorize()
            return sys.modules["pandas"].Categorical.from_codes(codes, distinct.astype(str))
    elif isinstance(key, np.ndarray) and key.dtype.kind == "M":
        return np.ma.array(key.astype(str), mask=np.isnat(key))
    elif isinstance(key, list | tuple) and key and isinstance(key[0], date):
        return [str(value) if isinstance(value, date) else value for value in key]
    return key
