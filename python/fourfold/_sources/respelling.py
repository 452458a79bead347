"""Lets the label to ignore be found in text, where `255` and `255.0` both stand for it."""

from .._types import Data, Label
from .arrow_columns import recoded
from .labels import meaning_of, one_spelling, value_of


def with_one_spelling(columns: dict[str, Data], label: Label | None) -> dict[str, Data]:
    if label is None:
        return columns
    meaning, spelling = meaning_of(label), one_spelling(label)
    return {
        argument: recoded(column, lambda text: spelling if value_of(text) == meaning else text)
        for argument, column in columns.items()
    }
