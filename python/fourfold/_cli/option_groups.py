"""Lets a command take a dataclass of options as one parameter, which Typer cannot."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees each group's fields in the group's place."""
    signature = inspect.signature(command)
    groups, parameters = {}, []
    for name, parameter in signature.parameters.items():
        if dataclasses.is_dataclass(group := parameter.annotation):
            groups[name] = parameter.annotation
        own = inspect.signature(group).parameters.values() if name in groups else [parameter]
        parameters += [each.replace(kind=each.KEYWORD_ONLY) for each in own]

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def flat(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(*(values.pop(field.name) for field in dataclasses.fields(group)))
        command(**values)

    flat.__dict__["__signature__"] = signature.replace(parameters=parameters)
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat
