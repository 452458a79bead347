"""Reads `by=` as named key columns, whatever their containers."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._errors import ArgumentError
from .._types import Array, Data
from .adapters import Adapted, adapt, is_instance
from .key_values import Style, is_written_out, key_of, spelling_of, style_of_times
from .scalars import simplify


class KeyColumn(NamedTuple):
    """Data that the native module reads as keys, and what those stand for."""

    data: Data
    style: Style = None


def named_columns(
    by: Data, known: list[str] | None, what: str = "key columns in by"
) -> dict[str, Data]:
    """The key columns by name, in the order of `known` if those are their names."""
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
        raise ValueError(f"Two {what} have the same name.")
    names = known if known and set(known) == set(columns) else list(columns)
    return {name: columns[name] for name in names}


def key_column(data: Data) -> KeyColumn:
    """Each distinct value that is no key as it stands is turned into one, once."""
    if isinstance(data, KeyColumn):
        return data
    if isinstance(data, np.ndarray | list | tuple):
        return _from_sequence(data)
    if is_instance(data, "pandas", "Series", "Index"):
        return _from_pandas(data.array)
    if is_instance(data, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(data)
    if is_instance(data, "polars", "Series"):
        return _from_polars(data)
    if is_instance(data, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(data)
    return KeyColumn(data)


def _coded(
    codes: Array, values: Sequence[Any] | Array, style: Style = None, *, is_ordered: bool = False
) -> KeyColumn:
    """From each row's place among `values`, or -1. `style` says what text among them stands for."""
    style = style or next(filter(None, map(spelling_of, values)), None)
    keys = [key_of(value, style) for value in values]
    if style == "time":
        style = style_of_times(keys)
    elif is_ordered and style is None:
        style = list(dict.fromkeys(simplify(key)[0] for key in keys if key is not None))
    entries = np.fromiter(keys, object, len(keys))
    if codes.ndim > 1:
        return KeyColumn(np.array([*keys, None], object)[codes], style)
    return KeyColumn(Adapted(("categorical", codes, adapt(entries, "by", False), False)), style)


def _starts_written_out(values: Any) -> bool:
    present = (value for value in values if simplify(value)[0] is not None and value == value)
    return is_written_out(next(present, None))


def _from_sequence(data: Any) -> KeyColumn:
    if isinstance(data, np.ndarray) and data.dtype.kind in "Mm":
        values, codes = np.unique(np.ma.getdata(data), return_inverse=True)
        return _coded(np.where(np.ma.getmaskarray(data), -1, codes.reshape(data.shape)), values)
    is_array = isinstance(data, np.ndarray)
    items: Any = data.ravel() if is_array and data.dtype == object else () if is_array else data
    is_nested = len(items) > 0 and np.ndim(items[0]) > 0
    if isinstance(data, Adapted) or is_nested or not _starts_written_out(items):
        return KeyColumn(data)
    places: dict[Any, int] = {}
    # With its type, since Python finds no datetime equal to its numpy twin, and hashes both alike.
    typed = ((type(item), item) if simplify(item)[0] is not None else None for item in items)
    codes = np.array([places.setdefault(item, len(places)) if item else -1 for item in typed])
    shape = data.shape if is_array else -1
    return _coded(codes.reshape(shape), [value for _, value in places])


def _from_pandas(array: Any) -> KeyColumn:
    if is_instance(array, "pandas.arrays", "ArrowExtensionArray"):
        return _from_arrow(array.__arrow_array__())
    if is_instance(array, "pandas", "Categorical"):
        if len(array.categories) and not (array.ordered or _starts_written_out(array.categories)):
            return KeyColumn(array)
        return _coded(array.codes, list(array.categories), is_ordered=array.ordered)
    kind = array.dtype.kind
    if kind in "biuf" or not (kind in "Mm" or _starts_written_out(array)):
        return KeyColumn(array)
    are_bins = is_instance(array, "pandas.arrays", "IntervalArray")
    codes, values = sys.modules["pandas"].factorize(array, sort=are_bins)
    return _coded(codes, list(values), is_ordered=are_bins)


def _from_polars(series: Any) -> KeyColumn:
    polars, dtype = sys.modules["polars"], series.dtype
    if dtype == polars.Enum:
        return KeyColumn(series, dtype.categories.to_list())
    if dtype == polars.Object:
        return _from_sequence(series.to_list())
    if not (dtype.is_temporal() or dtype.is_decimal()):
        return KeyColumn(series)
    values = series.drop_nulls().unique().sort()
    places = values.search_sorted(series).to_numpy().astype(np.int64)
    codes = np.where(series.is_null().to_numpy(), -1, places)
    if dtype.is_decimal():
        return _coded(codes, values.to_list())
    if dtype == polars.Time:
        return _coded(codes, values.dt.to_string("%H:%M:%S%.9f").to_list(), "time")
    return _instants(codes, values.to_numpy(), getattr(dtype, "time_zone", None))


def _instants(codes: Array, values: Array, zone: str | None) -> KeyColumn:
    """Polars and Arrow hold an instant with a time zone in UTC."""
    return (
        _coded(codes, [f"{value}Z" for value in values], "time") if zone else _coded(codes, values)
    )


def _from_uuids(column: Any) -> KeyColumn:
    """As text, which is how other files and containers hold the same ids."""
    coded = column.combine_chunks().storage.dictionary_encode()
    values = column.type.wrap_array(coded.dictionary).to_pylist()
    return _coded(coded.indices.cast("int64").fill_null(-1).to_numpy(), values)


def _from_arrow(column: Any) -> KeyColumn:
    arrow = sys.modules["pyarrow"]
    is_coded = arrow.types.is_dictionary(column.type)
    kind = column.type.value_type if is_coded else column.type
    if getattr(kind, "extension_name", "").startswith("pandas.") and not is_coded:
        return _from_pandas(kind.to_pandas_dtype().__from_arrow__(column))
    if getattr(kind, "extension_name", "") == "arrow.uuid" and not is_coded:
        return _from_uuids(arrow.chunked_array(getattr(column, "chunks", [column]), kind))
    is_ordered = is_coded and column.type.ordered
    if not (is_ordered or arrow.types.is_temporal(kind) or arrow.types.is_decimal(kind)):
        return KeyColumn(column)
    chunks = getattr(column, "chunks", None)
    coded = (column if chunks is None else column.combine_chunks()).dictionary_encode()
    codes, values = coded.indices.cast("int64").fill_null(-1).to_numpy(), coded.dictionary
    if hasattr(kind, "extension_name"):
        return _coded(codes, list(values.to_pandas()), is_ordered=is_ordered)
    if arrow.types.is_time(kind):
        return _coded(codes, values.cast("string").to_pylist(), "time")
    if arrow.types.is_temporal(kind):
        return _instants(codes, values.to_numpy(zero_copy_only=False), getattr(kind, "tz", None))
    return _coded(codes, values.to_pylist(), is_ordered=is_ordered)
