"""Some rows of a source, and where they came from."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from .._inputs.keys import KeyColumn
from .._messages import Argument, Message, Part, Phrase, Row
from .._types import Array, Data
from .request import Request, listed

BATCH_VALUES = 1 << 22


def rows_within(rows: int, width: float) -> int:
    """So many rows, or fewer if each has many values, as rows with a score for each class do."""
    return max(min(rows, int(BATCH_VALUES / max(width, 1))), 1)


@dataclass(frozen=True)
class Batch:
    """Labels and numbers by the argument that they fill, and keys by their name."""

    labels: dict[str, Data]
    numbers: dict[str, Data]
    keys: dict[str, Data]
    source: str
    row_number: Callable[[int], int]
    """From a row's index in the batch to its number in the source."""
    is_from_text: bool = False
    """Then its labels are tidied text, whose type is settled once all of them are known."""
    ids: dict[str, Data] = field(default_factory=dict)
    """By name, as they are stored. From a text file, they are plain Arrow text, as written."""
    folder_ids: Collection[str] = ()
    """Those of a typed file's ids that are text from the name of a folder."""
    blank_rows: Sequence[int] | Array = ()
    """The indices of the rows that only `Request.keeps_blank_rows` kept."""

    @property
    def rows(self) -> int:
        columns = chain(self.labels.values(), self.numbers.values(), self.keys.values())
        first = next(columns)
        return len(first.data if isinstance(first, KeyColumn) else first)

    def beside(self, request: Request) -> dict[str, Data]:
        """The arguments that the `update` of every kind of state takes."""
        return {
            "sample_weight": self.numbers.get("sample_weight"),
            "by": {name: self.keys[name] for name in request.by} or None,
            "cluster": None if request.cluster is None else self.keys[request.cluster],
        }

    @contextmanager
    def explaining(self, request: Request) -> Iterator[None]:
        """Makes errors speak of the source's columns and rows, not of arguments and indices."""

        def word(part: Part) -> Part:
            return (
                f"row {self.row_number(part.index)}"
                if isinstance(part, Row)
                else in_a_scan(part, request)
            )

        try:
            yield
        except (ValueError, TypeError) as error:
            message = Message.of(error).worded(word)
            raise ValueError(Message.of(t"{self.source}: {message}")) from None


def in_a_scan(part: Part, request: Request) -> Part:
    columns = request.labels | request.numbers | {"cluster": request.cluster}
    match part:
        case Argument(name, is_key) if is_key or name in columns:
            return f"column {name if is_key else columns[name]!r}"
        case Argument(name) if several := list(request.columns_of(name).values()):
            return f"the set of columns {listed(several, 4)}"
        case Phrase(scan=str(words)):
            return replace(part, call=words)
    return part


class Piece(NamedTuple):
    """A stretch of a file that one thread decodes and counts."""

    batches: Callable[[], Iterator[Batch]]
    size: float
    """The bytes of the file that it stands for."""
