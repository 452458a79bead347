"""The kinds of source: files, a table in this process, and a cluster's dataframe."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

from .._errors import ArgumentError
from .._inputs.adapters import is_instance
from .accumulator import Accumulator, counted
from .batch import Batch
from .cluster_frames import ONLY_FRAME, Frame
from .extras import require
from .request import Request
from .tables import batches_of, is_in_memory, is_stream, stream_batches

if TYPE_CHECKING:
    from .paths import File


class Source(ABC):
    name: str
    """What messages call it."""

    @abstractmethod
    def count[A: Accumulator](self, request: Request, blank: A) -> A: ...

    @abstractmethod
    def look_for(self, name: str, request: Request) -> None:
        """Raises `NoSuchColumn` if it lacks that column of the request. It uses up no rows."""

    @abstractmethod
    def first_batches(self, request: Request, rows: int) -> Generator[Batch]:
        """They have at least so many rows, or all. It uses up none."""

    @abstractmethod
    def overlaps(self, other: Source) -> bool:
        """Whether some of their rows are the very same."""

    @property
    def is_pipe(self) -> bool:
        return False

    @property
    def has_text_files(self) -> bool:
        return False


def source_of(given: Any, request: Request, name: str | None = None) -> Source:
    """`name` is for one that has no path."""
    if isinstance(given, str | os.PathLike):
        given = [given]
    if isinstance(given, Iterable) and not _is_table(given):
        given = list(given)
        if all(isinstance(path, str | os.PathLike) for path in given):
            require("Reading files", "pyarrow")
            return Files.at(given, request)
    if is_instance(given, "dask.dataframe", "DataFrame"):
        from . import on_dask

        return Cluster(given, name or ONLY_FRAME, on_dask)
    if is_instance(given, "pyspark.pandas", "DataFrame"):
        given = given.to_spark()
    if is_instance(given, "pyspark.sql", "DataFrame"):
        require("Scanning a Spark dataframe", "pyarrow", "pandas")
        from . import on_spark

        return Cluster(given, name or ONLY_FRAME, on_spark)
    if not (is_in_memory(given) or is_instance(given, "polars", "LazyFrame") or is_stream(given)):
        raise ArgumentError(
            f"{name or 'The source'} has to be a path, a list of paths, or a pandas, Polars, "
            f"Arrow, Dask or Spark table, not {type(given).__name__}."
        )
    return Table(given, name or "The table")


def _is_table(source: Any) -> bool:
    # On the type, because asking a lazy frame for its columns works out its plan.
    marks = ("columns", "__arrow_c_stream__", "__array__", "keys")
    return any(hasattr(type(source), mark) for mark in marks)


@dataclass
class Files(Source):
    files: list[File]
    name: str
    advance: Callable[[float], None] = lambda _: None
    """It is told the bytes of each piece that has been counted."""

    @classmethod
    def at(cls, paths: Sequence[str | os.PathLike[str]], request: Request) -> Self:
        from .finding import find_files
        from .urls import shown

        files = find_files(paths, request)
        first = files[0].path if len(files) == 1 else shown(os.fspath(paths[0]))
        return cls(files, first + (f" with {len(paths) - 1:,} more" if len(paths) > 1 else ""))

    def one_by_one(self) -> list[Self]:
        return [replace(self, files=[file], name=file.path) for file in self.files]

    def count[A: Accumulator](self, request: Request, blank: A) -> A:
        from .files import count_files

        return count_files(self.files, request, blank, self.advance)

    def parts[A: Accumulator](self, request: Request, blank: A) -> Generator[A]:
        """The counts of one stretch of rows after the other."""
        from .files import counted_pieces

        with closing(counted_pieces(self.files, request, blank, self.advance)) as pieces:
            yield from (part for _, part in pieces)

    def look_for(self, name: str, request: Request) -> None:
        """A field of JSON can start on any line, so this reads on until a row has a value."""
        from .pieces import jobs

        self.files = list(map(_readable_again, self.files))
        # Keys would be made of each distinct value.
        as_id = replace(request, keys=(), ids=tuple(dict.fromkeys(request.ids + request.keys)))
        named = request.labels | request.numbers
        with closing(jobs(self.files, as_id)) as ahead:
            for batch in (own for job in ahead for _, it in job.pieces for own in it.batches()):
                columns = {named[own]: data for own, data in (batch.labels | batch.numbers).items()}
                if (column := (columns | batch.ids)[name]).null_count < len(column):
                    return

    def first_batches(self, request: Request, rows: int) -> Generator[Batch]:
        from .pieces import jobs

        self.files = list(map(_readable_again, self.files))
        with closing(jobs(self.files, request)) as ahead:
            yield from (own for job in ahead for _, it in job.pieces for own in it.batches())

    def overlaps(self, other: Source) -> bool:
        theirs = {file.real_path for file in other.files} if isinstance(other, Files) else set()
        return any(file.real_path in theirs for file in self.files if file.real_path)

    @property
    def is_pipe(self) -> bool:
        return any(file.real_path is None for file in self.files)

    @property
    def has_text_files(self) -> bool:
        from .identifying import identified

        return not all(identified(file).is_typed for file in self.files)


def _readable_again(file: File) -> File:
    from .identifying import identified
    from .pipes import Pipe

    if not isinstance(pipe := (file := identified(file)).origin, Pipe):
        return file
    return file._replace(origin=pipe.copy, size=pipe.copy.size)


@dataclass
class Table(Source):
    table: Any
    name: str

    def count[A: Accumulator](self, request: Request, blank: A) -> A:
        return counted(blank, batches_of(self.table, request, self.name))

    def parts[A: Accumulator](self, request: Request, blank: A) -> Generator[A]:
        return (counted(blank, [batch]) for batch in batches_of(self.table, request, self.name))

    def look_for(self, name: str, request: Request) -> None:
        import pyarrow as pa

        from .arrow_columns import without_rows

        table = self.table
        if is_instance(table, "polars", "LazyFrame"):
            table = table.clear()
        elif is_stream(table):
            self.table = pa.RecordBatchReader.from_stream(table)
            table = without_rows(self.table.schema)
        next(iter(batches_of(table, request, self.name)), None)

    def first_batches(self, request: Request, rows: int) -> Generator[Batch]:
        table = self.table
        if is_instance(table, "polars", "LazyFrame"):
            table = table.head(rows)
        elif is_stream(table):
            require("Reading an Arrow stream", "pyarrow")
            import pyarrow as pa

            from .arrow_columns import copied

            reader, taken = pa.RecordBatchReader.from_stream(table), []
            while rows > 0 and (batch := next(reader, None)) is not None:
                taken.append(copied(batch))
                rows -= len(batch)
            table = pa.Table.from_batches(taken, reader.schema)
            self.table = pa.RecordBatchReader.from_batches(reader.schema, chain(taken, reader))
        yield from batches_of(table, request, self.name)

    def overlaps(self, other: Source) -> bool:
        return isinstance(other, Table) and other.table is self.table


@dataclass
class Cluster(Source):
    frame: Any
    name: str
    engine: ModuleType

    def asked(self, request: Request) -> Frame:
        return Frame(self.frame, request, self.name)

    def count[A: Accumulator](self, request: Request, blank: A) -> A:
        total: A = self.engine.count_frame(self.asked(request), blank)
        return total

    def look_for(self, name: str, request: Request) -> None:
        self.asked(request).places()
        if request.glob and "." in request.glob.text:
            Table(self.engine.first_rows(self.asked(request)), self.name).look_for(name, request)

    def first_batches(self, request: Request, rows: int) -> Generator[Batch]:
        yield from stream_batches(self.engine.heads(self.asked(request), rows), request, self.name)

    def overlaps(self, other: Source) -> bool:
        return isinstance(other, Cluster) and other.frame is self.frame
