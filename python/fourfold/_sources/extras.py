"""Says how to install an optional library that is missing."""

from importlib.util import find_spec


def require(purpose: str, *modules: str, install: str | None = None) -> None:
    if absent := [module for module in modules if find_spec(module) is None]:
        raise ModuleNotFoundError(
            f"{purpose} needs {' and '.join(absent)}: pip install {install or ' '.join(absent)}",
            name=absent[0],
        )
