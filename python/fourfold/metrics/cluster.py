"""Stands in for `sklearn.metrics.cluster`, and has all its names from there."""

import typing as _typing

from ._scikit_learn import require as _require

_require("cluster")

from sklearn.metrics.cluster import *

if _typing.TYPE_CHECKING:
    # mypy finds no names behind a star in a library without types.
    def __getattr__(name: str) -> _typing.Any: ...
