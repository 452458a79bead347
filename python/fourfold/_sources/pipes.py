"""Standard input and other pipes, whose bytes come once."""

import io
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Buffer
from functools import cached_property
from typing import BinaryIO

from .stores import Disk, Origin

STANDARD_INPUT = "<stdin>"
_KEPT_BYTES = 4 << 20


class Pipe(Origin):
    """It keeps its first bytes, so that they can be looked at before it is read."""

    def __init__(self, path: str) -> None:
        self._path, self._past_kept = path, 0

    @cached_property
    def _stream(self) -> BinaryIO:
        if self._path != STANDARD_INPUT:
            stream = open(self._path, "rb")  # noqa: SIM115
            weakref.finalize(self, stream.close)
            return stream
        if sys.stdin is None:
            raise ValueError("Standard input is closed, so - cannot be read.")
        return sys.stdin.buffer

    @cached_property
    def _kept(self) -> memoryview:
        return memoryview(self._stream.read(_KEPT_BYTES))

    @cached_property
    def copy(self) -> Spooled:
        return Spooled(self)

    def open(self, path: str) -> BinaryIO:
        return io.BufferedReader(_Reader(self))

    def read_at(self, position: int, size: int) -> bytes | memoryview:
        # A terminal that has ended would wait for more if it were asked again.
        if position < _KEPT_BYTES or len(self._kept) < _KEPT_BYTES:
            return self._kept[position : position + size]
        if position != _KEPT_BYTES + self._past_kept:
            raise ValueError(f"{self._path} is a pipe, which cannot be read twice. Save it first.")
        data = self._stream.read(size)
        self._past_kept += len(data)
        return data


class _Reader(io.RawIOBase):
    def __init__(self, pipe: Pipe) -> None:
        self._pipe, self._position = pipe, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        free = memoryview(buffer).cast("B")
        data = self._pipe.read_at(self._position, len(free))
        free[: len(data)] = data
        self._position += len(data)
        return len(data)


class Spooled(Origin):
    """A pipe's bytes in a temporary file, for a format that is not read from front to back."""

    def __init__(self, pipe: Pipe) -> None:
        descriptor, self._path = tempfile.mkstemp(prefix="fourfold-")
        weakref.finalize(self, os.remove, self._path)
        with open(descriptor, "wb") as copy, pipe.open("") as stream:
            shutil.copyfileobj(stream, copy)
            self.size = copy.tell()

    def open(self, path: str) -> BinaryIO:
        return Disk().open(self._path)
