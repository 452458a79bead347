"""Cuts a text file into blocks of whole rows, which threads can parse apart."""

import codecs
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from .._core import TextFormat, count_lines
from .._types import Array
from .paths import File
from .stores import Disk
from .text_faults import Wording
from .text_streams import DAMAGE, marked_encoding, transcoded, unpacked

BLOCK_BYTES = 4 << 20
START_BYTES = 1 << 20
"""The header and the decimal mark are looked for in this many."""

type Map = Callable[..., Iterator[Any]]
"""`map`, or one that has threads work ahead."""


class Block(NamedTuple):
    """UTF-8 text that nothing writes to any more."""

    text: memoryview
    first_line: int
    is_last: bool
    size: int
    """The bytes of the file that were read for it."""


def _overlap() -> int:
    """The bytes that a stretch shares with the one before, among which its first row starts."""
    return BLOCK_BYTES // 64


class _Stretch(NamedTuple):
    """Bytes of a file, cut as if they were entered at the start of a row."""

    offset: int
    text: memoryview
    guess: int
    """Where that row would start in the text."""
    cut: tuple[int, int]


class TextFile:
    def __init__(
        self, file: File, stored: BinaryIO, encoding: str | None, mapped: Map = map
    ) -> None:
        if file.compression and not file.size and file.real_path:
            raise file.damaged("It has no bytes.")
        self.file, self.line, self._mapped = file, 1, mapped
        self._spare: list[Array] = []
        self._stored, self._stream = stored, unpacked(stored, file.compression)
        self._ahead, self.has_ended = memoryview(b""), False
        self._read(START_BYTES)
        if encoding := encoding or marked_encoding(bytes(self._ahead[:4])):
            start = bytes(self._ahead[: -1 if self.has_ended else None])
            self._stream = transcoded(start, self._stream, encoding)
            self._ahead, self.has_ended = memoryview(b""), False
            self._read(START_BYTES)
        self._is_plain = isinstance(file.origin, Disk) and not (file.compression or encoding)
        if bytes(self._ahead[:3]) == codecs.BOM_UTF8:
            self._ahead = self._ahead[3:]

    @property
    def ahead(self) -> memoryview:
        """What has been read and not used up: at first, the start of the file.

        Once the file has ended, a line feed follows it, which need not be part of it.
        """
        return self._ahead

    def _room(self, size: int) -> memoryview:
        """Blocks take turns with the same memory, since fresh pages cost more than filling them."""
        if size != BLOCK_BYTES + 1:
            return memoryview(np.empty(size, np.uint8))
        try:
            memory = self._spare.pop()
        except IndexError:
            memory = np.empty(size, np.uint8)
        weakref.finalize(lent := memory[:], self._spare.append, memory)
        return memoryview(lent)

    def _read(self, size: int) -> None:
        """Makes what is ahead this long, unless the file ends."""
        length, room = len(self._ahead), self._room(size + 1)
        room[:length] = self._ahead
        with self._reading():
            while length < size and (more := self._stream.readinto(room[length:size])):
                length += more
        room[length], self.has_ended = ord("\n"), length < size
        self._ahead = room[: length + self.has_ended]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            cause = f"is not in the given encoding, at or after row {self.line}: {error}"
            raise ValueError(f"{self.file.path} {cause}") from None
        except DAMAGE as error:
            raise self.file.damaged(error, self.line) from None

    def skip(self, length: int) -> None:
        self.line += count_lines(self._ahead[:length])
        self._ahead = self._ahead[length:]

    def _stretch(self, stream: Any, format: TextFormat, offset: int) -> _Stretch:
        room = self._room(BLOCK_BYTES + 1)[:-1]
        text = room[: stream.get_stream(offset, len(room)).readinto(room)]
        guess = bytes(text[: _overlap()]).rfind(b"\n") + 1
        return _Stretch(offset, text, guess, format.cut(text[guess:]))

    def _blocks_read_apart(self, format: TextFormat) -> Iterator[Block]:
        """Threads read stretches and cut them, so that this one only checks that they join up.

        It stops before the last stretch, or at a row that is faulty or longer than the overlap.
        """
        position = self._stored.tell() - len(self._ahead)
        offsets = range(position, self.file.size - BLOCK_BYTES, BLOCK_BYTES - _overlap())
        with self.file.origin.open_for_arrow(self.file.path) as stream, self._reading():
            for stretch in self._mapped(partial(self._stretch, stream, format), offsets):
                if (start := position - stretch.offset) < 0:
                    break
                text = stretch.text[start:]
                # A line feed within quotes misleads the guess.
                length, lines = stretch.cut if start == stretch.guess else format.cut(text)
                if not length:
                    break
                yield Block(text[:length], self.line, False, length)
                position, self.line = position + length, self.line + lines
        self._stored.seek(position)
        self._ahead = memoryview(b"")

    def blocks(self, format: TextFormat, wording: Wording) -> Iterator[Block]:
        position = 0
        if self._is_plain and not self.has_ended and self.file.size > 2 * BLOCK_BYTES:
            yield from self._blocks_read_apart(format)
            position = self._stored.tell()
        while True:
            if not self.has_ended:
                self._read(min(max(BLOCK_BYTES, 2 * len(self._ahead)), TextFormat.LONGEST_ROW))
            if self.has_ended:
                break
            with wording.of_faults(self.line):
                length, lines = format.cut(self._ahead)
            if length:
                before, position = position, self._stored.tell() if self._stored.seekable() else 0
                yield Block(self._ahead[:length], self.line, False, position - before)
                self._ahead, self.line = self._ahead[length:], self.line + lines
        # The line feed that was added is no blank row.
        has_own = bytes(self._ahead[-2:-1]) in (b"", b"\n")
        text = self._ahead[: -1 if has_own else None]
        yield Block(text, self.line, True, self.file.size - position)
