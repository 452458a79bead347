"""Reads several models' predictions as named columns."""

from collections.abc import Mapping

from .._errors import ArgumentError
from .._types import Data
from .keys import named_columns


def named_models(argument: str, given: Data, known: list[str]) -> dict[str, Data]:
    """In the order of `known`, if those are their names."""
    if not (isinstance(given, Mapping) or hasattr(given, "columns")):
        example = f'{argument}={{"old": a, "new": b}}'
        raise ArgumentError(f"{argument} has to name each model's column, as in {example}.")
    models = named_columns(given, known, f"models in {argument}")
    if len(models) < 2:
        raise ArgumentError(f"{argument} needs a baseline and at least one other model.")
    if lacking := [name for name, column in models.items() if column is None]:
        raise ArgumentError(f"{argument} has None for the model {lacking[0]!r}.")
    return models
