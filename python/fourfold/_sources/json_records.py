"""Reads JSON Lines files, and files of one JSON array of records."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import filterfalse

from .._core import TextFormat, json_paths
from .batch import Piece
from .blocks import Block, TextFile
from .names import matcher
from .paths import File
from .request import Glob, NoSuchColumn, Request, listed
from .text_batch import Reader, wanted_columns
from .text_faults import TextFault, Wording

_ARRAY_START = re.compile(rb"\s*+\[")
_MOST_PATHS = 1000


class JsonRecords:
    """The JSON files of one scan. Writers leave out null fields, so any file may lack one."""

    def __init__(self, request: Request) -> None:
        self._request, self._unseen = request, request.names
        self._paths: dict[str, None] = {}
        """The fields that records have, for as long as a named one is unseen."""

    def pieces(self, text: TextFile) -> Iterator[Piece]:
        if array_start := _ARRAY_START.match(text.ahead):
            text.skip(array_start.end())
        file, is_array = text.file, bool(array_start)
        absent = file.own_names(self._request)
        paths: list[str] = []
        reader, wording = None, Wording(file.path)
        for block in text.blocks(TextFormat.json(is_array, [], ((), ".", False)), wording):
            if self._request.glob:
                with wording.of_faults(block.first_line):
                    self._check_glob(self._request.glob, file, is_array, block)
            if absent or reader is None:
                with wording.of_faults(block.first_line):
                    found = json_paths(is_array, block.text, block.is_last, absent)
                paths = self._named([*paths, *found])
                absent = list(filterfalse(matcher(paths), absent))
                reader = self._reader(file, is_array, paths, absent)
                self._unseen = [name for name in self._unseen if name in absent]
                if self._unseen and len(self._paths) < _MOST_PATHS:
                    self._paths |= dict.fromkeys(found)
            note = f" {self._lack('No record so far has a')}" if self._unseen else ""
            yield Piece(partial(reader.batches, block, note), block.size)

    def _check_glob(self, glob: Glob, file: File, is_array: bool, block: Block) -> None:
        """Any record may bring another field that it matches."""
        found = json_paths(is_array, block.text, block.is_last, [glob.text])
        if len(found) >= _MOST_PATHS:
            raise ValueError(
                f"{file.path} has {_MOST_PATHS:,} fields or more, too many to match {glob.text!r} "
                "to. List the fields, or store the scores as one list."
            )
        known = [own for own in self._request.columns_of("scores").values() if own != glob.text]
        if found:
            self._request.check_glob([*known, *found], file.path)

    @property
    def has_seen_all(self) -> bool:
        return not self._unseen

    def shared_reader(self, text: TextFile) -> tuple[Reader, Callable[[memoryview], bool]] | None:
        """A reader of this file's lines, and a test of whether another's are read the same way."""
        names = text.file.own_names(self._request)

        def paths_in(lines: memoryview) -> list[str] | None:
            with suppress(TextFault):
                return json_paths(False, lines, True, names)
            return None

        paths = paths_in(text.ahead)
        if not paths or not set(paths).issuperset(names) or self._request.glob:
            return None
        return self._reader(
            text.file, False, self._named(paths), []
        ), lambda it: paths_in(it) == paths

    def check_all_seen(self, source: str) -> None:
        if self._unseen:
            raise NoSuchColumn(self._lack(f"{source} has no"))

    def _lack(self, start: str) -> str:
        known = f"The columns are {listed(list(self._paths))}" if self._paths else "It is empty"
        return f"{start} column {self._unseen[0]!r}. {known}."

    def _named(self, paths: list[str]) -> list[str]:
        distinct = list(dict.fromkeys(paths))
        places = {at for found in map(matcher(distinct), self._request.names) for at in found}
        return [distinct[at] for at in sorted(places)]

    def _reader(self, file: File, is_array: bool, paths: list[str], absent: list[str]) -> Reader:
        request, paths = self._request, [*paths, *absent]
        places, constants = file.find_columns(paths, request)
        wanted = [own for own in wanted_columns(request) if own.name in places]
        format = TextFormat.json(
            is_array,
            [(paths[places[own.name]], own.kind) for own in wanted],
            (request.null, request.decimal or ".", request.keeps_blank_rows),
        )
        wording = Wording(file.path, [own.name for own in wanted], request.decimal)
        return Reader(format, wanted, constants, request, wording)
