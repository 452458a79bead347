"""Refuses an option that is given twice, of which Typer would take the last."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                raise ValueError(f"{option.opts[0]} takes one value, but is given {times} times.")
        return super().parse_args(ctx, args)
