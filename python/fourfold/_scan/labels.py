"""What the labels in a text file stand for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from typing import Any

from .._errors import warn
from .._types import Case
from .request import listed

_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,19})(?:\.0+)?")
# As numpy.savetxt writes them. Without its sign, 1E5 could be a code.
_SCIENTIFIC = re.compile(r"-?[0-9](?:\.[0-9]{1,30})?[eE]\+[0-9]{2}")
_BOOLEANS = {"true": True, "false": False}
_MISSING_MARKS = {"na", "n/a", "#n/a", "nan", "none", "null", "<na>", "\\n"}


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


def settle(
    columns: Collection[set[str]], named: Iterable[Any], case: Case | None
) -> Callable[[Any], Any]:
    """How to type a scan's labels, given those of each column and those that options name."""
    written = set[str]().union(*columns)
    values = [value_of(label) for label in written]
    values += [value_of(label) for label in named if isinstance(label, str)]
    kinds = set(map(type, values))
    if kinds <= {int} or kinds == {bool}:
        return value_of
    if set(values) <= {0, 1}:
        return lambda label: _as_number(value_of(label))
    in_all = written.intersection(*columns) if len(columns) > 1 else set()
    if case is None and (twins := _twins(written, in_all, str.lower)):
        raise ValueError(
            f"The labels {listed(twins)} differ only in case, and not all of them show in every "
            'column. Say whether they are different classes with case="keep" or case="fold".'
        )
    _warn_of_slips(columns, written, in_all)
    return lambda label: label if label is None else tidy_label(str(label), case)


def _as_number(value: Any) -> Any:
    return int(value) if isinstance(value, bool) else value


def _twins(labels: set[str], in_all: set[str], likeness: Callable[[str], Any]) -> list[str]:
    """Some labels that are alike, of which at least one is absent from a column."""
    alike = defaultdict(set)
    for label in labels:
        alike[likeness(label)].add(label)
    suspects = (sorted(group) for group in alike.values() if len(group) > 1 and group - in_all)
    return min(suspects, default=[])


def _appearance(label: str) -> Any:
    return value_of(unicodedata.normalize("NFKC", label).rstrip(".\0"))


def _warn_of_slips(columns: Collection[set[str]], written: set[str], in_all: set[str]) -> None:
    words = sorted(label for label in written if isinstance(value_of(label), str))
    if 0 < len(words) < len(written) and {word.lower() for word in words} <= _MISSING_MARKS:
        warn(
            f"{listed(words)} is counted as a class, so all labels stay text. "
            "Only an empty field is a missing label."
        )
    elif twins := _twins(written, in_all, _appearance):
        warn(f"The labels {listed(twins)} look alike, but are counted as different classes.")
    elif len(columns) > 1 and len(written) > 2 and not in_all:
        examples = " against ".join(listed(sorted(column), 3) for column in columns)
        warn(f"The label columns have no label in common: {examples}.")
