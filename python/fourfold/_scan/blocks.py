"""Cuts a text file into blocks of whole rows, which threads can parse apart."""

import codecs
import lzma
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from .paths import File

BLOCK_BYTES = 1 << 20
LONGEST_ROW = 64 << 20

ENCODING_HINT = 'Name the file\'s encoding, as in encoding="gbk" or encoding="utf-16".'


class Block(NamedTuple):
    """UTF-8 text that ends with a line end."""

    data: bytes
    first_line: int
    lines: int
    size: int
    """The bytes of the file that were read for it."""


def count_byte(data: bytes, byte: bytes) -> int:
    """Several times as fast as `bytes.count`, and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte[0]))


def count_lines(data: bytes) -> int:
    return count_byte(data, b"\n") or count_byte(data, b"\r")


def last_line_end(data: bytes) -> int:
    # A carriage return at the very end may be half of a line end.
    return data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1


class TextFile:
    def __init__(self, file: File, encoding: str | None) -> None:
        self.path, self.line = file.path, 1
        self._opened = ExitStack()
        self._raw = self._opened.enter_context(open(file.path, "rb"))  # noqa: SIM115
        self._stream: Any = self._raw
        if file.compression == "xz":
            self._stream = self._opened.enter_context(lzma.open(self._raw))  # noqa: SIM115
        elif file.compression:
            self._stream = pa.CompressedInputStream(self._raw, file.compression)
        if encoding:
            self._stream = pa.transcoding_input_stream(self._stream, encoding, "utf-8")
        self._pending = b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def _read(self, size: int) -> bytes:
        try:
            return bytes(self._stream.read(size))
        except UnicodeError as error:
            raise ValueError(
                f"{self.path} is not in the given encoding, at or after row {self.line}: {error}"
            ) from None
        except (OSError, EOFError, lzma.LZMAError, pa.ArrowInvalid) as error:
            raise ValueError(
                f"{self.path} is cut short or damaged, at or after row {self.line}: {error}"
            ) from None

    def start(self) -> tuple[bytes, bool]:
        """The file's first bytes, and whether they are all of it. They are not used up."""
        self._pending = self._read(max(BLOCK_BYTES, 1 << 20)).removeprefix(codecs.BOM_UTF8)
        more = self._read(1)
        self._pending += more
        return self._pending, not more

    def skip(self, lines: list[bytes]) -> None:
        self._pending = self._pending[sum(map(len, lines)) :]
        self.line += len(lines)

    def blocks(self, rows_end: Callable[[bytes], int]) -> Iterator[Block]:
        """`rows_end` says where the last whole row in some text ends."""
        position = 0
        while True:
            more = self._read(max(BLOCK_BYTES, len(self._pending)))
            data = self._pending + more
            if not data:
                return
            if not more and not data.endswith(b"\n"):
                data += b"\n" if b"\n" in data or b"\r" not in data else b"\r\r"
            end = rows_end(data)
            if not end and (not more or len(data) > LONGEST_ROW):
                raise self._endless_row(data)
            data, self._pending = data[:end], data[end:]
            if not more and not self._pending.strip():
                self._pending = b""
            if data:
                before, position = position, self._raw.tell() if self._raw.seekable() else 0
                block = Block(data, self.line, count_lines(data), position - before)
                self.line += block.lines
                yield block

    def _endless_row(self, data: bytes) -> ValueError:
        if last_line_end(data):
            return unclosed_quote(self.path, self.line)
        return ValueError(f"{self.path}: row {self.line} is longer than {LONGEST_ROW >> 20} MB.")


def unclosed_quote(path: str, line: int) -> ValueError:
    return ValueError(
        f"{path}: a quote opens a field in row {line}, but none ends that field. "
        "Put the field in quotes and double the quotes within it."
    )
