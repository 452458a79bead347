"""What the labels in a text file stand for."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from .._types import Case

_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,19})(?:\.0+)?")
# As numpy.savetxt writes them. Without its sign, 1E5 could be a code.
_SCIENTIFIC = re.compile(r"-?[0-9](?:\.[0-9]{1,30})?[eE]\+[0-9]{2}")
_BOOLEANS = {"true": True, "false": False}


def tidy_key(text: str) -> str | None:
    """The value without the spaces around it, or None if nothing is left."""
    trimmed = text.strip()
    # After a space, the reader takes quotes for part of the value.
    if text.startswith(' "') and len(trimmed) > 1 and trimmed.endswith('"'):
        trimmed = trimmed[1:-1].replace('""', '"').strip()
    return trimmed or None


def tidy_label(text: str, case: Case | None) -> str | None:
    return tidy_key(unicodedata.normalize("NFC", in_case(text, case)))


def in_case(label: Any, case: Case | None) -> Any:
    return label.lower() if case == "fold" and isinstance(label, str) else label


def value_of(label: Any) -> Any:
    """The whole number or boolean that text spells, or else the label itself."""
    if not isinstance(label, str):
        return label
    if (whole := _WHOLE.fullmatch(label)) and -(2**63) <= int(whole[1]) < 2**63:
        return int(whole[1])
    # Past 2^53, the float that was written may have been rounded.
    if _SCIENTIFIC.fullmatch(label) and abs(exact := Fraction(label)) < 2**53 and exact % 1 == 0:
        return int(exact)
    return _BOOLEANS.get(label.lower(), label)


def spelled_like(texts: list[str] | None, labels: list[Any], case: Case | None) -> list[Any] | None:
    """Labels from the command line, in the type of those that were counted."""
    is_text = any(isinstance(label, str) for label in labels)
    return texts and [in_case(text, case) if is_text else value_of(text) for text in texts]


def meaning_of(label: Any) -> Any:
    """What a label that an option names has in common with all its spellings."""
    return value_of(tidy_label(label, None) if isinstance(label, str) else label)


def one_spelling(label: Any) -> str | None:
    return None if label is None else str(meaning_of(label))


def changed_labels(options: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    changed = {name: change(options[name]) for name in options.keys() & {"pos_label", "ignore"}}
    if options.get("classes") is not None:
        changed["classes"] = list(map(change, options["classes"]))
    return options | changed


def typing_of(written: Iterable[Any], named: Iterable[Any]) -> Callable[[Any], Any]:
    """How to type a scan's labels, given all of them and those that options name."""
    values = [value_of(label) for label in written]
    values += [value_of(label) for label in named if isinstance(label, str)]
    kinds = set(map(type, values))
    if kinds <= {int} or kinds == {bool}:
        return value_of
    if set(values) <= {0, 1}:
        return lambda label: _as_number(value_of(label))
    return lambda label: label if label is None else tidy_label(str(label), None)


def _as_number(value: Any) -> Any:
    return int(value) if isinstance(value, bool) else value
