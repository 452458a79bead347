"""Reads the text files of one scan."""

import re
from collections.abc import Iterator

from .batch import Piece
from .blocks import Map, TextFile
from .delimited import delimited_pieces
from .json_records import JsonRecords
from .paths import File
from .request import Request

_BLANK = re.compile(rb"\s*+")


class TextFiles:
    """One of them may be empty, or JSON that lacks a column, as long as not all are."""

    def __init__(self, request: Request, mapped: Map = map) -> None:
        self._request, self._json, self._mapped = request, JsonRecords(request), mapped
        self._empty = self._without_header = 0

    def pieces(self, file: File) -> Iterator[Piece]:
        with file.open() as stored:
            text = TextFile(file, stored, self._request.encoding, self._mapped)
            if text.has_ended and _BLANK.fullmatch(text.ahead):
                self._empty += 1
                self._without_header += 1
            elif file.format == "json":
                self._without_header += 1
                yield from self._json.pieces(text)
            else:
                yield from delimited_pieces(text, self._request)

    @property
    def has_seen_all_json_columns(self) -> bool:
        return self._json.has_seen_all

    def check_after(self, files: list[File]) -> None:
        """Given all the files of the scan, of any format."""
        source = files[0].path + (", like the files after it," if len(files) > 1 else "")
        if self._empty == len(files):
            raise ValueError(f"{source} is empty.")
        if self._without_header == len(files):
            self._json.check_all_seen(source)
