"""Pairs rows by their order, a window of each side at a time."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import pairwise, takewhile

import numpy as np

from ..._messages import Message
from ..any_source import Files, Table
from ..batch import Batch
from ..request import Request, listed
from . import pairs
from .line_ids import LineIds
from .plan import ON, Plan
from .rows import Gathered, Rows, Stretch

type Source = Files | Table

PAIR_BY_ID = Message.of(t"pair the rows by a column of ids, with {ON}")


def paired_by_line(predictions: Source, truth: Source, plan: Plan) -> Generator[Batch]:
    for own, theirs in _runs(predictions, truth):
        with (
            closing(_Lines(own, plan.predictions, plan)) as predicted,
            closing(_Lines(theirs, plan.truth, plan)) as true,
        ):
            yield from _paired(predicted, true, plan)


def _runs(predictions: Source, truth: Source) -> list[tuple[Source, Source]]:
    """The parts of each side that have to be equally long."""
    several = [own for own in (predictions, truth) if isinstance(own, Files) and len(own.files) > 1]
    marks = [_marks(own) for own in several]
    if len(several) == 2:
        if marks[0] != marks[1]:
            raise ValueError(
                Message.of(
                    t"The files of {predictions.name} and of {truth.name} are not named alike, so "
                    t"their lines may not pair up. Join each side's files, or {PAIR_BY_ID}."
                )
            )
        return list(zip(*(own.one_by_one() for own in several), strict=True))
    if several and not _are_rising_numbers(marks[0]):
        paths = listed([file.path for file in several[0].files], 3, width=1000)
        raise ValueError(
            Message.of(
                t"The files {paths} are not numbered in the order in which they are read, so their "
                t"lines have no sure order. Join them, or {PAIR_BY_ID}."
            )
        )
    return [(predictions, truth)]


def _marks(source: Files) -> list[str]:
    """What tells the files apart: their paths, less the start and the end that all of them share.
    Whole runs of digits stay, without their leading zeros."""
    paths = [re.findall(r"[0-9]+|.", file.path) for file in source.files]
    start = _shared_length(paths)
    end = _shared_length([path[start:][::-1] for path in paths])
    middles = (path[start : len(path) - end] for path in paths)
    return ["".join(own.lstrip("0") or "0" for own in middle) for middle in middles]


def _shared_length(paths: list[list[str]]) -> int:
    return len(list(takewhile(lambda own: len(set(own)) == 1, zip(*paths, strict=False))))


def _are_rising_numbers(marks: list[str]) -> bool:
    return all(map(str.isdecimal, marks)) and all(a < b for a, b in pairwise(map(int, marks)))


class _Lines:
    def __init__(self, source: Source, request: Request, plan: Plan) -> None:
        self.name = source.name
        self._parts = source.parts(request, Gathered(request, plan.has_text_labels))
        self._stretches = (own for part in self._parts for own in part.stretches)
        self._rest: Stretch | None = None
        self._read = 0
        self.length = 0
        """So far, and without the blank rows at the end."""

    def close(self) -> None:
        self._parts.close()

    def batch_rows(self) -> int:
        self._rest = self._rest or next(filter(len, self._stretches), None)
        return pairs.batch_rows([self._rest] if self._rest else [])

    def window(self, room: int) -> Rows:
        taken = []
        while room and (stretch := self._rest or next(self._stretches, None)) is not None:
            taken.append(stretch.cut(0, room))
            self._rest = stretch.cut(room, len(stretch))
            room -= len(taken[-1])
        rows = Rows(taken, self.name)
        if len(filled := np.flatnonzero(~rows.is_blank)):
            self.length = self._read + int(filled[-1]) + 1
        self._read += len(rows)
        return rows


def _paired(predicted: _Lines, true: _Lines, plan: Plan) -> Iterator[Batch]:
    def windows() -> tuple[Rows, Rows]:
        size = predicted.batch_rows()
        return predicted.window(size), true.window(size)

    ids = LineIds(plan.truth.ids)
    while any(sides := windows()):
        common = min(map(len, sides))
        own, theirs = (side.is_blank for side in sides)
        if not (own[common:].all() and theirs[common:].all()):
            while any(windows()):
                pass
            raise ValueError(
                Message.of(
                    t"{predicted.name} has {predicted.length:,} row(s), and {true.name} has "
                    t"{true.length:,}, so they cannot be paired by line. Make them equally long, "
                    t"or {PAIR_BY_ID}."
                )
            )
        ids.check(*sides)
        is_blank = own[:common] & theirs[:common]
        rows = np.flatnonzero(~is_blank) if is_blank.any() else range(common)
        yield from pairs.Pairs(*sides, plan).batches(rows, rows)
