"""Cuts a text file into blocks of whole rows, which threads can parse apart."""

import codecs
import lzma
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from .._messages import Message, Option
from .paths import File

type Text = bytes | bytearray

BLOCK_BYTES = 2 << 20
START_BYTES = 1 << 20
LONGEST_ROW = 64 << 20

_GBK, _UTF_16 = Option("encoding", "gbk"), Option("encoding", "utf-16")
ENCODING_HINT = Message.of(t"Name the file's encoding, as in {_GBK} or {_UTF_16}.")


class Block(NamedTuple):
    """UTF-8 text that ends with a line end."""

    data: Text
    first_line: int
    lines: int
    size: int
    """The bytes of the file that were read for it."""


def count_byte(data: Text, byte: bytes) -> int:
    """Several times as fast as `bytes.count`, and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte[0]))


def count_lines(data: Text) -> int:
    feeds = count_byte(data, b"\n")
    if b"\r" not in data:
        return feeds
    values = np.frombuffer(data, np.uint8)
    pairs = np.count_nonzero((values[:-1] == ord("\r")) & (values[1:] == ord("\n")))
    return feeds + count_byte(data, b"\r") - int(pairs)


def last_line_end(data: Text) -> int:
    # A carriage return at the very end may be half of a line end.
    return data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1


class TextFile:
    def __init__(self, file: File, encoding: str | None) -> None:
        if file.compression and not file.size and file.real_path:
            raise file.damaged("It has no bytes.")
        self.file, self.path, self.line = file, file.path, 1
        self._opened = ExitStack()
        self._raw = self._opened.enter_context(file.open())
        self._stream: Any = self._raw
        if file.compression == "xz":
            self._stream = self._opened.enter_context(lzma.open(self._raw))  # noqa: SIM115
        elif file.compression:
            self._stream = pa.CompressedInputStream(self._raw, file.compression)
        if encoding:
            undecoded = pa.input_stream(self._stream, compression=None)
            self._stream = pa.transcoding_input_stream(undecoded, encoding, "utf-8")
        self._pending = b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def _read(self, size: int) -> tuple[bytearray, bool]:
        """What was left over with up to `size` more bytes, and whether the file has ended."""
        start = len(self._pending)
        data = bytearray(start + size)
        data[:start] = self._pending
        try:
            with memoryview(data)[start:] as free:
                length = self._stream.readinto(free)
        except UnicodeError as error:
            raise ValueError(
                f"{self.path} is not in the given encoding, at or after row {self.line}: {error}"
            ) from None
        except (OSError, EOFError, lzma.LZMAError, pa.ArrowInvalid) as error:
            raise self.file.damaged(error, self.line) from None
        del data[start + length :]
        return data, length == 0

    def start(self) -> bytes:
        """The file's first bytes, after any byte-order mark. They are not used up."""
        self._pending = bytes(self._read(START_BYTES)[0]).removeprefix(codecs.BOM_UTF8)
        return self._pending

    def skip(self, lines: list[bytes]) -> None:
        self._pending = self._pending[sum(map(len, lines)) :]
        self.line += len(lines)

    def blocks(self, rows_end: Callable[[Text], int]) -> Iterator[Block]:
        """`rows_end` says where the last whole row in some text ends."""
        position, has_ended = 0, False
        while not has_ended:
            data, has_ended = self._read(max(BLOCK_BYTES, len(self._pending)))
            if has_ended and data and not data.endswith(b"\n"):
                data += b"\n"
            end = rows_end(data)
            self._pending = bytes(data[end:])
            del data[end:]
            if data:
                before, position = position, self._raw.tell() if self._raw.seekable() else 0
                block = Block(data, self.line, count_lines(data), position - before)
                self.line += block.lines
                yield block
            if len(self._pending) > (0 if has_ended else LONGEST_ROW):
                raise self._endless_row(self._pending)

    def _endless_row(self, data: Text) -> ValueError:
        if last_line_end(data):
            return unclosed_quote(self.path, self.line)
        return ValueError(f"{self.path}: row {self.line} is longer than {LONGEST_ROW >> 20} MB.")


def unclosed_quote(path: str, line: int) -> ValueError:
    return ValueError(
        f"{path}: a quote opens a field in row {line}, but none ends that field. "
        "Put the field in quotes and double the quotes within it."
    )
