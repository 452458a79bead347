"""Reads the rows of many small text files as one block, which is far cheaper than a block each."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Self

from . import blocks
from .batch import Batch
from .blocks import Block, TextFile
from .delimited import reader_for
from .header import find_layout
from .json_records import JsonRecords
from .paths import File
from .request import Request
from .text_batch import Reader
from .text_files import TextFiles
from .text_streams import DAMAGE, unpacked

_PACKING = 8
"""How many times its size a compressed file is expected to hold."""


def batches_together(files: list[File], request: Request) -> Iterator[Batch]:
    """For files of one partition. An error may name another of them than the one at fault."""
    texts, shared = TextFiles(request), _SharedBlock.like(files[0], request)
    for file in files:
        if shared and not shared.has_room_for(file):
            yield from shared.emptied()
        if not (shared and shared.take(file)):
            yield from shared.emptied() if shared else ()
            yield from (batch for piece in texts.pieces(file) for batch in piece.batches())
    yield from shared.emptied() if shared else ()


class _SharedBlock:
    """Takes the files that start with the very bytes of one header."""

    def __init__(
        self, header: bytes, reader: Reader, fits: Callable[[memoryview], bool] = lambda _: True
    ) -> None:
        self._header, self._reader, self._fits = header, reader, fits
        self._text, self._length = bytearray(blocks.BLOCK_BYTES), 0

    @classmethod
    def like(cls, file: File, request: Request) -> Self | None:
        """None if the rows of each file have a say in how it is read."""
        if not request.header or request.encoding:
            return None
        with file.open() as stored:
            text = TextFile(file, stored, None)
            if file.format == "json":
                shared = JsonRecords(request).shared_reader(text)
                return shared and cls(b"", *shared)
            layout = find_layout(file, text.ahead, request)
        may_have_commas = request.numbers and layout.separator == ";" and not request.decimal
        if layout.unnamed or may_have_commas:
            return None
        with_mark = replace(request, decimal=request.decimal or ".")
        return cls(bytes(text.ahead[: layout.start]), reader_for(text, layout, with_mark))

    def has_room_for(self, file: File) -> bool:
        expected = file.size * (_PACKING if file.compression else 1)
        return self._length + expected < len(self._text)

    def take(self, file: File) -> bool:
        start, room = self._length, memoryview(self._text)[:-1]
        with file.open() as stored:
            stream, header = unpacked(stored, file.compression), bytearray(len(self._header))
            try:
                if stream.readinto(memoryview(header)) < len(header) or header != self._header:
                    return False
                end = start
                while end < len(room) and (more := stream.readinto(room[end:])):
                    end += more
            except DAMAGE as error:
                raise file.damaged(error) from None
        if end >= len(room):
            return False
        if end > start and self._text[end - 1] != ord("\n"):
            self._text[end], end = ord("\n"), end + 1
        # A quote that is left open must not find its end in the next file.
        if self._text.find(b'"', start, end) >= 0:
            with self._reader.wording.of_faults(1):
                if self._reader.format.cut(memoryview(self._text)[start:end])[0] < end - start:
                    return False
        if not self._fits(room[start:end]):
            return False
        self._length = end
        return True

    def emptied(self) -> Iterator[Batch]:
        text, self._length = memoryview(self._text)[: self._length], 0
        if text:
            yield from self._reader.batches(Block(text, 1, True, 0))
