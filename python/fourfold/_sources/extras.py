"""Says how to install an optional library that is missing."""

from importlib.util import find_spec


def require(purpose: str, *modules: str) -> None:
    if absent := [module for module in modules if find_spec(module) is None]:
        packages = " ".join(absent).replace("_", "-")
        advice = f"{purpose} needs {' and '.join(absent)}: pip install {packages}"
        raise ModuleNotFoundError(advice, name=absent[0])
