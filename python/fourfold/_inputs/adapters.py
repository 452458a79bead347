"""Reduces the containers of other libraries to the few forms that the native module reads.

A form is a tuple that starts with its name. Data stays where it lies wherever its layout allows.
No library is imported to test a type: one that is not loaded cannot have made the input.
"""

import sys
from collections.abc import Iterator, KeysView, Mapping, Set
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np

from .._errors import ArgumentError
from .._messages import Argument, Message
from .._types import Array, Data
from .list_columns import matrices
from .scalars import to_numbers

type Form = tuple[Any, ...]

_DLPACK_HOST = 1
_PLAIN_TYPES = (list, tuple, str, int, float)
_ARRAY_WAYS = ("__array__", "__array_interface__", "__array_struct__", "__dlpack__")


class Adapted(tuple[Any, ...]):
    """A form that was put together elsewhere, to be passed in place of data."""


class UncomputedError(ArgumentError):
    """A Dask collection was met alone. The functions then compute their arguments together."""


def is_instance(value: object, module: str, *classes: str) -> bool:
    loaded = sys.modules.get(module)
    for name in () if loaded is None else classes:  # A generator would take three times as long.
        if isinstance(value, getattr(loaded, name, ())):
            return True
    return False


def is_dask(data: Data) -> bool:
    """Whether it is a Dask array, series or dataframe, bare or within an xarray."""
    if "dask" not in sys.modules:
        return False
    if is_instance(data, "xarray", "DataArray", "Variable"):
        return data.chunks is not None
    return is_instance(data, "dask.array", "Array") or is_instance(
        data, "dask.dataframe", "Series", "DataFrame"
    )


def is_array_like(data: Data) -> bool:
    """Whether it has a shape of its own to give numpy, even if it has no `ndim` to show it."""
    if isinstance(data, _PLAIN_TYPES):
        return False
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return _is_image(data)
    return any(hasattr(data, way) for way in _ARRAY_WAYS)


def readable_twice(data: Data) -> Data:
    """An Arrow stream gives its rows once, so they are kept, in place, if pyarrow is there."""
    is_stream = hasattr(data, "__arrow_c_stream__") and not hasattr(data, "__len__")
    if not (is_stream and find_spec("pyarrow")):
        return data
    import pyarrow as pa

    rows = pa.chunked_array(data)
    return pa.Table.from_struct_array(rows) if pa.types.is_struct(rows.type) else rows


def check_axis_names(columns: dict[str, Data]) -> None:
    """Shapes do not show that a square xarray lies transposed, but the names of its axes do."""
    named = [
        (name, data.dims)
        for name, data in columns.items()
        if is_instance(data, "xarray", "DataArray", "Variable")
    ]
    for (name, axes), (other_name, other) in pairwise(named):
        if [axis for axis in axes if axis in other] != [axis for axis in other if axis in axes]:
            raise ValueError(
                f"{name} has the axes {axes}, but {other_name} has {other}. Put them in one order "
                "with transpose."
            )


def _is_image(data: Data) -> bool:
    return is_instance(data, "PIL.Image", "Image")


def adapt(data: Data, name: str, numeric: bool) -> Form:
    """The form of the argument `name`. With `numeric`, Python objects become numbers."""
    if isinstance(data, np.ndarray):
        return _from_numpy(data, name, numeric)
    if isinstance(data, Adapted):
        return data
    if is_instance(data, "torch", "Tensor"):
        return _from_numpy(_from_torch(data), name, numeric)
    if numeric and (parts := matrices(data, name)) is not None and parts[0].shape[1]:
        return _from_numpy(parts[0] if len(parts) == 1 else np.concatenate(parts), name, numeric)
    if is_instance(data, "pandas", "Series", "Index"):
        return _from_pandas(data.array, name, numeric)
    if is_instance(data, "pandas", "DataFrame"):
        return _from_pandas_frame(data, name, numeric)
    if is_instance(data, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(data, name, numeric)
    if is_instance(data, "scipy.sparse", "sparray", "spmatrix"):
        return _from_sparse(data, name, numeric)
    if (items := _without_a_reader(data)) is not None:
        return adapt(items, name, numeric)
    # As Arrow data, an image would be one long column of pixels.
    if hasattr(data, "__arrow_c_stream__") or (
        hasattr(data, "__arrow_c_array__") and not _is_image(data)
    ):
        return "arrow", data
    return _from_numpy(to_numpy(data, name, numeric), name, numeric)


def _without_a_reader(data: Data) -> list[Any] | None:
    """The values of a column whose type has no native reader, such as lists or decimals."""
    if is_instance(data, "polars", "Series"):
        dtype = data.dtype
        rare = dtype.is_nested() or dtype.is_object() or dtype.is_decimal()
        return data.to_list() if rare or str(dtype) in ("Null", "Int128", "UInt128") else None
    if is_instance(data, "pyarrow", "Array", "ChunkedArray"):
        types, dtype = sys.modules["pyarrow"].types, getattr(data.type, "storage_type", data.type)
        is_rows = types.is_nested(dtype) and not types.is_struct(dtype)
        rare = is_rows or types.is_decimal(dtype) or types.is_run_end_encoded(dtype)
        return data.to_pylist() if rare else None
    return list(data) if isinstance(data, KeysView) else None


def to_numpy(data: Data, name: str, numeric: bool) -> Array:
    """A tensor or a Python sequence, of any shape, as an array on the host."""
    if is_instance(data, "torch", "Tensor"):
        return _from_torch(data)
    if is_dask(data):
        raise UncomputedError(f"{name} is a Dask collection. Here it has to be computed first.")
    if _is_image(data):
        return _from_image(data, name)
    if hasattr(data, "__dlpack__") and not isinstance(data, np.ndarray):
        if data.__dlpack_device__()[0] != _DLPACK_HOST:
            return np.from_dlpack(data, device="cpu")
        if not hasattr(data, "__array__"):
            return np.from_dlpack(data)
    if hasattr(data, "__array__") or isinstance(data, memoryview) or is_array_like(data):
        return np.asanyarray(data)
    if isinstance(data, str | bytes | Mapping | Set | Iterator) or not hasattr(data, "__len__"):
        raise ArgumentError(
            f"{name} has to be an array, list, series or tensor, not {type(data).__name__}."
        )
    return _from_sequence(data if isinstance(data, list | tuple) else list(data), name, numeric)


def _from_image(image: Any, name: str) -> Array:
    """A palette image gives its indices, which is how masks store their classes."""
    if len(image.getbands()) > 1:
        raise ValueError(
            f"{name} is an image of mode {image.mode}, with several values in a pixel. Give each "
            "pixel one label: take a band with getchannel, or map the colours to classes."
        )
    return np.asarray(image)


BFLOAT16 = np.dtype([("bfloat16", np.int16)])
"""Stands for torch's bfloat16, which numpy lacks."""


def _from_torch(tensor: Any) -> Array:
    torch = sys.modules["torch"]
    if tensor.layout != torch.strided:
        raise ArgumentError(
            "A sparse tensor cannot be read. Pass a scipy matrix or a dense tensor."
        )
    if tensor.dtype == torch.bfloat16:
        return np.asarray(
            tensor.detach().resolve_neg().view(torch.int16).numpy(force=True).view(BFLOAT16)
        )
    if tensor.is_floating_point() and tensor.element_size() == 1:
        tensor = tensor.detach().cpu().float()
    return np.asarray(tensor.numpy(force=True))


def _from_sequence(items: list[Any] | tuple[Any, ...], name: str, numeric: bool) -> Array:
    if items and _is_image(items[0]):
        items = [to_numpy(item, name, numeric) for item in items]
    is_nested = len(items) > 0 and (isinstance(items[0], list | tuple) or np.ndim(items[0]) > 0)
    if not is_nested and not numeric:
        return np.fromiter(items, object, len(items))
    if items and is_instance(items[0], "torch", "Tensor"):
        items = [item.tolist() if hasattr(item, "tolist") else item for item in items]
    is_masked = is_nested and any(is_instance(row, "numpy.ma", "MaskedArray") for row in items)
    try:
        array: Array = np.ma.stack(items) if is_masked else np.array(items)
    except ValueError:
        raise ValueError(
            f"The rows of {name} differ in length. For rows that list their tags, use "
            "Confusion(..., multilabel=True)."
        ) from None
    # numpy would write NaN as the text "nan", and round large integers that lie beside others.
    is_rounded = array.dtype.kind == "f" and array.size and np.abs(array).max() >= 2**53
    is_changed = not is_masked and (array.dtype.kind in "SU" or is_rounded)
    return np.array(items, object) if is_changed else array


def _from_numpy(array: Array, name: str, numeric: bool) -> Form:
    if array.ndim not in (1, 2):
        raise ArgumentError(
            f"{name} has the shape {array.shape}, but it needs one or two dimensions. "
            "Confusion takes masks of any shape."
        )
    if array.ndim == 2 and array.shape[1] == 1:
        array = (np.asarray(array) if isinstance(array, np.matrix) else array)[:, 0]
    if is_instance(array, "numpy.ma", "MaskedArray"):
        values, mask = _from_numpy(np.ma.getdata(array), name, numeric), np.ma.getmask(array)
        if values[0] == "masked":
            values, mask = values[1], values[2] | mask
        return ("masked", values, mask) if np.ndim(mask) else values
    if array.dtype.kind in "OT":
        if array.ndim == 1 and array.size and isinstance(array[0], list | tuple | np.ndarray):
            return adapt(list(array), name, numeric)
        if array.ndim == 1 and not numeric:
            return "objects", array
        return _from_numpy(to_numbers(array, name), name, numeric)
    return plain_form(array, name)


def plain_form(array: Array, name: str) -> Form:
    """The form of an array of numbers or padded text."""
    dtype = array.dtype
    if dtype == BFLOAT16 or (dtype.kind == "V" and dtype.name == "bfloat16"):
        return "bfloat16", array.view(np.int16)
    if dtype.kind == "f" and dtype.itemsize > 8:
        narrow = array.astype(np.float64)
        if not np.array_equal(narrow, array, equal_nan=True):
            cause = t"{Argument(name)} has values that float64 cannot hold. Round them first."
            raise ValueError(Message.of(cause))
        return "array", narrow
    if dtype.kind not in "biufSU":
        cause = t"{Argument(name)} has the dtype {dtype}. Convert it to numbers or text."
        raise ArgumentError(Message.of(cause))
    return "array", array


def _from_pandas(array: Any, name: str, numeric: bool) -> Form:
    if is_instance(array, "pandas", "Categorical"):
        entries = _from_pandas(array.categories.array, name, numeric)
        if entries[0] == "objects":
            # As padded text they can be read without the GIL, unless they are of mixed types.
            entries = _as_padded_text(entries[1]) or entries
        return "categorical", array.codes, entries, array.ordered
    if is_instance(array, "pandas.arrays", "ArrowExtensionArray"):
        return "arrow", array.__arrow_array__()
    if is_instance(array, "pandas.arrays", "IntegerArray", "FloatingArray", "BooleanArray"):
        # The public ways to get at these two arrays all copy.
        return "masked", ("array", array._data), array._mask
    return _from_numpy(np.asarray(array), name, numeric)


def _as_padded_text(entries: Array) -> Form | None:
    fits = all(type(text) is str and len(text) <= 64 and text[-1:] != "\0" for text in entries)
    return ("array", entries.astype(str)) if fits else None


def _from_pandas_frame(frame: Any, name: str, numeric: bool) -> Form:
    numeric = numeric or frame.shape[1] > 1
    columns = [_from_pandas(column.array, name, numeric) for _, column in frame.items()]
    if len(columns) > 1 and any(form[0] == "array" and form[1].ndim > 1 for form in columns):
        raise ValueError(f"{name} has a column of lists beside other columns. Pass just that one.")
    if len(columns) == 1:
        return columns[0]
    return "frame", list(frame.columns), columns


def _from_sparse(matrix: Any, name: str, numeric: bool) -> Form:
    if matrix.ndim != 2:
        raise ArgumentError(f"{name} is sparse, so it needs two dimensions: rows and labels.")
    (height, width), size = matrix.shape, matrix.dtype.itemsize
    # Columns that are this full are quicker to spread out than to turn into rows.
    is_full = matrix.format == "csc" and height * width * size <= 32 * matrix.nnz
    if is_full and width > 1 and not numeric:
        return plain_form(matrix.toarray(), name)
    rows = matrix.tocsr()
    return "sparse", rows.shape[1], rows.indptr, rows.indices, plain_form(rows.data, name)[1]
