"""Reads CSV and TSV files, strictly from their header on."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

import pyarrow as pa
from pyarrow import csv

from .._messages import Message, Option
from .batch import Batch, Piece
from .blocks import (
    ENCODING_HINT,
    Block,
    Text,
    TextFile,
    count_byte,
    count_lines,
    last_line_end,
    unclosed_quote,
)
from .header import MOST_LINES, Header, find_header
from .paths import File
from .request import Request
from .text_batch import text_batch

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_NO_NUMBER = [space + mark for mark in csv.ConvertOptions().null_values for space in ("", " ")]
_DECIMAL_COMMA = r"^\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*$"
_THOUSANDS_COMMA = r"^\s*[-+]?[1-9]\d{0,2},\d{3}\s*$"


def delimited_pieces(file: File, request: Request) -> Iterator[Piece]:
    with TextFile(file, request.encoding) as text:
        lines = [line[0] for line in islice(_LINE.finditer(text.start()), MOST_LINES)]
        header = find_header(file, lines, request)
        parser = _Parser(file, header, request)
        text.skip(lines[: header.end])
        for block in text.blocks(parser.rows_end):
            parser.find_decimal_mark(block)
            yield Piece(partial(parser.batches, block), block.size)


class _Parser:
    def __init__(self, file: File, header: Header, request: Request) -> None:
        self.path, self.header, self.request = file.path, header, request
        self.places, self.constants = file.find_columns(header.names, request)
        stored = self.places.keys()
        self.texts = [
            name
            for name in (*request.labels.values(), *request.keys, *request.ids)
            if name in stored
        ]
        self.numbers = [name for name in request.numbers.values() if name in stored]
        self.decimal = request.decimal or (None if self.numbers else ".")

        separator = re.escape(header.separator.encode())
        ends = separator + rb"\r\n"
        # A field that spans lines has to end at its quote. Otherwise two stray quotes would make
        # one field of all the rows between them.
        quoted = rb'"(?:[^"]++|"")*+"(?= *[%s])|"(?:[^"\r\n]++|"")*+"' % ends
        part = rb'[^"\r\n]++|(?<![^%s])(?:%s)|(?<=[^%s])"' % (ends, quoted, ends)
        row = rb"(?:%s)*+(?:\r\n?|\n)" % part
        self._row, self._rows = re.compile(row), re.compile(rb"(?:%s)*" % row)
        self._blank_row = re.compile(rb'(?<![^\r\n])(?:[ \t%s]|"")++(?=[\r\n])' % separator)

    def _whole_rows(self, data: Text) -> int:
        found = self._rows.match(data)
        return found.end() if found else 0

    def rows_end(self, data: Text) -> int:
        end = last_line_end(data)
        if b'"' not in data or (count_byte(data, b'"') - data.count(b'"', end)) % 2 == 0:
            return end
        return self._whole_rows(data[:end])

    def _row_number(self, block: Block, index: int) -> int:
        rows = (row for row in self._row.finditer(block.data) if row[0].strip(b"\r\n"))
        row = next(islice(rows, index, None), None)
        return block.first_line + (count_lines(block.data[: row.start()]) if row else index)

    def _without_blank_rows(self, block: Block) -> Block:
        """They become empty lines, which the reader skips, so the later rows keep their numbers."""
        return block._replace(data=self._blank_row.sub(b"", block.data))

    def _read(self, block: Block, types: dict[str, Any]) -> dict[str, Any]:
        by_place = {str(self.places[name]): data_type for name, data_type in types.items()}
        table = csv.read_csv(
            pa.py_buffer(block.data),
            csv.ReadOptions(
                use_threads=False,
                block_size=len(block.data) + 1,
                column_names=list(map(str, range(len(self.header.names)))),
            ),
            csv.ParseOptions(delimiter=self.header.separator, newlines_in_values=True),
            csv.ConvertOptions(
                column_types=by_place,
                include_columns=list(by_place),
                check_utf8=not block.data.isascii(),  # Far quicker than checking each field.
                null_values=_NO_NUMBER if "float64" in by_place.values() else [],
                decimal_point=self.decimal or ".",
            ),
        )
        return {name: table[str(self.places[name])] for name in types}

    def _parse(self, block: Block, texts: list[str], numbers: list[str]) -> tuple[Any, Any, Block]:
        """The columns of text, those of numbers, and the block that they were read from."""
        as_text, as_numbers = dict.fromkeys(texts, "string"), dict.fromkeys(numbers, "float64")

        def read(block: Block) -> tuple[Any, Any, Block]:
            if set(map(self.places.get, texts)) & set(map(self.places.get, numbers)):
                return self._read(block, as_text), self._read(block, as_numbers), block
            columns = self._read(block, as_text | as_numbers)
            return {n: columns[n] for n in texts}, {n: columns[n] for n in numbers}, block

        try:
            return read(block)
        except pa.ArrowInvalid:
            block = self._without_blank_rows(block)
        try:
            return read(block)
        except pa.ArrowInvalid as error:
            self._check_quotes(block)
            self._check_no_header(block)
            raise self._explained(str(error), block) from None

    def _explained(self, message: str, block: Block) -> ValueError:
        index = re.search(r"Row #(\d+)", message)
        row = self._row_number(block, int(index[1]) - 1 if index else 0)
        place = re.match(r"In CSV column #(\d+)", message)
        column = self.header.names[int(place[1])] if place else None
        if fields := re.match(r"CSV parse error: .*?Expected (\d+) columns, got (\d+)", message):
            cause = t"row {row} has {fields[2]} field(s), but the header has {fields[1]}."
        elif value := re.search(r"to double: invalid value '(.*)'", message, re.DOTALL):
            cause = t"column {column!r} has {value[1]!r:.60} at row {row}, which is not a number."
            if re.search(r"^[-+\d\s'.,]+$", value[1]) and value[1].strip("-+., "):
                other = Option("decimal", "," if self.decimal != "," else ".")
                cause += t" Remove thousands separators, or name the mark with {other}."
        elif "invalid UTF8" in message:
            cause = t"column {column!r} is not UTF-8 text at row {row}. {ENCODING_HINT}"
        else:
            cause = t"it cannot be read at or after row {row}: {message}"
        return ValueError(Message.of(t"{self.path}: " + cause))

    def _check_quotes(self, block: Block) -> None:
        if b'"' in block.data and (end := self._whole_rows(block.data)) < len(block.data):
            raise unclosed_quote(self.path, block.first_line + count_lines(block.data[:end]))

    def _check_no_header(self, block: Block) -> None:
        """Finds a row of all the header's names, in any order, case and quoting."""
        separator = re.escape(self.header.separator)
        names = (re.escape(name.strip().replace('"', '""')) for name in self.header.names)
        holds = (rf'(?=(?:.*{separator})? *"?{name}"? *(?:{separator}|$))' for name in names)
        header = "^\ufeff?" + "".join(holds)
        text = block.data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        if found := re.search(header, text, re.IGNORECASE | re.MULTILINE):
            row = block.first_line + text.count("\n", 0, found.start())
            raise ValueError(
                f"{self.path}: row {row} repeats the header. Remove it, or pass the files that "
                "were joined one by one."
            )

    def find_decimal_mark(self, block: Block) -> None:
        """The first rows decide for the file. 1,234 alone does not: it may be a whole number."""
        if self.decimal is not None:
            return
        import pyarrow.compute as pc

        columns = self._parse(block, self.numbers, [])[0].values()

        def count(pattern: str) -> int:
            return sum(pc.sum(pc.match_substring_regex(c, pattern)).as_py() or 0 for c in columns)

        commas = count(_DECIMAL_COMMA)
        is_comma = commas > 0 and commas > count(_THOUSANDS_COMMA) and commas >= count(r"\.")
        self.decimal = "," if is_comma else "."

    def _batch(self, block: Block) -> Batch:
        texts, numbers, block = self._parse(block, self.texts, self.numbers)
        if len(next(iter((texts | numbers).values()))) != block.lines:
            self._check_quotes(block)
        row_number = partial(self._row_number, block)
        return text_batch(texts, numbers, self.constants, self.request, self.path, row_number)

    def _tidied(self, block: Block, batch: Batch) -> Batch:
        tidy = batch.tidied()
        labels = (label for part in tidy.labels.values() for label in part.dictionary.to_pylist())
        if self.request.is_header_among(labels):
            self._check_no_header(block)
        if any(column.null_count for column in (*tidy.labels.values(), *tidy.numbers.values())):
            shorter = self._without_blank_rows(block)
            if len(shorter.data) < len(block.data):
                return self._tidied(shorter, self._batch(shorter))
        return tidy

    def batches(self, block: Block) -> Iterator[Batch]:
        batch = self._batch(block)
        yield replace(batch, tidy=cache(partial(self._tidied, block, batch)))
