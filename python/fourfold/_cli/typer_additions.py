"""What Typer lacks: groups of options, and refusing an option that is given twice."""

import dataclasses
import functools
import inspect
from collections import Counter
from collections.abc import Callable
from typing import Any

from typer.core import TyperCommand


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """A parameter may be a dataclass of options, whose fields Typer sees in its place."""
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


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                raise ValueError(f"{option.opts[0]} takes one value, but is given {times} times.")
        return super().parse_args(ctx, args)
