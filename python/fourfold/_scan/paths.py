"""Finds the files that paths, folders and patterns stand for."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import unquote

from .._errors import warn
from .request import listed

Format: TypeAlias = Literal["parquet", "arrow", "delimited", "json"]

_FORMATS: dict[str, Format] = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "delimited"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
}
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz"}
_SIGNATURES: dict[bytes, Format] = {b"PAR1": "parquet", b"ARROW1": "arrow"}
_UNREAD = {".zip", ".tar", ".xlsx", ".xls", ".orc", ".avro"}
_MARKER = re.compile(r"_(SUCCESS|temporary|(common_)?metadata|(started|committed)_.*)")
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


def find_files(sources: Iterable[str | os.PathLike[str]]) -> list[File]:
    """In a fixed order, and each once, however many sources lead to it."""
    files: dict[str, File] = {}
    for source in sources:
        if _MARKER.fullmatch(Path(source).name):
            continue  # A shell's `*` matches these too.
        found = list(_files_at(os.fspath(source)))
        if not found:
            raise FileNotFoundError(f"{source} holds no Parquet, Arrow, CSV or JSON Lines file.")
        for file in found:
            files.setdefault(os.path.realpath(file.path), file)
    if not files:
        raise ValueError("There are no files to read.")
    return list(files.values())


def _files_at(source: str) -> Iterator[File]:
    paths = [source]
    if not os.path.exists(source):
        if "://" in source:
            raise ValueError(f"{source} is no local path. Read it with Polars, Dask or Spark.")
        paths = sorted(glob.glob(os.path.expanduser(source), recursive=True))
        if not paths:
            raise FileNotFoundError(f"There is no file or folder that matches {source}.")
        paths = [path for path in paths if not _is_matched_bookkeeping(path, source)]
    for path in paths:
        if os.path.isdir(path):
            yield from _files_in(path)
        elif _UNREAD & set(map(str.lower, Path(path).suffixes[-2:])):
            raise ValueError(f"{path} cannot be read. Save it as Parquet, CSV or JSON Lines.")
        else:
            yield _file(path)


def _is_bookkeeping(name: str) -> bool:
    """Such as _SUCCESS, _temporary and .part-0.crc, which writers leave beside their rows."""
    return name.startswith((".", "_")) and "=" not in name


def _is_matched_bookkeeping(path: str, pattern: str) -> bool:
    spelled_out = Path(os.path.expanduser(pattern)).parts
    return any(_is_bookkeeping(part) and part not in spelled_out for part in Path(path).parts)


def _files_in(root: str) -> Iterator[File]:
    def refuse(error: OSError) -> None:
        raise error

    visited, unread = set(), []
    for folder, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        if {"_delta_log", ".hoodie"} & set(folders) or _is_iceberg(folder, folders):
            raise ValueError(
                f"{folder} is a Delta, Hudi or Iceberg table, whose files also hold deleted rows. "
                "Read it with Polars or Spark, and scan that."
            )
        if os.path.realpath(folder) in visited:
            folders.clear()
            continue
        visited.add(os.path.realpath(folder))
        folders[:] = sorted(name for name in folders if not _is_bookkeeping(name))
        for name in sorted(names):
            if name.startswith(".") or _MARKER.fullmatch(name):
                continue
            file = _file(os.path.join(folder, name))
            if file.format and not _is_bookkeeping(name):
                yield file
            else:
                unread.append(os.path.relpath(file.path, root))
    if unread:
        warn(f"In {root}, these were not read: {listed(unread, 5)}. Name any that hold rows.")


def _is_iceberg(folder: str, folders: list[str]) -> bool:
    return "metadata" in folders and any(Path(folder, "metadata").glob("*.metadata.json"))


def _file(path: str) -> File:
    name = Path(Path(path).name.lower())
    compression = _COMPRESSIONS.get(name.suffix)
    format = _FORMATS.get((name.with_suffix("") if compression else name).suffix)
    if format is None and os.path.isfile(path):
        # Hive and Trino give their Parquet files no extension.
        with open(path, "rb") as stream:
            start = stream.read(8)
        format = next((of for mark, of in _SIGNATURES.items() if start.startswith(mark)), None)
    return File(path, format, compression, os.path.getsize(path))
