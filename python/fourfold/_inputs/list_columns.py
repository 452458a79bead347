"""Reads columns that hold a list in each row: Arrow's lists and tensors, and Spark's vectors."""

import sys
from typing import Any

import numpy as np

from .._messages import Argument, Message, Row
from .._types import Array, Data

VECTOR_FIELDS = ["type", "size", "indices", "values"]


def is_vector(kind: Any) -> bool:
    """Whether an Arrow type is the struct that Spark stores its vectors as."""
    return bool(sys.modules["pyarrow"].types.is_struct(kind) and kind.names == VECTOR_FIELDS)


def _arrow_chunks(data: Data) -> list[Any] | None:
    """The chunks of an Arrow column of lists or vectors, without any extension type."""
    if (arrow := sys.modules.get("pyarrow")) is None:
        return None
    if hasattr(getattr(data, "dtype", None), "pyarrow_dtype"):
        data = arrow.array(data)
    if not isinstance(data, arrow.Array | arrow.ChunkedArray):
        return None
    kind = getattr(data.type, "storage_type", data.type)
    if not (is_vector(kind) or hasattr(kind, "value_field")):
        return None
    if sum(size != 1 for size in getattr(data.type, "shape", ())) > 1:
        raise ValueError(
            f"Each row has a tensor of the shape {tuple(data.type.shape)}, where a list is needed. "
            "Pass all rows as one array, from to_numpy_ndarray()."
        )
    return [getattr(chunk, "storage", chunk) for chunk in getattr(data, "chunks", [data])]


def _is_polars_lists(data: Data) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(data, polars.Series) and hasattr(data.dtype, "inner")


def matrices(data: Data, name: str) -> list[Array] | None:
    """Equally long lists of numbers as matrices that lie one under another, in place if no list is
    null. A null list becomes NaN, or has no columns if all are null. None for any other data."""
    if _is_polars_lists(data):
        if not data.dtype.inner.is_numeric() or data.dtype.inner.is_decimal():
            return None
        parts = [_from_polars(chunk) for chunk in data.get_chunks()]
    elif (chunks := _arrow_chunks(data)) and _hold_numbers(chunks[0].type):
        parts = list(map(_from_arrow, chunks))
    else:
        return None
    all_lengths = np.concatenate([lengths for lengths, _ in parts])
    filled = np.flatnonzero(all_lengths >= 0)
    width = int(all_lengths[filled[0]]) if len(filled) else 0
    if len(odd := filled[all_lengths[filled] != width]):
        raise ValueError(
            Message.of(
                t"{Argument(name)} has {all_lengths[odd[0]]} values at {Row(int(odd[0]))}, but "
                t"{width} at {Row(int(filled[0]))}. Its lists have to be equally long."
            )
        )
    return [_matrix(lengths >= 0, values, width) for lengths, values in parts]


def _hold_numbers(kind: Any) -> bool:
    types = sys.modules["pyarrow"].types
    if types.is_struct(kind):
        return True
    return bool(types.is_integer(kind.value_type) or types.is_floating(kind.value_type))


def _from_polars(lists: Any) -> tuple[Array, Array]:
    """The length of each list, or -1 for a null one, and the values of all."""
    lengths = (lists.arr if hasattr(lists.dtype, "size") else lists.list).len()
    values = lists.explode(empty_as_null=False, keep_nulls=False)
    return lengths.cast(int).fill_null(-1).to_numpy(), values.to_numpy()


def _from_arrow(lists: Any) -> tuple[Array, Array]:
    if sys.modules["pyarrow"].types.is_struct(lists.type):
        return _from_vectors(lists)
    lengths = lists.value_lengths().fill_null(-1).to_numpy()
    return lengths, lists.flatten().to_numpy(zero_copy_only=False)


def _from_vectors(vectors: Any) -> tuple[Array, Array]:
    """A sparse vector has a size, and lists only some of its values, with their indices."""
    _, sizes, indices, lists = vectors.flatten()
    lengths, values = _from_arrow(lists)
    if sizes.null_count == len(sizes):
        return lengths, values
    is_sparse, given = sizes.is_valid().to_numpy(zero_copy_only=False), np.maximum(lengths, 0)
    lengths = np.where(is_sparse, sizes.fill_null(0).to_numpy(), lengths)
    full = np.maximum(lengths, 0)
    places = np.arange(len(values)) - np.repeat(np.cumsum(given) - given, given)
    places[np.repeat(is_sparse, given)] = indices.filter(is_sparse).flatten().to_numpy()
    if ((places < 0) | (places >= np.repeat(full, given))).any():
        raise ValueError("A sparse vector has an index beyond its size.")
    dense = np.zeros(full.sum())
    dense[places + np.repeat(np.cumsum(full) - full, given)] = values
    return lengths, dense


def _matrix(is_filled: Array, values: Array, width: int) -> Array:
    if is_filled.all():
        return values.reshape(len(is_filled), width)
    matrix = np.full((len(is_filled), width), np.nan, np.result_type(values, np.float16))
    matrix[is_filled] = values.reshape(int(is_filled.sum()), width)
    return matrix


def flat_values(lists: Any) -> Any:
    """The values of all of Arrow's lists, in a type that rows can be taken from."""
    values = lists.flatten()
    plain = {"string_view": "large_string", "binary_view": "large_binary"}.get(str(values.type))
    return values if plain is None else values.cast(plain)


def places(data: Data) -> list[Data] | None:
    """A column for each place in the lists, null where one is shorter. None for any other data."""
    if _is_polars_lists(data):
        lists = (data.arr.to_list() if hasattr(data.dtype, "size") else data).list
        return [lists.get(at, null_on_oob=True) for at in range(lists.len().max() or 1)]
    if not (chunks := _arrow_chunks(data)) or not hasattr(chunks[0].type, "value_field"):
        return None
    arrow, parts = sys.modules["pyarrow"], []
    for chunk in chunks:
        lengths = chunk.value_lengths().fill_null(0).to_numpy()
        parts.append((flat_values(chunk), np.cumsum(lengths) - lengths, lengths))
    return [
        arrow.chunked_array(
            values.take(arrow.array(starts + at, mask=lengths <= at))
            for values, starts, lengths in parts
        )
        for at in range(max(lengths.max(initial=1) for *_, lengths in parts))
    ]
