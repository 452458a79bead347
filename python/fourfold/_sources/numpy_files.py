"""Reads `.npy` and `.npz` files a batch at a time, so no header decides what is allocated."""

import math
import shutil
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy

from .._messages import Message
from .._types import Array
from . import columnar
from .batch import Piece
from .columnar import Layout
from .paths import File
from .request import NO_HEADER, Request

_BATCH_BYTES = 4 << 20
_LONGEST_ROW = 64 << 20
_MOST_COLUMNS = 100_000
_WHOLE = "*"
"""What an array without a name is called, if all its columns are the scores."""

type _Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class _Column(NamedTuple):
    """Its values lie one in each `row` of bytes, from `offset` on."""

    open: _Opener
    offset: int
    rows: int
    row: np.dtype[Any]
    part: str | int | None = None
    """Its field or its place, if a row holds more than this value."""
    is_by_column: bool = False
    """Then a row has a list, whose first values lie together for all rows, and then the others."""

    @property
    def dtype(self) -> np.dtype[Any]:
        if isinstance(self.part, str):
            return self.row[self.part]
        return self.row if self.part is None else self.row.base

    def of(self, data: bytes) -> Array:
        rows = np.frombuffer(data, self.row)
        if self.part is None:
            return rows
        return rows[self.part] if isinstance(self.part, str) else rows[:, self.part]


@contextmanager
def _reading(file: File, row: int | None = None) -> Iterator[None]:
    """Beside these, zipfile raises a RuntimeError for a password or an unknown compression."""
    damage = (zipfile.BadZipFile, zlib.error, EOFError, SyntaxError, tokenize.TokenError)
    try:
        yield
    except (*damage, ValueError, TypeError, RuntimeError, OSError) as error:
        if isinstance(error, PermissionError | FileNotFoundError):
            raise
        raise file.damaged(error, row) from None


def _columns_of(file: File, opener: _Opener, size: int, name: str | None) -> dict[str, _Column]:
    """Those of one array, which has a `name` if it is a member of an archive."""
    with _reading(file), opener() as stream:
        is_short = npy.read_magic(stream) == (1, 0)
        read = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
        shape, is_by_column, dtype = read(stream)
        offset = stream.tell()
        stated = offset + math.prod(shape) * dtype.itemsize
        if not dtype.hasobject and (stated != size or min(shape, default=0) < 0):
            raise ValueError(f"Its header stands for {stated:,} bytes, but it has {size:,}.")
        rows, inner = shape[0] if shape else 0, tuple(own for own in shape[1:] if own != 1)
        if name is not None or not inner or dtype.names or dtype.hasobject:
            whole = _Column(opener, offset, rows, np.dtype((dtype, inner if shape else (1,))))
            if not dtype.names or whole.row.shape:
                whole = whole._replace(is_by_column=is_by_column and bool(inner))
                return {name or "1": whole}
            prefix = f"{name}." if name else ""
            return {prefix + own: whole._replace(part=own) for own in dtype.names}
    if len(shape) > 2 or shape[1] > _MOST_COLUMNS:
        raise ValueError(f"{file.path} has the shape {shape}, which is no table of columns.")
    places = range(shape[1])
    if is_by_column:
        starts = (offset + at * rows * dtype.itemsize for at in places)
        return {str(at): _Column(opener, own, rows, dtype) for at, own in enumerate(starts, 1)}
    row = np.dtype((dtype, shape[1]))
    return {str(at + 1): _Column(opener, offset, rows, row, at) for at in places}


@contextmanager
def _named(file: File, request: Request) -> Iterator[tuple[Layout, dict[str, _Column]]]:
    with ExitStack() as opened:
        if file.format == "npy":
            is_whole = _WHOLE in request.list_names and not any(map(str.isdecimal, request.names))
            columns = _columns_of(file, file.open, file.size, _WHOLE if is_whole else None)
        else:
            columns, stream = {}, opened.enter_context(file.open())
            with _reading(file):
                archive = opened.enter_context(zipfile.ZipFile(stream))
            for member in archive.infolist():
                if (name := member.filename.removesuffix(".npy")) != member.filename:
                    opener = partial(archive.open, member)
                    columns |= _columns_of(file, opener, member.file_size, name)
        if request.header and "1" in columns and not any(map(str.isdecimal, request.names)):
            cause = t"{file.path} has no names for its columns. Number them from 1, with "
            raise ValueError(Message.of(cause + t"{NO_HEADER}."))
        names = list(columns)
        places, _ = file.find_columns(names, request)
        named = {name: columns[names[at]] for name, at in places.items()}
        lists = request.list_names
        types = {
            names[at]: _arrow_type(file, name, named[name], name in lists)
            for name, at in places.items()
        }
        if len({column.rows for column in named.values()}) > 1:
            lengths = " and ".join(f"{own.rows:,} in {name!r}" for name, own in named.items())
            raise ValueError(f"{file.path} has arrays of different lengths: {lengths}.")
        yield Layout(file, pa.schema(types), request), named


def _arrow_type(file: File, name: str, column: _Column, has_lists: bool) -> Any:
    dtype = column.dtype
    if column.row.hasobject:
        problem = "holds Python objects, and pickles are never loaded. Save text with astype(str)"
    elif len(dtype.shape) > has_lists:
        each = "list" if has_lists else "value"
        problem = f"is not one {each} for each row. Load it with numpy, and pass the array itself"
    elif not 0 < column.row.itemsize <= _LONGEST_ROW:
        problem = f"has rows of {column.row.itemsize:,} bytes, not of 1 to {_LONGEST_ROW:,}"
    else:
        try:
            return _as_arrow(np.empty(0, dtype)).type
        except pa.ArrowException:
            problem = f"has the dtype {dtype}. Save it as numbers or text"
    raise ValueError(f"{file.path}: column {name!r} {problem}.")


def _as_arrow(values: Array) -> Any:
    flat = pa.array(np.ascontiguousarray(values, values.dtype.newbyteorder("=")).reshape(-1))
    return pa.FixedSizeListArray.from_arrays(flat, values.shape[1]) if values.ndim > 1 else flat


def layout_of(file: File, request: Request) -> Layout:
    with _named(file, request) as (layout, _):
        return layout


def pieces(file: File, request: Request) -> Iterator[Piece]:
    with _named(file, request) as (layout, columns), ExitStack() as opened:
        # The columns of one array come with the same bytes.
        arrays = dict.fromkeys(column._replace(part=None) for column in columns.values())
        with _reading(file):
            streams = {array: opened.enter_context(array.open()) for array in arrays}
            for array, stream in streams.items():
                if array.is_by_column and file.format == "npz":  # Its members cannot seek back.
                    streams[array] = opened.enter_context(tempfile.TemporaryFile())
                    shutil.copyfileobj(stream, streams[array])
                streams[array].seek(array.offset)
        rows, widest = next(iter(arrays)).rows, max(array.row.itemsize for array in arrays)
        step = max(min(columnar.BATCH_ROWS, _BATCH_BYTES // widest), 1)
        for start in range(0, rows, step):
            count = min(step, rows - start)
            with _reading(file, start + 1):
                data = {own: _rows(own, it, start, count) for own, it in streams.items()}
                values = {
                    name: _as_arrow(column.of(data[column._replace(part=None)]))
                    for name, column in columns.items()
                }
            batch = layout.batch(values, start)
            yield Piece(partial(iter, [batch]), file.size * count / rows)


def _rows(array: _Column, stream: IO[bytes], start: int, count: int) -> bytes:
    """The bytes of the next rows, one row after the other."""
    if not array.is_by_column:
        return _exactly(stream, count * array.row.itemsize)
    size, columns = array.row.base.itemsize, []
    for place in range(array.row.shape[0]):
        stream.seek(array.offset + (place * array.rows + start) * size)
        columns.append(np.frombuffer(_exactly(stream, count * size), f"V{size}"))
    return np.stack(columns, axis=1).tobytes()


def _exactly(stream: IO[bytes], size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise EOFError("It has fewer rows than its header says.")
    return data
