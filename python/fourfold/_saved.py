"""The versioned form in which counts are saved, as JSON and in pickles."""

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from ._state import State

AnyState = TypeVar("AnyState", bound="State")

VERSION = 1


def document(kind: str, options: dict[str, Any], counts: dict[str, Any]) -> dict[str, Any]:
    return {"format": "fourfold", "version": VERSION, "kind": kind, "options": options} | counts


def plain(value: Any) -> Any:
    """The value with lists in place of arrays."""
    if isinstance(value, dict):
        return {name: plain(part) for name, part in value.items()}
    if _holds_dicts(value):
        return [plain(part) for part in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def are_equal(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        first, second = ([*value, *value.values()] for value in (first, second))
    elif type(first) is type(second) is np.ndarray and first.dtype == second.dtype:
        return np.array_equal(first, second)
    elif not (_holds_dicts(first) and _holds_dicts(second)):
        return bool(plain(first) == plain(second))
    return len(first) == len(second) and all(map(are_equal, first, second))


def _holds_dicts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def to_json(saved: dict[str, Any]) -> str:
    import json

    return json.dumps(plain(saved), separators=(",", ":"), allow_nan=False)


def from_json(text: str | bytes) -> Any:
    import json

    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The saved counts are damaged: they are not JSON ({error}).") from None


def kind_of(saved: Any) -> Any:
    """Checks that these are counts in a version that can be read, and says whose they are."""
    if not isinstance(saved, dict) or saved.get("format") != "fourfold":
        raise ValueError("These are not counts that fourfold saved.")
    version = saved.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"The saved counts are damaged: their version is {version!r:.40}.")
    if version > VERSION:
        raise ValueError(
            f"The saved counts have format version {version}, and this fourfold reads up to "
            f"version {VERSION}. Upgrade fourfold."
        )
    return saved.get("kind")


def restore(cls: type[AnyState], saved: Any) -> AnyState:
    """Pickles name this function, so it keeps its name and place."""
    if (kind := kind_of(saved)) != cls.KIND:
        raise ValueError(f"These are the saved counts of a {kind!r:.40}, not of a {cls.KIND!r}.")
    try:
        if saved["options"].keys() != cls()._options.keys():
            raise ValueError(f"their options are {list(saved['options'])!r:.200}")
        state = cls(**saved["options"])
        state._counts.restore(saved)
        if len(set(state.by)) < len(state.by):
            raise ValueError("two key columns have the same name")
    except KeyError as error:
        raise ValueError(f"The saved counts are damaged: they lack {error}.") from None
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"The saved counts are damaged: {str(error).rstrip('.')}.") from None
    return state
