"""Messages as data, which are worded for whoever reads them.

A message is a template. Where it speaks of an argument, a row or an option, it holds one of the
classes below. A function's caller then reads `y_pred` and `missing="drop"`, and the command's user
reads a column's name, a line's number and `--missing drop`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from string.templatelib import Template, convert
from typing import Self


@dataclass(frozen=True)
class Argument:
    """One that holds rows. With `is_key`, it is a column of the argument `keys`."""

    name: str
    is_key: bool = False
    keys: str = "by"

    def __str__(self) -> str:
        return f"{self.keys}[{self.name!r}]" if self.is_key else self.name


@dataclass(frozen=True)
class Row:
    """Counted from 0, within the arguments."""

    index: int

    def __str__(self) -> str:
        return f"row {self.index}"


@dataclass(frozen=True)
class Option:
    """A keyword, which the command has an option for. `value` is one to suggest."""

    name: str
    value: str | int | None = None

    def __str__(self) -> str:
        value = repr(self.value)
        value = value if '"' in value else value.replace("'", '"')
        return self.name if self.value is None else f"{self.name}={value}"


@dataclass(frozen=True)
class Phrase:
    """Words that differ for a call on arrays, for a scan and for the command."""

    call: str
    scan: str | None = None
    command: str | None = None

    def __str__(self) -> str:
        return self.call


type Part = str | Argument | Row | Option | Phrase


@dataclass(frozen=True)
class Message:
    """An exception's one argument. As text, it is worded for a function's caller."""

    parts: tuple[Part, ...]

    @classmethod
    def of(cls, template: Template | BaseException) -> Self:
        """Of a template, or of any exception. A message or exception within keeps its parts."""
        if isinstance(template, BaseException):
            own = template.args[0] if len(template.args) == 1 else None
            return own if isinstance(own, cls) else cls((str(template),))
        parts: list[Part] = []
        for item in template:
            if isinstance(item, str):
                parts.append(item)
            elif isinstance(item.value, Message):
                parts += item.value.parts
            elif isinstance(item.value, BaseException):
                parts += cls.of(item.value).parts
            elif isinstance(item.value, Argument | Row | Option | Phrase):
                parts.append(item.value)
            else:
                parts.append(format(convert(item.value, item.conversion), item.format_spec))
        return cls(tuple(parts))

    def worded(self, word: Callable[[Part], Part]) -> Self:
        return type(self)(tuple(map(word, self.parts)))

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    def __repr__(self) -> str:
        return repr(str(self))


@contextmanager
def prefixed(text: str) -> Iterator[None]:
    """Puts `text`, such as the name of a file, before the message of a `ValueError`."""
    try:
        yield
    except ValueError as error:
        raise ValueError(Message.of(t"{text}{error}")) from None
