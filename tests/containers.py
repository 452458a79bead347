"""The ways in which users hold one column of values."""

from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import strategies as st

INTEGER_DTYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOAT_DTYPES = ["float16", "float32", "float64"]
DTYPES = ["bool", *INTEGER_DTYPES, *FLOAT_DTYPES]


def string_dtype(**options):
    """numpy 1 has no StringDType, and uses objects instead."""
    return np.dtypes.StringDType(**options) if hasattr(np.dtypes, "StringDType") else object


def packed_field(array):
    """Unaligned, with a stride that is no multiple of the item size."""
    records = np.zeros(len(array), [("pad", "u1"), ("value", array.dtype, array.shape[1:])])
    records["value"] = array
    return records["value"]


def unaligned(array):
    buffer = bytearray(b"\xff" + array.tobytes())
    return np.frombuffer(buffer, array.dtype, offset=1).reshape(array.shape)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


# Each gives the same values in other memory.
LAYOUTS = {
    "contiguous": np.copy,
    "strided": lambda a: np.stack([a[::-1], a, a[::-1]], axis=-1)[..., 1],
    "negative stride": lambda a: np.flip(np.flip(a).copy()),
    "fortran": np.asfortranarray,
    "packed field": packed_field,
    "unaligned": unaligned,
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "read-only": read_only,
    "masked": lambda a: np.ma.array(a, mask=np.zeros(a.shape, bool)),
}

# The last value of each kind is never drawn: it surrounds slices, so reading past an end shows.
VALUES = {
    "integer": [0, 1, 5, 100, 77],
    "text": ["", "a", "b", "é", "鶴", "🦉", "longer than an inline view", "longer than an in", "?"],
    "bool": [False, True, True],
}


def _unknown_library(*attributes):
    """A wrapper class that offers only the named methods of the column inside it."""
    methods = {
        name: lambda self, *args, _name=name, **kwargs: getattr(self.column, _name)(*args, **kwargs)
        for name in (*attributes, "__len__")
    }
    return type("Column", (), methods | {"__init__": lambda s, c: setattr(s, "column", c)})


ArrowArray = _unknown_library("__arrow_c_array__")
ArrowStream = _unknown_library("__arrow_c_stream__")
DLPackTensor = _unknown_library("__dlpack__", "__dlpack_device__")
ArrayLike = _unknown_library("__array__")


def _each(library, build, dtypes):
    return {f"{library} {dtype}": partial(build, dtype=dtype) for dtype in dtypes}


def _polars(values, dtype):
    return pl.Series(values).cast(dtype)


def _arrow(values, dtype):
    return pa.array(values).cast(dtype)


def _common(kind):
    # Codes in another order than the values, with categories that no row uses.
    categories = list(dict.fromkeys(reversed(VALUES[kind])))
    return {
        "list": list,
        "tuple": tuple,
        "numpy scalars": lambda values: list(np.array(values)),
        "numpy object": partial(np.array, dtype=object),
        "pandas": pd.Series,
        "pandas object": partial(pd.Series, dtype=object),
        "pandas index": pd.Index,
        "pandas array": pd.array,
        "pandas categorical": partial(pd.Categorical, categories=categories),
        "pandas category": partial(pd.Series, dtype="category"),
        "polars": pl.Series,
        "arrow": pa.array,
        "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    } | {f"numpy {name}": lambda v, f=layout: f(np.array(v)) for name, layout in LAYOUTS.items()}


CONTAINERS = {
    "integer": _common("integer")
    | _each("numpy", np.array, ["int8", "uint64", "float32"])
    | _each("pandas", pd.Series, ["uint8", "Int64", "UInt16", "Float64", "int32[pyarrow]"])
    | _each("polars", _polars, [pl.Int8, pl.UInt32, pl.Float64])
    | _each("arrow", _arrow, [pa.uint8(), pa.int16(), pa.uint64(), pa.float16(), pa.float32()]),
    "text": _common("text")
    | _each("numpy", np.array, [string_dtype()])
    | _each("pandas", pd.Series, ["string[python]", "string[pyarrow]", "large_string[pyarrow]"])
    | _each("polars", _polars, [pl.Categorical])
    | _each("arrow", _arrow, [pa.large_string(), pa.string_view(), pa.binary()])
    | {
        "polars enum": partial(_polars, dtype=pl.Enum(VALUES["text"][::-1])),
        "bytes": lambda values: [v.encode() for v in values],
        "numpy bytes": lambda values: np.array([v.encode() for v in values]),
    },
    "bool": _common("bool") | _each("pandas", pd.Series, ["boolean", "bool[pyarrow]"]),
}
JOIN_CHUNKS = {
    pa.Array: pa.chunked_array,
    pl.Series: partial(pl.concat, rechunk=False),
    pd.Series: pd.concat,
}


def _disguises(column):
    """Other objects around the same memory."""
    if isinstance(column, pa.Array):
        return [ArrowArray(column)]
    if isinstance(column, pa.ChunkedArray):
        return [ArrowStream(column)]
    if isinstance(column, pd.Series | pl.Series):
        return [column.to_frame()]
    if type(column) is np.ndarray:
        return [column[:, None], ArrayLike(column)]
    return []


@st.composite
def held(draw, values, kind, name=None):
    """The values in some container: sliced out of a longer one, chunked and disguised."""
    build = CONTAINERS[kind][name or draw(st.sampled_from(list(CONTAINERS[kind])))]
    padding = VALUES[kind][-1:]

    def sliced(part):
        offset = draw(st.sampled_from([0, 1, 3, 8, 13]))
        return build(padding * offset + part + padding)[offset : offset + len(part)]

    column = sliced(values)
    cuts = sorted(draw(st.lists(st.integers(0, len(values)), max_size=3)))
    for chunk_type, join in JOIN_CHUNKS.items():
        if cuts and isinstance(column, chunk_type):
            column = join([sliced(values[a:b]) for a, b in pairwise([0, *cuts, len(values)])])
    forms = [column, *_disguises(column)]
    return forms[draw(st.integers(0, len(forms) - 1))]
