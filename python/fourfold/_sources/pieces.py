"""Cuts a scan's files into the pieces that threads count: parts of a large file, or small ones."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from .batch import Batch, Piece
from .extras import require
from .identifying import identified
from .paths import File
from .request import Request

if TYPE_CHECKING:
    from .blocks import Map

SMALL_BYTES = 1 << 20
_GROUPED = ("parquet", "delimited", "json")
_GROUP_BYTES, _GROUP_FILES, _FEWEST_GROUPS = 16 << 20, 128, 16
_MINOR, _MINOR_IF_COMPRESSED = 32, 4
"""A file with at most one part in so many of all the bytes is left to one thread, from opening it
on. Only one could unpack it anyway, and then the other threads unpack other files."""


class Job(NamedTuple):
    """What one thread counts in one go."""

    pieces: list[tuple[File, Piece]]
    shortcut: Callable[[], Iterator[Batch]] | None = None
    """The same rows in fewer batches. Only the errors of the pieces say where a fault lies."""


def jobs(files: list[File], request: Request, mapped: Map = map) -> Generator[Job]:
    """They depend on the files alone, so that floats add up alike on any number of threads."""
    texts: Any = None
    has_rows = False
    most = min(len(files) // _FEWEST_GROUPS, _GROUP_FILES)
    all_bytes = sum(file.size for file in files)

    def is_minor(file: File) -> bool:
        parts = _MINOR_IF_COMPRESSED if file.compression else _MINOR
        # Rows that pair by line are held until it is their turn, so no job may have many.
        return 0 < parts * file.size <= all_bytes and not request.keeps_blank_rows

    for group in _groups(files, most):
        # Until a file has had rows, all of them could turn out to be empty.
        if has_rows and (len(group) > 1 or is_minor(group[0])):
            yield _job_of(group, request)
            continue
        for file in map(identified, group):
            if file.is_typed or file.format == "excel":
                pieces = _pieces(file, request)
            else:
                texts = texts or _text_files(request, mapped)
                pieces = texts.pieces(file)
            for piece in pieces:
                has_rows = has_rows or file.format != "json" or texts.has_seen_all_json_columns
                yield Job([(file, piece)])
    if texts:
        texts.check_after(files)


def _groups(files: list[File], most: int) -> Iterator[list[File]]:
    """The first file is alone, and so is each large one."""

    def kind(file: File) -> object:
        is_small = file.real_path and file.size <= SMALL_BYTES and file is not files[0]
        return file.format if is_small and file.format in _GROUPED else object()

    for _, alike in groupby(files, kind):
        group, size = list[File](), 0
        for file in alike:
            if group and (len(group) >= most or size >= _GROUP_BYTES):
                yield group
                group, size = [], 0
            group.append(file)
            size += file.size
        yield group


def _job_of(group: list[File], request: Request) -> Job:
    def batches(file: File) -> Iterator[Batch]:
        return (batch for piece in _pieces(file, request) for batch in piece.batches())

    def together() -> Iterator[Batch]:
        if group[0].is_typed:
            from .parquet_files import batches_together
        else:
            from .small_texts import batches_together

        for _, alike in groupby(group, lambda file: file.partition):
            files = list(alike)
            yield from batches_together(files, request) if len(files) > 1 else batches(files[0])

    # Rows that wait for their partners have to remember their own files.
    is_paired = request.ids or request.keeps_blank_rows
    pieces = [(file, Piece(partial(batches, file), file.size)) for file in group]
    return Job(pieces, None if is_paired or len(group) == 1 else together)


def _pieces(file: File, request: Request) -> Iterator[Piece]:
    if file.is_typed:
        yield from _typed_reader(file).pieces(file, request)
    elif file.format == "excel":
        require("Reading Excel files", "python_calamine")
        from .workbooks import as_csv

        table, dialect = as_csv(file, request)
        for _, piece in (own for job in jobs([table], dialect) for own in job.pieces):
            yield piece._replace(size=piece.size * file.size / max(table.size, 1))
    else:
        yield from _text_files(request).pieces(file)


def has_text_labels(file: File, request: Request) -> bool | None:
    """None if its labels have no type: it is text, or was written from no rows."""
    if not (file := identified(file)).is_typed:
        return None
    answer: bool | None = _typed_reader(file).layout_of(file, request).has_text_labels
    return answer


# Readers are imported on first use, to keep the command's start short.
def _text_files(request: Request, mapped: Map = map) -> Any:
    from .text_files import TextFiles

    return TextFiles(request, mapped)


def _typed_reader(file: File) -> Any:
    if file.format == "parquet":
        from . import parquet_files

        return parquet_files
    from . import arrow_files, numpy_files

    return arrow_files if file.format == "arrow" else numpy_files
