"""Finds the files that paths, folders and patterns stand for."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple
from urllib.parse import unquote

from .._errors import warn
from .request import Request, listed, matches

type Format = Literal["parquet", "arrow", "delimited", "json"]

_FORMATS: dict[str, Format] = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "delimited"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
}
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz"}
_SIGNATURES: dict[bytes, Format] = {b"PAR1": "parquet", b"ARROW1": "arrow"}
_UNREAD = {".zip", ".tar", ".xlsx", ".xls", ".orc", ".avro"}
_MARKER = re.compile(r"_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_.*)")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class File(NamedTuple):
    path: str
    format: Format | None
    compression: str | None
    size: int

    @property
    def is_typed(self) -> bool:
        return self.format in ("parquet", "arrow")

    @property
    def partition(self) -> dict[str, str | None]:
        """The columns that folders named `key=value` give all its rows."""
        pairs = (folder.partition("=") for folder in Path(self.path).parent.parts)
        return {
            unquote(key): None if value in (_NULL_PARTITION, "") else unquote(value)
            for key, sign, value in pairs
            if sign and key
        }

    def open(self) -> AbstractContextManager[BinaryIO]:
        """Its bytes as they are stored, from the start. A pipe can be read once, and not seek."""
        return open(self.path, "rb")

    def find_columns(
        self, names: list[str], request: Request
    ) -> tuple[dict[str, int], dict[str, str | None]]:
        """The place of each requested column that the file holds, and the values of the others."""
        partition = {key: value for key, value in self.partition.items() if not matches(key, names)}
        places = request.find([*names, *partition], self.path)
        if min(places.values()) >= len(names):
            raise ValueError(f"{self.path} holds none of the named columns itself.")
        values = list(partition.values())
        return (
            {name: at for name, at in places.items() if at < len(names)},
            {name: values[at - len(names)] for name, at in places.items() if at >= len(names)},
        )

    def damaged(self, cause: object, row: int | None = None) -> ValueError:
        place = "so no row can be read" if row is None else f"at or after row {row}"
        return ValueError(f"{self.path} is cut short or damaged, {place}: {cause}")


def find_files(sources: Iterable[str | os.PathLike[str]]) -> list[File]:
    """In a fixed order, and each once, however many sources lead to it."""
    # A shell's `*` matches the markers too.
    named = [os.fspath(source) for source in sources if not _MARKER.fullmatch(Path(source).name)]
    by_identity: dict[object, File] = {}
    unread: list[str] = []
    for source in named:
        found = list(_files_at(source, unread))
        if not found:
            raise FileNotFoundError(f"{source} holds no Parquet, Arrow, CSV or JSON Lines file.")
        for file in found:
            by_identity.setdefault(identity(file.path), file)
    files = list(by_identity.values())
    if not files:
        raise ValueError("There are no files to read.")
    if named != [files[0].path]:
        _check_no_table(os.path.realpath(file.path) for file in files if file.format == "parquet")
    unread = [path for path in dict.fromkeys(unread) if identity(path) not in by_identity]
    if unread:
        warn(f"These were not read: {_listed(unread)}. Name any that hold rows.")
    _warn_of_copies(files)
    return files


def identity(path: str | os.PathLike[str]) -> object:
    """Equal for all names of one file, which need not exist."""
    with suppress(OSError):
        # Only for hard links, because some network file systems give many files one number.
        if (status := os.stat(path)).st_nlink > 1 and status.st_ino:
            return status.st_dev, status.st_ino
    return os.path.realpath(path)


def _listed(paths: list[str]) -> str:
    return listed(paths, 5, width=1000)


def _files_at(source: str, unread: list[str]) -> Iterator[File]:
    """What is passed over, though it may hold rows, is added to `unread`."""
    paths, pattern = [source], source
    if not os.path.exists(source):
        if "://" in source:
            raise ValueError(f"{source} is no local path. Read it with Polars, Dask or Spark.")
        pattern = os.path.expanduser(source)
        paths = sorted(glob.glob(pattern, recursive=True))
        if not paths:
            raise FileNotFoundError(f"There is no file or folder that matches {source}.")
    spelled_out = Path(pattern).parts
    for path in paths:
        matched = (part for part in Path(path).parts if part not in spelled_out)
        if any(_is_left_out(part, path, unread) for part in matched):
            continue
        if os.path.isdir(path):
            yield from _files_in(path, unread)
        elif _split(path)[1] in _UNREAD:
            raise ValueError(f"{path} cannot be read. Save it as Parquet, CSV or JSON Lines.")
        else:
            yield _file(path)


def _is_left_out(name: str, path: str, unread: list[str]) -> bool:
    """Such as _SUCCESS, _temporary and .part-0.crc, which writers leave beside their rows."""
    if name.startswith(".") or _MARKER.fullmatch(name):
        return True
    if is_hidden := name.startswith("_") and "=" not in name:
        unread.append(path)
    return is_hidden


def _files_in(root: str, unread: list[str]) -> Iterator[File]:
    def refuse(error: OSError) -> None:
        raise error

    def kept(folder: str, names: list[str]) -> list[str]:
        paths = {name: os.path.join(folder, name) for name in sorted(names)}
        return [name for name, path in paths.items() if not _is_left_out(name, path, unread)]

    visited = set()
    for folder, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        if os.path.realpath(folder) in visited:
            folders.clear()
            continue
        visited.add(os.path.realpath(folder))
        folders[:] = kept(folder, folders)
        for name in kept(folder, names):
            file = _file(os.path.join(folder, name))
            if file.format:
                yield file
            else:
                unread.append(file.path)


def _check_no_table(paths: Iterable[str]) -> None:
    folders = {Path(path).parent for path in paths}
    for folder in sorted(folders.union(*(folder.parents for folder in folders))):
        has_log = any(os.path.isdir(folder / name) for name in ("_delta_log", ".hoodie"))
        if has_log or glob.glob("metadata/*.metadata.json", root_dir=folder):
            raise ValueError(
                f"{folder} is a Delta, Hudi or Iceberg table, whose files also hold deleted rows. "
                "Read it with Polars or Spark, and scan that."
            )


def _warn_of_copies(files: list[File]) -> None:
    """As `gzip -k` or a conversion to Parquet leaves them."""
    by_stem = defaultdict(list)
    for file in files:
        stem, extension, _ = _split(file.path)
        by_stem[stem if extension in _FORMATS else stem + extension].append(file.path)
    if alike := [path for paths in by_stem.values() if len(paths) > 1 for path in paths]:
        warn(f"{_listed(alike)} differ only in extension. If they are copies, rows count double.")


def _split(path: str) -> tuple[str, str, str | None]:
    """The stem, the extension and the compression: "a.CSV.gz" gives "a", ".csv" and "gzip"."""
    stem, extension = os.path.splitext(path)
    if compression := _COMPRESSIONS.get(extension.lower()):
        stem, extension = os.path.splitext(stem)
    return stem, extension.lower(), compression


def _file(path: str) -> File:
    _, extension, compression = _split(path)
    format = _FORMATS.get(extension)
    if format is None and os.path.isfile(path):
        # Hive and Trino give their Parquet files no extension.
        with open(path, "rb") as stream:
            start = stream.read(8)
        format = next((of for mark, of in _SIGNATURES.items() if start.startswith(mark)), None)
    return File(path, format, compression, os.path.getsize(path))
