"""Batches from text files, whose labels and keys are read as text."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from .._core import TextFormat, tidy_key
from .._inputs.key_values import key_of, spells_a_time, style_of_times
from .._inputs.keys import KeyColumn
from .._messages import Message
from .._types import Array
from .arrow_columns import recoded, repeated
from .batch import Batch
from .blocks import Block
from .labels import tidy_label
from .request import SEVERAL, Request
from .text_faults import Wording

type Role = Literal["label", "folded label", "key", "id", "number"]

_TEXT, _CODED = pa.string(), pa.dictionary(pa.int32(), pa.string())
_PART_OF_A_TIME = re.compile(rb"-\d\d-\d\d|:\d\d:\d\d")


class Wanted(NamedTuple):
    name: str
    role: Role
    is_list: bool = False

    @property
    def kind(self) -> str:
        """As the native readers name it."""
        return f"list of {self.role}" if self.is_list else self.role


def _by_argument(request: Request) -> dict[str, Wanted]:
    label: Role = "folded label" if request.case == "fold" else "label"
    roles: dict[Role, dict[str, str]] = {label: request.labels, "number": request.numbers}
    return {
        argument: Wanted(name, role, argument in SEVERAL)
        for role, columns in roles.items()
        for argument, name in columns.items()
    }


def wanted_columns(request: Request) -> list[Wanted]:
    """A column is read once for each role that it has."""
    keys = (Wanted(name, "key") for name in request.keys)
    ids = (Wanted(name, "id") for name in request.ids)
    return list(dict.fromkeys([*_by_argument(request).values(), *keys, *ids]))


class Reader(NamedTuple):
    """Reads the blocks of one file."""

    format: TextFormat
    wanted: list[Wanted]
    """What `format` reads. One that the file holds twice is listed twice."""
    constants: Mapping[str, str | None]
    request: Request
    wording: Wording

    def batches(self, block: Block, note: str = "") -> Iterator[Batch]:
        """`note` ends the message of any error in counting them."""
        request = self.request
        with self.wording.of_faults(block.first_line):
            rows, parsed, jumps, blank_rows = self.format.parse(block.text, block.is_last)
        row_number = partial(_line_of, block.first_line, jumps)
        columns: dict[Wanted, Any] = {}
        for wanted, parts in zip(self.wanted, parsed, strict=True):
            column = (_lists if wanted.is_list else _column)(wanted.role, parts, rows)
            if wanted in columns:
                self._check_equal(wanted.name, columns[wanted], column, row_number)
            columns[wanted] = column
        if self.constants:
            from_folders = (own for own in wanted_columns(request) if own not in columns)
            columns |= {own: repeated(self._constant(own), rows) for own in from_folders}
        filled = {argument: columns[own] for argument, own in _by_argument(request).items()}
        numbers = {argument: filled[argument] for argument in request.numbers}
        if request.numbers.get("sample_weight") not in (None, *self.constants):
            numbers["sample_weight"] = _whole_if_possible(numbers["sample_weight"])
        yield _NotedBatch(
            {argument: filled[argument] for argument in request.labels},
            numbers,
            {name: _with_times(columns[Wanted(name, "key")]) for name in request.keys},
            self.wording.path,
            row_number,
            is_from_text=True,
            ids={name: columns[Wanted(name, "id")] for name in request.ids},
            blank_rows=blank_rows,
            note=note,
        )

    def _constant(self, wanted: Wanted) -> str | None:
        value = self.constants[wanted.name]
        if value is None or value.strip() in self.request.null:
            return None
        is_label = wanted.role in ("label", "folded label")
        return tidy_label(value, self.request.case) if is_label else tidy_key(value) or None

    def _check_equal(self, name: str, one: Any, other: Any, line: Callable[[int], int]) -> None:
        if not one.equals(other):
            pairs = enumerate(zip(one.to_pylist(), other.to_pylist(), strict=True))
            index, (first, second) = next(own for own in pairs if own[1][0] != own[1][1])
            raise ValueError(
                f"{self.wording.path} has several columns that {name!r} can mean, and they differ "
                f"at row {line(index)}: {first!r:.60} and {second!r:.60}. Rename one."
            )


@dataclass(frozen=True)
class _NotedBatch(Batch):
    note: str = ""

    @contextmanager
    def explaining(self, request: Request) -> Iterator[None]:
        try:
            with super().explaining(request):
                yield
        except ValueError as error:
            raise ValueError(Message.of(t"{error}{self.note}")) from None


def _line_of(first_line: int, jumps: Array, index: int) -> int:
    """`jumps` has each row that does not follow on the next line, and then its line."""
    earlier = 2 * int(np.searchsorted(jumps[::2], index, "right"))
    row, line = jumps[earlier - 2 : earlier].tolist() or (0, 0)
    return first_line + int(line + index - row)


def _column(role: Role, parts: Any, rows: int) -> Any:
    values, has_missing, *texts = parts
    valid = None
    if has_missing:
        is_valid = values == values if role == "number" else values >= 0
        valid = pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    if role == "number":
        return pa.Array.from_buffers(pa.float64(), rows, [valid, pa.py_buffer(values)])
    buffers = list(map(pa.py_buffer, texts))
    if role == "id":
        return pa.Array.from_buffers(_TEXT, rows, [valid, *buffers])
    entries = pa.Array.from_buffers(_TEXT, len(texts[0]) - 1, [None, *buffers])
    codes = pa.py_buffer(values.clip(0) if has_missing else values)
    return pa.DictionaryArray.from_buffers(_CODED, rows, [valid, codes], entries)


def _lists(role: Role, parts: Any, rows: int) -> Any:
    offsets, is_missing, of_items = parts
    items = _column(role, of_items, int(offsets[-1]))
    items = items if role == "number" else items.cast(pa.large_string())
    buffers = map(pa.py_buffer, (np.packbits(~is_missing, bitorder="little"), offsets))
    return pa.Array.from_buffers(pa.large_list(items.type), rows, [*buffers], children=[items])


def written_keys(column: Any) -> KeyColumn:
    """For keys that no native reader has tidied."""
    return _with_times(recoded(column, lambda key: tidy_key(key) or None))


def _with_times(keys: Any) -> KeyColumn:
    """Writers spell one instant in many ways, and pandas in two, by what else its column holds."""
    if not pa.types.is_dictionary(keys.type):
        return KeyColumn(keys)
    entries = keys.dictionary
    may_have_times = len(entries) and _PART_OF_A_TIME.search(entries.buffers()[2])
    if not (may_have_times and any(map(spells_a_time, entries.to_pylist()))):
        return KeyColumn(keys)
    keys = recoded(keys, lambda key: key_of(key, "time") if spells_a_time(key) else key)
    return KeyColumn(keys, style_of_times(keys.dictionary.to_pylist()))


def _whole_if_possible(weights: Any) -> Any:
    """Whole weights are summed exactly, and shown as counts."""
    values = np.frombuffer(weights.buffers()[1])  # np.asarray would import pandas.
    values = values[values == values] if weights.null_count else values
    is_whole = ((values == np.floor(values)) & (np.abs(values) < 2**53)).all()
    return weights.cast("int64") if is_whole else weights
