"""Reduces single Python objects to built-in values."""

import numbers
from typing import Any

import numpy as np

from .._messages import Argument, Message, Row
from .._types import Array


def simplify(value: Any) -> tuple[object, bool]:
    """A scalar as a built-in type and True, or else a description of it and False."""
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None, True
    is_time = isinstance(value, np.datetime64 | np.timedelta64)
    if getattr(value, "ndim", None) == 0 and hasattr(value, "item") and not is_time:
        value = value.item()
    elif hasattr(value, "as_py"):
        value = value.as_py()
    if isinstance(value, int):
        value = value if isinstance(value, bool) else int(value)
        return (value, True) if -(2**63) <= value < 2**64 else ("an integer past 64 bits", False)
    if (
        isinstance(value, str)
        and not value.isascii()
        and value.encode(errors="ignore").decode() != value
    ):
        return "text that is not valid Unicode", False
    if value is None or isinstance(value, float | str | bytes):
        return value, True
    if isinstance(value, numbers.Number) and not isinstance(value, complex) and not is_time:
        exact: Any = value
        return simplify(
            int(exact) if exact == exact and abs(exact) < 2**64 and exact % 1 == 0 else float(exact)
        )
    return f"a value of type {type(value).__name__}", False


def to_numbers(array: Array, name: str) -> Array:
    """Python objects as the one numeric dtype that holds them exactly, with missing ones masked."""
    values: list[Any] = [
        value if type(value) in (int, float) else simplify(value)[0] for value in array.flat
    ]
    missing = np.array([value is None for value in values], bool).reshape(array.shape)
    values = [0 if value is None else value for value in values]
    for index, value in enumerate(values):
        if not isinstance(value, int | float):
            row = Row(int(np.unravel_index(index, array.shape)[0]))
            cause = t"{Argument(name)} has {array.flat[index]!r:.60} at {row}, not a number."
            raise ValueError(Message.of(cause))
    dtype: type = np.float64
    if all(isinstance(value, int) for value in values):
        low, high = min(values, default=0), max(values, default=0)
        fitting = [
            t for t in (np.int64, np.uint64) if np.iinfo(t).min <= low <= high <= np.iinfo(t).max
        ]
        dtype = fitting[0] if fitting else dtype
    converted: Array = np.array(values, dtype)
    if any(a != b and a == a for a, b in zip(values, converted.tolist(), strict=True)):
        cause = t"{Argument(name)} has integers that no one numeric type holds exactly."
        raise ValueError(Message.of(cause))
    converted = converted.reshape(array.shape)
    return np.ma.array(converted, mask=missing) if missing.any() else converted
