"""Polars has no wheel for free-threaded Python. There, only the tests that use it are skipped."""

import os
import sys
import sysconfig
from contextlib import contextmanager
from importlib.util import find_spec

import pytest

IS_FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
IS_ABSENT = IS_FREE_THREADED and find_spec("polars") is None


def skip(*_):
    pytest.skip("Polars has no wheel for free-threaded Python")


class _SkipsWhenUsed(type):
    __len__ = __getitem__ = skip

    def __bool__(cls):
        return True

    def __call__(cls, *args, **options):
        return skip() if "PYTEST_CURRENT_TEST" in os.environ else cls

    def __getattr__(cls, name):
        if name.startswith("__arrow"):
            return cls()
        if name.startswith("_") or name == "pytestmark":
            raise AttributeError(name)
        return cls


class _Polars(metaclass=_SkipsWhenUsed):
    """The module, and each of its classes, functions and values."""


class _Containers(dict):
    def __missing__(self, name):
        if name.startswith("polars"):
            skip()
        raise KeyError(name)


@contextmanager
def stand_in():
    """Lets test modules be imported, and then leaves, so that no library takes it for Polars."""
    if not IS_ABSENT:
        yield
        return
    sys.modules["polars"] = _Polars
    from containers import CONTAINERS

    # A test that draws from all containers would otherwise stop at the first of these.
    for kind, containers in CONTAINERS.items():
        others = (own for own in containers.items() if not own[0].startswith("polars"))
        CONTAINERS[kind] = _Containers(others)
    yield
    del sys.modules["polars"]
