"""Reads the fields of JSON records that hold a list, in a block that is known to be JSON."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from .._messages import Message
from .._types import Array
from .labels import tidy_label
from .list_columns import name_several
from .request import Request

_BETWEEN_RECORDS = re.compile(r"[^{]*+")
_TYPES = {"scores": pa.large_list(pa.float64()), "ranked": pa.large_list(pa.large_string())}


class _Record(list[tuple[str, Any]]):
    """With each key as often as it is written."""

    def at(self, path: str) -> Iterator[Any]:
        for key, value in self:
            if key == path:
                yield value
            elif path.startswith(f"{key}."):
                for item in value if type(value) is list else [value]:
                    yield from item.at(path[len(key) + 1 :]) if isinstance(item, _Record) else ()


_OF_SCORES = json.JSONDecoder(object_pairs_hook=_Record, parse_int=float)
_OF_LABELS = json.JSONDecoder(object_pairs_hook=_Record, parse_int=str, parse_float=str)


def _records(block: memoryview, decoder: json.JSONDecoder) -> Iterator[_Record]:
    text, end = str(block, "utf-8", "surrogateescape"), 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        record, end = decoder.raw_decode(text, gap.end())
        yield record


def list_column(
    block: memoryview,
    argument: str,
    path: str,
    blank_rows: Sequence[int] | Array,
    request: Request,
    line: Callable[[int], int],
) -> Any:
    """Lists of numbers for "scores", and of tidied text for "ranked". `line` is that of a row."""
    rows: list[Any] = []
    blank = set(map(int, blank_rows))

    def refusal(what: str, remedy: object = "") -> ValueError:
        cause = f"column {path!r} has {what} at row {line(len(rows))}."
        return ValueError(Message.of(t"{cause}{' ' if remedy else ''}{remedy}"))

    def label(item: Any) -> str | None:
        if item is None or item != item:
            return None
        text = item if isinstance(item, str) else json.dumps(item)
        return None if text.strip() in request.null else tidy_label(text, request.case)

    are_scores = argument == "scores"
    allowed = {float, type(None)} if are_scores else {str, bool, float, type(None)}
    for record in _records(block, _OF_SCORES if are_scores else _OF_LABELS):
        while len(rows) in blank:
            rows.append(None)
        items, *others = list(record.at(path)) or [None]
        if any(other != items for other in others):
            raise refusal("several values")
        if items is not None and type(items) is not list:
            raise refusal("no list", name_several(argument))
        if items and not allowed.issuperset(map(type, items)):
            raise refusal(f"a list of more than {'numbers' if are_scores else 'labels'}")
        rows.append(items if are_scores or not items else list(map(label, items)))
    while len(rows) in blank:
        rows.append(None)
    return pa.array(rows, _TYPES[argument])
