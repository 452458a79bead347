"""Finds the files that paths, folders, patterns and URLs stand for, or says what is in doubt."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable

from . import notes
from .formats import FORMATS, TEXT, split_name
from .identifying import file_at, piped
from .job_marks import MARK, check_folders
from .paths import File, listed_paths
from .patterns import Match, is_set_aside, matching
from .pipes import STANDARD_INPUT
from .request import Request
from .stores import Disk, Store
from .urls import Url

_COPY = re.compile(r"^Copy of | ?\(\d+\)$|[-_. ]{1,3}(?:copy(?: \d+)?|backup|bak)$", re.IGNORECASE)
_CLUTTER = {"__MACOSX", "__pycache__"}


def find_files(sources: Iterable[str | os.PathLike[str]], request: Request) -> list[File]:
    """In a fixed order, and each once, however many sources lead to it."""
    named = list(dict.fromkeys(os.fspath(source) for source in sources))
    search = _Search(request, is_one_source=len(named) == 1)
    for source in named:
        search.add(source)
    return search.files()


class _Search:
    def __init__(self, request: Request, is_one_source: bool) -> None:
        self._request, self._is_one_source = request, is_one_source
        self._stores: dict[str, Store] = {"": Disk()}
        self._found: dict[object, File] = {}
        self._unread: dict[object, str] = {}
        """What was passed over, though it may hold rows. Both are by a file's identity."""
        self._searched: dict[Store, list[str]] = defaultdict(list)
        self._walked: set[tuple[Store, str, bool]] = set()
        self._real_folders: dict[tuple[Store, str], str] = {}
        self._lacks: list[str] = []
        """What sources lead to no file. An unfinished job explains that better."""
        self._hits = 0
        self._is_named_alone = False

    def add(self, source: str) -> None:
        if source == "-":
            self._found[source] = piped(STANDARD_INPUT)
            return
        store, path, pattern = self._place(source)
        hits, entry = self._hits, store.entry(path)
        if entry is not None and entry.kind != "folder" and self._is_one_source:
            self._is_named_alone = True
            self._take(store, Match(path, entry), is_named=True)
            return
        folder, name = store.split(path)
        if entry is not None and MARK.fullmatch(name):  # A shell's `*` names the marks too.
            self._searched[store].append(self._real_folder(store, folder))
            return
        listed: list[str] = []
        matches = [Match(path, entry)] if entry else list(matching(store, pattern, listed))
        self._searched[store] += (self._real_folder(store, folder) for folder in listed)
        for match in matches:
            if match.entry.kind == "folder":
                self._walk(store, match)
            else:
                self._take_unless_note(store, match, is_named=True)
        if not matches:
            self._lacks.append(f"There is no file or folder that matches {path}.")
        elif self._hits == hits and (entry is None or entry.kind == "folder"):
            self._lacks.append(f"{path} holds no Parquet, Arrow, CSV, JSON, Excel or numpy file.")

    def _place(self, source: str) -> tuple[Store, str, str]:
        """Its store, and itself as a path and as a pattern."""
        if (url := Url.of(source)) is None:
            return self._stores[""], source, os.path.expanduser(source)
        from .object_stores import Bucket

        if url.connection not in self._stores:
            self._stores[url.connection] = Bucket(url)
        return self._stores[url.connection], url.shown, url.shown + "/" * url.path.endswith("/")

    def _real_folder(self, store: Store, folder: str) -> str:
        if (store, folder) not in self._real_folders:
            self._real_folders[store, folder] = store.real(folder)
        return self._real_folders[store, folder]

    def _real(self, store: Store, found: Match) -> str:
        if found.entry.is_link:
            return store.real(found.path)
        folder, name = store.split(found.path)
        return store.join(self._real_folder(store, folder), name)

    def _walk(self, store: Store, folder: Match) -> None:
        real = self._real_folder(store, folder.path)
        if (visit := (store, real, folder.is_set_aside)) in self._walked:  # Links can form a loop.
            self._hits += 1
            return
        self._walked.add(visit)
        self._searched[store].append(real)
        folders = []
        for name, entry in store.entries(folder.path, deep=True).items():
            if name.startswith(".") or MARK.fullmatch(name) or name in _CLUTTER:
                continue
            path = store.join(folder.path, name)
            found = Match(path, entry, folder.is_set_aside or is_set_aside(name))
            if entry.kind == "folder":
                folders.append(found)
            elif entry.kind == "pipe":
                self._unread[self._real(store, found)] = path
            else:
                self._take_unless_note(store, found, is_named=False)
        for found in folders:
            self._walk(store, found)

    def _take_unless_note(self, store: Store, found: Match, is_named: bool) -> None:
        verdict = "other"
        if found.entry.kind == "file":  # To look into a pipe would use it up.
            verdict = notes.judge(store, found.path, found.entry.size, self._request, is_named)
        if verdict != "note":
            self._take(
                store, found._replace(is_set_aside=True) if verdict == "doubt" else found, is_named
            )

    def _take(self, store: Store, found: Match, is_named: bool) -> None:
        path, entry = found.path, found.entry
        real = self._real(store, found)
        identity = entry.inode or real
        if identity in self._found:
            self._hits += 1
        elif entry.kind == "pipe":
            self._found[identity], self._hits = piped(path), self._hits + 1
        elif not found.is_set_aside and (file := file_at(store, path, entry.size, real, is_named)):
            self._found[identity], self._hits = file, self._hits + 1
        elif entry.size or split_name(split_name(path)[0])[1] in FORMATS:  # As b.csv.part starts.
            self._unread[identity] = path

    def files(self) -> list[File]:
        files = list(self._found.values())
        for store in () if self._is_named_alone else self._stores.values():
            own = [file for file in files if file.origin is store]
            check_folders(store, self._searched[store], own)
        if unread := [path for own, path in self._unread.items() if own not in self._found]:
            raise ValueError(
                f"These may hold rows, and would not be read: {listed_paths(unread)}. Name those "
                "that do as well, and move the others, or pick the files with a pattern such as "
                "'part-*.csv'."
            )
        if self._lacks:
            raise FileNotFoundError(self._lacks[0])
        if not files:
            raise ValueError("There are no files to read.")
        files = [file for file in files if not _is_empty_part(file)] or files
        _check_no_copies(files)
        return files


def _is_empty_part(file: File) -> bool:
    """No bytes are too few for a whole Parquet file or archive, unless its job says it is done."""
    if file.size or not isinstance(store := file.origin, Store):
        return False
    if file.format in TEXT and not file.compression:
        return True
    return store.entry(store.join(store.split(file.path)[0], "_SUCCESS")) is not None


def _check_no_copies(files: list[File]) -> None:
    """As `gzip -k`, a conversion to Parquet, a download or a file manager leaves them."""
    by_stem: dict[tuple[str, str], list[str]] = defaultdict(list)
    for file in files:
        folder, name = os.path.split(file.real_path or file.path)
        stem, extension, _ = split_name(name)
        is_part_of_name = extension not in FORMATS and extension != ".txt"
        by_stem[folder, stem + extension if is_part_of_name else stem].append(file.path)
    for (folder, stem), paths in by_stem.items():
        if (original := _COPY.sub("", stem)) != stem:
            paths = by_stem.get((folder, original), []) + paths
        if len(paths) > 1:
            raise ValueError(
                f"{listed_paths(paths)} are named like a file and its copy, whose rows would count "
                "twice. Name only one, or pick the files with a pattern such as '*.csv'. If their "
                "rows differ, rename one."
            )
