"""Some rows of a source, and where they came from."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from .._types import Data
from .request import Request


@dataclass(frozen=True)
class Batch:
    """Labels and numbers by the argument that they fill, and keys by their name."""

    labels: dict[str, Data]
    numbers: dict[str, Data]
    keys: dict[str, Data]
    source: str
    row_number: Callable[[int], int]
    """From a row's index in the batch to its number in the source."""
    tidied: Callable[[], "Batch"] | None = None
    """For a batch from a text file: the same, with tidy labels and without blank rows."""

    @contextmanager
    def explaining(self, request: Request) -> Iterator[None]:
        """Makes errors speak of the source's columns and rows, not of arguments and indices."""
        try:
            yield
        except (ValueError, TypeError) as error:
            columns = request.labels | request.numbers

            def name(found: re.Match[str]) -> str:
                return f"column {found[1] or repr(columns[found[0]])}"

            arguments = "|".join(columns)
            message = re.sub(rf"\b(?:{arguments})(?= (?:has|is) )|\bby\[(.+?)\]", name, str(error))
            message = re.sub(
                r"(?<= at row )\d+\b", lambda row: str(self.row_number(int(row[0]))), message
            )
            message = message.replace("(None, NaN or null)", "(empty, NaN or null)")
            message = message.replace("count with Confusion or Curve and ", "pass ")
            raise ValueError(f"{self.source}: {message}") from None


class Piece(NamedTuple):
    """A stretch of a file that one thread decodes and counts."""

    batches: Callable[[], Iterator[Batch]]
    size: float
    """The bytes of the file that it stands for."""
