"""What the labels in a text file stand for."""

import re
from fractions import Fraction
from typing import Any

from .. import _core
from .._types import Case

_WHOLE = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,19}))(?:\.0+)?")
# As numpy.savetxt writes them. Without its sign, 1E5 could be a code.
_SCIENTIFIC = re.compile(r"[-+]?[0-9](?:\.[0-9]{1,30})?[eE]\+[0-9]{2}")
_BOOLEANS = {"true": True, "false": False}


def tidy_label(text: str, case: Case | None) -> str | None:
    """As the readers of text have it. None if it is blank."""
    return _core.tidy_label(text, case == "fold") or None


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
