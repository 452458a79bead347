"""Brings arguments of any shape, such as masks, into one dimension."""

import math

import numpy as np

from .._types import Array, Data
from .adapters import Adapted, adapt, check_axis_names, is_array_like, is_instance, to_numpy
from .scalars import to_numbers

_FOR_EACH_IMAGE = ("sample_weight", "cluster", "by[", "features[")
_FOR_INDICATORS = "For indicators, pass multilabel=True"


def is_table(data: Data) -> bool:
    return hasattr(data, "columns") or is_instance(data, "scipy.sparse", "sparray", "spmatrix")


def as_array(data: Data, name: str, numeric: bool) -> Array:
    """Never a `numpy.matrix`, which keeps two dimensions however it is reshaped."""
    array = to_numpy(data, name, numeric)
    if is_instance(array, "numpy.ma", "MaskedArray"):
        return np.ma.array(np.asarray(array), mask=np.ma.getmask(array))
    return np.asarray(array)


def _as_mask(data: Data, name: str) -> Array | None:
    """The data as an array, if it has several dimensions."""
    if is_table(data):
        if data.shape[1] != 1:
            remedy = "Join them into one id" if name == "cluster" else _FOR_INDICATORS
            raise ValueError(f"{name} has {data.shape[1]} columns. {remedy}.")
        return None
    if isinstance(data, Adapted):
        return None
    if isinstance(data, list | tuple):
        is_nested = bool(data) and (isinstance(data[0], list | tuple) or _axes(data[0], name) > 0)
        return as_array(data, name, False) if is_nested else None
    return as_array(data, name, False) if _axes(data, name) > 1 else None


def _axes(data: Data, name: str) -> int:
    """The dimensions of an array, and zero for anything else."""
    if hasattr(data, "ndim"):
        return int(data.ndim)
    return to_numpy(data, name, False).ndim if is_array_like(data) else 0


def flatten(columns: dict[str, Data]) -> tuple[list[Data], tuple[int, ...] | None]:
    """Each argument with one dimension, and the shape of the first if it had more.

    All need the first one's shape, so that no entry meets another's prediction. Axes of length
    one cannot cause that, and may differ. A key or weight may instead be given for each image.
    """
    masks = {name: _as_mask(data, name) for name, data in columns.items() if data is not None}
    first, first_mask = next(iter(masks.items()))
    shape = None if first_mask is None else first_mask.shape
    flat = {name: mask.reshape(-1) for name, mask in masks.items() if mask is not None}
    for name, mask in masks.items():
        data = flat.get(name, columns[name])
        if shape and name.startswith(_FOR_EACH_IMAGE) and _is_one_for_each_image(data, mask, shape):
            flat[name] = _repeated(data, name, shape)
        else:
            check_shapes(first, shape, name, None if mask is None else mask.shape)
    if shape is not None:
        check_axis_names(columns)
    return list((columns | flat).values()), shape


def _is_one_for_each_image(data: Data, mask: Array | None, shape: tuple[int, ...]) -> bool:
    """An image is an entry of the first axis."""
    if math.prod(shape[1:]) == 1 or (mask is not None and len(mask) != shape[0]):
        return False
    return len(data[1] if isinstance(data, Adapted) else data) == shape[0]


def _repeated(data: Data, name: str, shape: tuple[int, ...]) -> Data:
    pixels = math.prod(shape[1:])
    if name == "sample_weight":
        weights = as_array(data, name, True)
        return (to_numbers(weights, name) if weights.dtype == object else weights).repeat(pixels)
    images = np.arange(shape[0], dtype=np.min_scalar_type(-shape[0]))
    return Adapted(("categorical", images.repeat(pixels), adapt(data, name, False), False))


def check_shapes(
    name: str, shape: tuple[int, ...] | None, other_name: str, other: tuple[int, ...] | None
) -> None:
    """None stands for one dimension, whose length the native module checks."""
    first, second = ([size for size in s or () if size != 1] for s in (shape, other))
    if first != second and max(len(first), len(second)) > 1:
        raise ValueError(
            f"{name} has {f'the shape {shape}' if shape else 'one dimension'}, but {other_name} "
            f"has {f'the shape {other}' if other else 'one dimension'}. Give them the same shape; "
            "scores for each class go in scores=."
        )
