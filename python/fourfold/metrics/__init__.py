"""Stands in for `sklearn.metrics`: fourfold's functions, and scikit-learn's for any other name.

scikit-learn is imported only when one of its names is asked for.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

import fourfold as _fourfold

from . import _scikit_learn

if TYPE_CHECKING:
    from sklearn.metrics import *

    from .. import *

_FUNCTIONS = [
    name
    for name, value in vars(_fourfold).items()
    if getattr(value, "__module__", "").startswith("fourfold._functions.")
]


def __getattr__(name: str) -> Any:
    if name == "__all__":
        theirs = _scikit_learn.metrics(name).__all__ if _scikit_learn.is_installed() else []
        return sorted({*_FUNCTIONS, *theirs})
    if name in ("cluster", "pairwise"):
        return import_module(f"{__name__}.{name}")
    home: ModuleType | None = None
    if name in _fourfold.__all__:
        home = _fourfold
    elif name in _scikit_learn.NAMES or (name[:1] != "_" and _scikit_learn.is_installed()):
        home = _scikit_learn.metrics(name)
    if home is None or not hasattr(home, name):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = globals()[name] = getattr(home, name)
    return found


def __dir__() -> list[str]:
    theirs = _scikit_learn.NAMES if _scikit_learn.is_installed() else []
    return sorted({*_FUNCTIONS, *theirs, *(name for name in globals() if name[:2] == "__")})
