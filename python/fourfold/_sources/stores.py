"""Where files lie. The rules for folders and the readers see no more of a place than this."""

import io
import os
import stat
from abc import ABC, abstractmethod
from typing import Any, BinaryIO, Literal, NamedTuple


class StoreError(OSError):
    """A store failed to answer, which says nothing about the file that was asked for."""


class DeniedError(StoreError, PermissionError):
    pass


class Entry(NamedTuple):
    kind: Literal["file", "folder", "pipe"]
    size: int = 0
    is_link: bool = False
    inode: tuple[int, int] | None = None
    """Only of a file with hard links, as some network file systems give many files one number."""


class Origin(ABC):
    """What a file's bytes come from."""

    READ_BYTES = 1 << 20
    """How much to ask for at a time."""

    @abstractmethod
    def open(self, path: str) -> BinaryIO: ...

    def open_for_arrow(self, path: str) -> Any:
        import pyarrow as pa

        return pa.PythonFile(self.open(path), mode="r")

    def open_whole(self, path: str) -> Any:
        """For Arrow, and for a small file, which one request fetches."""
        import pyarrow as pa

        with self.open(path) as stream:
            return pa.BufferReader(stream.read())

    def start(self, path: str, size: int) -> bytes:
        with self.open(path) as stream:
            return stream.read(size)


class Held(Origin):
    """Bytes that are in memory."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def open(self, path: str) -> BinaryIO:
        return io.BytesIO(self._data)


class Store(Origin):
    """Has folders. It remembers what it has listed, so it serves one search for files."""

    def __init__(self) -> None:
        self._listings: dict[str, dict[str, Entry]] = {}

    @abstractmethod
    def _list(self, folder: str, deep: bool) -> dict[str, dict[str, Entry]]:
        """The entries of this folder, and of any others that came with them."""

    @abstractmethod
    def _look_up(self, path: str) -> Entry | None: ...

    def join(self, folder: str, name: str) -> str:
        return f"{folder}/{name}"

    def split(self, path: str) -> tuple[str, str]:
        """Its folder and its name. The topmost folder is its own folder."""
        folder, _, name = path.rpartition("/")
        return (path, "") if folder.endswith(":/") else (folder, name)

    def real(self, path: str) -> str:
        """The path from the top, and through no link."""
        return path

    def entries(self, folder: str, deep: bool = False) -> dict[str, Entry]:
        """By name, in order. `deep` says that the folders within will be asked for too."""
        if folder not in self._listings:
            for path, entries in self._list(folder, deep).items():
                self._listings[path] = dict(sorted(entries.items()))
        return self._listings[folder]

    def entry(self, path: str) -> Entry | None:
        folder, name = self.split(path)
        known = self._listings.get(folder)
        return known.get(name) if name and known is not None else self._look_up(path)


class Disk(Store):
    def _list(self, folder: str, deep: bool) -> dict[str, dict[str, Entry]]:
        with os.scandir(folder or ".") as found:
            return {folder: {own.name: _listed_entry(own) for own in found}}

    def _look_up(self, path: str) -> Entry | None:
        try:
            return _entry(os.stat(path), os.path.islink(path))
        except PermissionError:
            raise
        except OSError:  # On Windows, a pattern is not even a valid name.
            return None

    def entry(self, path: str) -> Entry | None:
        # A listing does not know `..`, or whether the file system heeds case.
        return self._look_up(path)

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    def open_for_arrow(self, path: str) -> Any:
        import pyarrow as pa

        return pa.OSFile(os.fsencode(path))

    def open_whole(self, path: str) -> Any:
        import pyarrow as pa

        with open(path, "rb", buffering=0) as stream:
            return pa.BufferReader(stream.read())

    def join(self, folder: str, name: str) -> str:
        return os.path.join(folder, name)

    def split(self, path: str) -> tuple[str, str]:
        return os.path.split(path)

    def real(self, path: str) -> str:
        return os.path.realpath(path)


def _entry(status: os.stat_result, is_link: bool) -> Entry:
    if not stat.S_ISREG(status.st_mode):
        return Entry("folder" if stat.S_ISDIR(status.st_mode) else "pipe", 0, is_link)
    inode = (status.st_dev, status.st_ino) if status.st_nlink > 1 and status.st_ino else None
    return Entry("file", status.st_size, is_link, inode)


def _listed_entry(found: os.DirEntry[str]) -> Entry:
    try:
        # A listing on Windows does not know of hard links.
        status = os.stat(found) if os.name == "nt" else found.stat()
        return _entry(status, found.is_symlink())
    except OSError:
        # One such as a link that leads nowhere matters only if it is opened, which says so.
        return Entry("file", 1)
