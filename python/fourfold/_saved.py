"""The versioned form in which counts are saved, as JSON and in pickles."""

from typing import Any

import numpy as np

from ._inputs.key_values import SPELLINGS

VERSION = 2


def document(kind: str, options: dict[str, Any], counts: dict[str, Any]) -> dict[str, Any]:
    return {"format": "fourfold", "version": VERSION, "kind": kind, "options": options} | counts


def without_sampling(saved: dict[str, Any]) -> dict[str, Any]:
    """Without what only intervals use, whose sums of floats round by the order of the rows."""
    return {name: part for name, part in saved.items() if name not in ("sampling", "second")}


def are_equal(first: Any, second: Any) -> bool:
    """A list of numbers may be an array, on either side."""
    if isinstance(first, dict) and isinstance(second, dict):
        pairs = map(are_equal, first.values(), second.values(), strict=True)
        return list(first) == list(second) and all(pairs)
    if type(first) is type(second) is np.ndarray and first.dtype == second.dtype:
        return np.array_equal(first, second)
    if _holds_parts(first) and _holds_parts(second):
        return len(first) == len(second) and all(map(are_equal, first, second, strict=True))
    return bool(_as_list(first) == _as_list(second))


def _holds_parts(value: Any) -> bool:
    return type(value) is list and bool(value) and type(value[0]) in (dict, list, np.ndarray)


def _as_list(value: Any) -> Any:
    return value.tolist() if type(value) is np.ndarray else value


def _text(saved: dict[str, Any]) -> str:
    import json

    return json.dumps(saved, separators=(",", ":"), allow_nan=False, default=np.ndarray.tolist)


def _checksum(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode()).hexdigest()[:32]


def to_json(saved: dict[str, Any]) -> str:
    """Counts that vouch for their origin, as the command's do, end with a checksum."""
    text = _text(saved)
    return f'{text[:-1]},"checksum":"{_checksum(text)}"}}' if "origin" in saved else text


def from_json(text: str | bytes) -> Any:
    import json

    try:
        saved = json.loads(text)
        is_altered = isinstance(saved, dict) and _fails_its_checksum(saved)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The saved counts are damaged: they are not JSON ({error}).") from None
    if is_altered:
        kind_of(saved)  # A later version may work it out another way.
        raise ValueError("The saved counts are damaged: they were changed after they were saved.")
    return saved


def _fails_its_checksum(saved: dict[str, Any]) -> bool:
    if saved.keys().isdisjoint({"origin", "checksum"}):
        return False
    return bool(saved.pop("checksum", None) != _checksum(_text(saved)))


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


def restore(cls: Any, saved: Any) -> Any:
    """Pickles name this function, so it keeps its name and place."""
    if (kind := kind_of(saved)) != cls.KIND:
        raise ValueError(f"These are the saved counts of a {kind!r:.40}, not of a {cls.KIND!r}.")
    try:
        saved = _from_version_1(saved) if saved["version"] == 1 else saved
        if saved["options"].keys() != cls()._options.keys():
            raise ValueError(f"their options are {list(saved['options'])!r:.200}")
        state = cls(**saved["options"])
        state._counts.restore(saved)
        if len(set(state._key_names)) < len(state._key_names):
            raise ValueError("two key columns have the same name")
        styles = zip(state._key_names, saved["key_styles"], strict=True)
        state._styles = {name: _checked(style) for name, style in styles if style is not None}
        state._check_restored()
    except KeyError as error:
        raise ValueError(f"The saved counts are damaged: they lack {error}.") from None
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"The saved counts are damaged: {str(error).rstrip('.')}.") from None
    return state


def _checked(style: Any) -> Any:
    is_order = isinstance(style, list) and all(
        type(key) in (str, int, float, bool) for key in style
    )
    if not is_order and style not in SPELLINGS:
        raise ValueError(f"a key's style is {style!r:.60}")
    return style


def _from_version_1(saved: dict[str, Any]) -> dict[str, Any]:
    added: dict[str, Any] = {"key_styles": [None] * len(saved["by"] or ())}
    added |= {"sampling": "weights alone" if saved["weighted"] else "rows", "second": None}
    options = saved["options"] | {"weight_kind": "sampling"}
    if saved["kind"] == "Confusion":
        return saved | added | {"options": options | {"unknown": "raise"}}
    # Scores that may have come as float32 take the precision of whatever is added to them.
    scores = [np.asarray(part["scores"], np.float64) for part in saved["counts"]]
    with np.errstate(over="ignore"):
        may_be_narrow = all((part.astype(np.float32) == part).all() for part in scores)
    is_open = may_be_narrow or saved["options"]["score_digits"] is not None
    added["options"] = options | {"ignore": None}
    return saved | added | {"precision": None if is_open else "float64"}
