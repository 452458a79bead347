"""Checks rows that are paired by line against the ids that both sides happen to have."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..._inputs.adapters import is_instance
from ..._messages import Message
from ..any_source import Source
from ..names import loose, names_an_id
from ..request import Glob, OtherMatches, Request
from .ids import as_if_written, in_one_form, kind_of
from .plan import ON
from .rows import Rows, shown


def shared_ids(sides: list[tuple[Source, Request]], whole: Request) -> tuple[str, ...]:
    """The columns of both sides that are named like ids, and have no other part in the scan."""
    if not all(request.header for _, request in sides):
        return ()
    # A look into a pipe copies it, so that waits until the other side has shown an id.
    first, second = sorted(sides, key=lambda side: side[0].is_pipe)
    taken = set(map(loose, whole.names))
    names = [own for own in _column_names(*first) if names_an_id(own) and loose(own) not in taken]
    theirs = set(map(loose, _column_names(*second))) if names else set()
    shared = (name for name in names if loose(name) in theirs)
    return tuple(name for name in shared if all(_is_readable(name, *side) for side in sides))


def _column_names(source: Source, request: Request) -> list[str]:
    """None of a source that cannot be read, which its scan goes on to explain."""
    with suppress(ValueError):
        try:
            source.look_for("*", replace(request, numbers={"scores": "*"}, glob=Glob("*")))
        except OtherMatches as others:
            return others.matched
    return []


def _is_readable(name: str, source: Source, request: Request) -> bool:
    with suppress(ValueError):
        source.look_for(name, replace(request, ids=(name,)))
        return True
    return False


class LineIds:
    def __init__(self, names: tuple[str, ...]) -> None:
        self._names, self._is_first = names, True

    def check(self, predicted: Rows, true: Rows) -> None:
        """For each window of lines in turn."""
        if not (common := min(len(predicted), len(true))):
            return
        for name in self._names:
            sides = _comparable(name, predicted, true)
            if sides is None or (self._is_first and not _identifies_rows(name, sides)):
                self._names = tuple(own for own in self._names if own != name)
                continue
            differs = pc.not_equal(*(side[:common] for side in sides))
            if differs.true_count:
                raise _disagreement(name, pc.index(differs, True).as_py(), predicted, true)
        self._is_first = False


def _comparable(name: str, predicted: Rows, true: Rows) -> tuple[Any, Any] | None:
    stretches = predicted.stretches + true.stretches
    columns = [own.columns["id", name] for own in stretches]
    if any(pa.types.is_nested(own.type) for own in columns):
        return None
    written = [name in own.written_ids for own in stretches]
    if len({kind_of(own.type, name) for own in columns if own.null_count < len(own)}) > 1:
        # Nothing is joined by these ids, so "7" beside 7 only has to show the same row.
        columns = [
            it if own else as_if_written(it, name) for it, own in zip(columns, written, strict=True)
        ]
        written = [True] * len(written)
    ids = in_one_form(columns, written, name)
    return ids[: len(predicted)], ids[len(predicted) :]


def _identifies_rows(name: str, sides: tuple[Any, Any]) -> bool:
    """A `run_id` or a `label_id` repeats, and may well differ between the sides."""
    present = [side.drop_null() for side in sides]
    return loose(name) == "id" or all(1 < len(own) == len(own.unique()) for own in present)


def _disagreement(name: str, index: int, *sides: Rows) -> ValueError:
    first, second = (
        f"{source} has {shown(side.value_at(('id', name), index))} at {row}"
        for side in sides
        for source, row in [side.place(index)]
    )
    return ValueError(
        Message.of(
            t"The rows would be paired by line, but column {name!r} differs: {first}, and "
            t"{second}. Pair them by that column with {ON}, or rename it on one side if it is "
            t"no id that they share."
        )
    )


def check_indexes(source: Any, truth: Any) -> None:
    """pandas frames may have their ids in the index, and one of them may have been shuffled."""
    if not all(is_instance(side, "pandas", "DataFrame") for side in (source, truth)):
        return
    own, theirs = source.index, truth.index
    is_comparable = len(own) == len(theirs) and own.nlevels == theirs.nlevels
    if (
        is_comparable
        and not own.equals(theirs)
        and own.isin(theirs).all()
        and theirs.isin(own).all()
    ):
        raise ValueError(
            "The predictions and the truth have one index in two orders. Pair them by it, with "
            "reset_index() and on=, or by line, with reset_index(drop=True)."
        )
