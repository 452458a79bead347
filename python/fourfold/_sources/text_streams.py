"""Turns the stored bytes of a text file into UTF-8."""

import bz2
import codecs
import lzma
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO, Protocol

import pyarrow as pa

from .._core import Gunzip

DAMAGE = (OSError, EOFError, lzma.LZMAError, pa.ArrowException)
"""What reading raises for a file that is cut short or damaged."""

_STEP = 1 << 18
# The mark of UTF-32 starts with that of UTF-16.
_MARKS = {
    **dict.fromkeys([codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE], "utf-32"),
    **dict.fromkeys([codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE], "utf-16"),
}


class Stream(Protocol):
    def readinto(self, room: memoryview, /) -> int: ...


def unpacked(stored: BinaryIO, compression: str | None) -> Stream:
    if compression == "gzip":
        return Gunzip(stored)
    if compression in ("xz", "bz2"):
        start = lzma.LZMADecompressor if compression == "xz" else bz2.BZ2Decompressor
        return _Parts(_members(stored, start))
    stream: Stream = pa.CompressedInputStream(stored, compression) if compression else stored  # type: ignore[assignment]
    return stream


def marked_encoding(start: bytes) -> str | None:
    """The one that a byte-order mark names, other than UTF-8."""
    return next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)


def transcoded(start: bytes, rest: Stream, encoding: str) -> Stream:
    def parts() -> Iterator[bytes]:
        yield start
        room = memoryview(bytearray(_STEP))
        while length := rest.readinto(room):
            yield bytes(room[:length])

    return _Parts(text.encode() for text in codecs.iterdecode(parts(), encoding))


class _Parts:
    def __init__(self, parts: Iterator[bytes]) -> None:
        self._parts, self._rest = filter(None, parts), memoryview(b"")

    def readinto(self, room: memoryview, /) -> int:
        rest = self._rest or memoryview(next(self._parts, b""))
        length = min(len(rest), len(room))
        room[:length], self._rest = rest[:length], rest[length:]
        return length


def _members(
    stored: BinaryIO, start: Callable[[], lzma.LZMADecompressor | bz2.BZ2Decompressor]
) -> Iterator[bytes]:
    """`lzma.open` and `bz2.open` would end without a word at padding or damage after a member."""
    member = start()
    for data in iter(partial(stored.read, _STEP), b""):
        while data or not (member.eof or member.needs_input):
            if member.eof:
                if not (data := data.lstrip(b"\0")):
                    break
                member = start()
            yield member.decompress(data, _STEP)
            data = member.unused_data if member.eof else b""
    if not member.eof:
        raise EOFError("It ends within its compressed data.")
