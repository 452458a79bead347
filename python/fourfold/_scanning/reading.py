"""The options that every `scan` takes. Importing them loads no reader."""

from collections.abc import Iterable
from typing import Literal, TypedDict

from .._types import Case


class Reading(TypedDict, total=False):
    """How a source is read. `Confusion.scan` describes each option."""

    encoding: str | None
    separator: str | None
    decimal: Literal[".", ","] | None
    case: Case | None
    header: bool
    null: str | Iterable[str] | None
    escape: str | None
    sheet: str | None
