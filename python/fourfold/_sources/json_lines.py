"""Reads JSON Lines files.

Arrow reads a block whose columns each have one type. It cannot read a number as text, so any other
block is read line by line, which keeps numbers as written and finds the row at fault.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from string.templatelib import Template
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from .._errors import warn
from .._messages import Message
from .batch import Batch, Piece
from .blocks import ENCODING_HINT, Block, TextFile, last_line_end
from .paths import File
from .request import Request, matches
from .text_batch import text_batch

_AS_WRITTEN = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=float)
_EXACT_TYPES = {str: pa.string(), int: pa.int64(), bool: pa.bool_()}


def json_pieces(file: File, request: Request) -> Iterator[Piece]:
    parser = None
    with TextFile(file, request.encoding) as text:
        text.start()
        for block in text.blocks(last_line_end):
            if not block.data.isspace():
                parser = parser or _Parser(file, block, request)
                yield Piece(partial(parser.batches, block), block.size)
    if parser is None:
        warn(f"{file.path} is empty.")


def _lines(block: Block) -> Iterator[tuple[int, bytes]]:
    numbered = enumerate(bytes(block.data).splitlines(), block.first_line)
    return ((row, line) for row, line in numbered if line.strip())


def _opens_an_object_on_each_line(block: Block) -> bool:
    """Arrow pays no heed to line ends, and some of its versions take a bare `null` for a row."""
    data = np.frombuffer(block.data, np.uint8)
    starts = np.append(0, np.flatnonzero(data[:-1] == ord("\n")) + 1)
    return bool((data[starts] == ord("{")).all())


class _Parser:
    def __init__(self, file: File, first: Block, request: Request) -> None:
        self.path, self.request = file.path, request
        # Some writers leave out null fields, so the first record may lack a column.
        examples: dict[str, Any] = {}
        for _, record in self._records(first, json.JSONDecoder()):
            known = len(examples)
            examples |= {key: value for key, value in record.items() if examples.get(key) is None}
            if len(examples) > known and all(matches(name, examples) for name in request.names):
                break
        names = list(examples)
        places, self.constants = file.find_columns(names, request)
        self.fields = {name: names[at] for name, at in places.items()}
        self.texts = [
            name
            for name in (*request.labels.values(), *request.keys, *request.ids)
            if name in places
        ]
        self.numbers = [name for name in request.numbers.values() if name in places]
        types = {self.fields[name]: pa.float64() for name in self.numbers}
        for field in map(self.fields.__getitem__, self.texts):
            types[field] = _EXACT_TYPES.get(type(examples[field]), pa.string())
        self.options = arrow_json.ParseOptions(pa.schema(types), unexpected_field_behavior="ignore")

    def _records(self, block: Block, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
        for row, line in _lines(block):
            try:
                record = decoder.decode(line.decode())
            except UnicodeDecodeError:
                raise self._error(t"row {row} is not UTF-8 text. {ENCODING_HINT}") from None
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise self._not_an_object(row, line, f" ({cause})") from None
            if not isinstance(record, dict):
                raise self._not_an_object(row, line, "")
            yield row, record

    def _error(self, cause: Template) -> ValueError:
        return ValueError(Message.of(t"{self.path}: " + cause))

    def _not_an_object(self, row: int, line: bytes, cause: str) -> ValueError:
        return self._error(
            t"row {row} is not a JSON object{cause}: {line[:60].decode(errors='replace')!r}. "
            t"JSON Lines has one whole object on each line, with no list around them."
        )

    def _read_typed(self, block: Block) -> tuple[dict[str, Any], dict[str, Any]] | None:
        if not _opens_an_object_on_each_line(block):
            return None
        options = arrow_json.ReadOptions(use_threads=False, block_size=len(block.data) + 1)
        with suppress(pa.ArrowInvalid):
            table = arrow_json.read_json(pa.py_buffer(block.data), options, self.options)
            table.validate(full=True)
            if len(table) == block.lines:
                return (
                    {name: table[self.fields[name]].cast("string") for name in self.texts},
                    {name: table[self.fields[name]].cast("float64") for name in self.numbers},
                )
        return None

    def _read_as_written(self, block: Block) -> tuple[dict[str, Any], dict[str, Any]]:
        records = list(self._records(block, _AS_WRITTEN))

        def column(name: str, convert: Any, expected: str, data_type: str) -> Any:
            values = []
            for row, record in records:
                value = record.get(self.fields[name])
                try:
                    values.append(None if value is None else convert(value))
                except TypeError, ValueError:
                    raise self._error(
                        t"column {name!r} has {value!r:.60} at row {row}, which is not {expected}."
                    ) from None
            return pa.array(values, data_type)

        return (
            {name: column(name, _text, "text or a number", "string") for name in self.texts},
            {name: column(name, _number, "a number", "float64") for name in self.numbers},
        )

    def batches(self, block: Block) -> Iterator[Batch]:
        def row_number(index: int) -> int:
            return next(islice(_lines(block), index, None))[0]

        texts, numbers = self._read_typed(block) or self._read_as_written(block)
        yield text_batch(texts, numbers, self.constants, self.request, self.path, row_number)


def _text(value: Any) -> bytes | None:
    if isinstance(value, list | dict):
        raise TypeError
    if value != value:
        return None
    return (value if isinstance(value, str) else json.dumps(value)).encode()


def _number(value: Any) -> float | None:
    return None if value == "" else float(value)
