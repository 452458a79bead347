"""A file to read, and what its path says about its rows."""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import PurePath
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote

from .formats import TYPED, Format
from .names import matcher, matches
from .pipes import STANDARD_INPUT
from .request import Request, listed
from .stores import Disk, Origin, StoreError

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class File(NamedTuple):
    path: str
    """As messages show it. A URL has no secrets here."""
    format: Format | None
    """None for a pipe that has not been looked into."""
    compression: str | None
    size: int
    """Zero for a pipe."""
    origin: Origin = Disk()
    real_path: str | None = None
    """From the top, and through no link. A pipe has none."""

    @property
    def is_typed(self) -> bool:
        return self.format in TYPED

    @property
    def partition(self) -> dict[str, str | None]:
        """The columns that folders named `key=value` give all its rows."""
        if "=" not in self.path:
            return {}
        pairs = (folder.partition("=") for folder in PurePath(self.path).parts[:-1])
        return {
            unquote(key): None if value in (_NULL_PARTITION, "") else unquote(value)
            for key, sign, value in pairs
            if sign and key
        }

    def open(self) -> AbstractContextManager[BinaryIO]:
        """Its bytes as they are stored, from the start. A pipe can be read once, and not seek."""
        return self.origin.open(self.path)

    def own_names(self, request: Request) -> list[str]:
        """The requested columns that its folders do not give."""
        in_folders = matcher(self.partition)
        return [name for name in request.names if not in_folders(name)]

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

    def damaged(self, cause: object, row: int | None = None) -> ValueError | StoreError:
        if isinstance(cause, StoreError):
            return cause
        place = "so no row can be read" if row is None else f"at or after row {row}"
        return ValueError(f"{self.path} is cut short or damaged, {place}: {cause}")


def identity(path: str | os.PathLike[str]) -> object:
    """Equal for all names of one local file, which need not exist."""
    path = "/dev/stdin" if path == STANDARD_INPUT else os.fspath(path)
    with suppress(OSError):
        if (entry := Disk().entry(path)) and entry.inode:
            return entry.inode
    return os.path.realpath(path)


def listed_paths(paths: list[str]) -> str:
    return listed(paths, 5, width=1000)
