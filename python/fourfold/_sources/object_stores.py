"""S3, Google Cloud Storage and Azure, through pyarrow's filesystems."""

import copy
import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Buffer, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import fs

from .stores import DeniedError, Entry, Store, StoreError
from .urls import Url

SCHEMES = ("s3", "gs", "gcs", "abfs", "abfss")
# pyarrow raises a plain OSError for these, in the words of each store's own library.
_DENIED = re.compile(r"ACCESS_DENIED|PERMISSION_DENIED|Authorization\w*(Mismatch|Failure)")


def connect(uri: str) -> tuple[Any, str]:
    """The filesystem, and the path in it that the URI stands for."""
    system, path = fs.FileSystem.from_uri(uri)
    # One from a URI waits minutes for a silent server. Its copy is made by the constructor, whose
    # three attempts take about ten seconds.
    return copy.copy(system) if system.type_name == "s3" else system, path


class Bucket(Store):
    """Its paths are URLs without secrets."""

    READ_BYTES = 16 << 20

    def __init__(self, url: Url) -> None:
        super().__init__()
        if url.scheme not in SCHEMES:
            raise ValueError(
                f"{url.shown} cannot be read. A path is local, or starts with s3://, gs:// or "
                "abfs://. Download it, or read it with Polars, Dask or Spark and scan that."
            )
        if url.scheme in ("gs", "gcs") and "retry_limit_seconds=" not in url.query:
            # Otherwise Google's library goes on trying for a quarter of an hour.
            url = url._replace(query=f"{url.query}&retry_limit_seconds=30".lstrip("&"))
        self._url = url
        self._failure: str | None = None
        with self.asking(url.shown):
            self._system, self._base = connect(url.connection)

    @contextmanager
    def asking(self, path: str) -> Iterator[None]:
        if self._failure:  # Each further request would take its own seconds to give up.
            raise StoreError(self._failure)
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            cause = self._url.without_secrets(str(error))
            message = f"{path} could not be read from its store: {cause}"
            if _DENIED.search(cause):
                raise DeniedError(message) from None
            self._failure = message
            raise StoreError(message) from None

    def _inner(self, path: str) -> str:
        return (self._base.rstrip("/") + path.removeprefix(self._url.root)).strip("/")

    def _list(self, folder: str, deep: bool) -> dict[str, dict[str, Entry]]:
        inner = self._inner(folder)
        with self.asking(folder):
            found = self._system.get_file_info(fs.FileSelector(inner, recursive=deep))
        listings: dict[str, dict[str, Entry]] = defaultdict(dict, {folder: {}})
        for info in found:
            path, entry = posixpath.join(folder, info.path[len(inner) :].strip("/")), _entry(info)
            if deep and entry.kind == "folder":
                listings.setdefault(path, {})
            # Folders are only implied by the names of objects, and one may share an object's name.
            while len(path.rstrip("/")) > len(folder):
                path, name = self.split(path)
                if (known := listings[path].get(name)) and known.kind != entry.kind:
                    entry = _file_or_folder(self.join(path, name), known, entry)
                listings[path][name], entry = entry, Entry("folder")
        return listings

    def _look_up(self, path: str) -> Entry | None:
        with self.asking(path):
            info = self._system.get_file_info(self._inner(path))
            if info.is_file and not info.size and not posixpath.splitext(path)[1]:
                # Some writers mark a folder with an empty object of its name.
                within = fs.FileSelector(info.path, allow_not_found=True)
                with suppress(NotADirectoryError):
                    if self._system.get_file_info(within):
                        return Entry("folder")
        return None if info.type == fs.FileType.NotFound else _entry(info)

    def open(self, path: str) -> BinaryIO:
        with self.asking(path):
            stream = self._system.open_input_file(self._inner(path))
        return io.BufferedReader(_Download(self, path, stream))


def _entry(info: Any) -> Entry:
    return Entry("file", info.size) if info.is_file else Entry("folder")


def _file_or_folder(path: str, *rivals: Entry) -> Entry:
    if any(entry.size for entry in rivals):
        raise ValueError(f"{path} is both a file and a folder. Remove or rename one of them.")
    return Entry("folder")


class _Download(io.RawIOBase):
    """An object's bytes. A failure is told apart from damage, and from the object's end."""

    def __init__(self, bucket: Bucket, path: str, stream: Any) -> None:
        self._bucket, self._path, self._stream = bucket, path, stream

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self._bucket.asking(self._path):
            return int(self._stream.seek(offset, whence))

    def tell(self) -> int:
        return int(self._stream.tell())

    def readinto(self, buffer: Buffer) -> int:
        with self._bucket.asking(self._path):
            length = int(self._stream.readinto(buffer))
            if not length and self._stream.tell() < self._stream.size():
                raise OSError("It ended before its size.")
        return length

    def readall(self) -> bytes:
        with self._bucket.asking(self._path):
            return bytes(self._stream.read())

    def close(self) -> None:
        self._stream.close()
        super().close()
