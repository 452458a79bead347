"""Which side each column is read from."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ..._errors import ArgumentError
from ..._messages import Message, Option, Phrase
from ..._types import Column, Missing
from ..any_source import Source
from ..names import loose
from ..request import (
    SEVERAL,
    NoSuchColumn,
    Request,
    argument_of,
    column_name,
    listed,
    one_or_several,
)
from .rows import Slot, name_of

ON = Phrase("on=", command="--on")
_WEIGHT: Slot = ("number", "sample_weight")
_TRUE: Slot = ("label", "y_true")


class Plan(NamedTuple):
    whole: Request
    predictions: Request
    truth: Request
    missing: Missing
    """What a row without a partner counts as."""
    has_text_labels: bool
    """Whether any label comes from a text file, which makes all of them text."""

    @property
    def is_by_line(self) -> bool:
        return self.truth.keeps_blank_rows


def slots_of(request: Request) -> list[Slot]:
    """All but the ids."""
    slots: list[Slot] = [("label", argument) for argument in request.labels]
    slots += [("number", argument) for argument in request.numbers]
    return slots + [("key", name) for name in request.keys]


def first_requests(whole: Request, on: Column | Iterable[Column] | None) -> tuple[Request, Request]:
    """For the predictions and for the truth, with the columns that are looked for there first."""
    ids = tuple(column_name(column, whole.header) for column in one_or_several(on))
    if on is not None and (not ids or len(set(map(loose, ids))) < len(ids)):
        cause = f"has to name one or more columns, each once, not {listed(ids) or 'none'}."
        raise ArgumentError(Message.of(t"{Option('on')} {cause}"))
    models = [slot for slot in slots_of(whole) if slot[0] != "key" and slot not in (_TRUE, _WEIGHT)]

    def side(slots: list[Slot]) -> Request:
        own = _with(replace(whole, ids=ids, keeps_blank_rows=not ids), whole, slots)
        # One side may have a header where the other has none, and names then say which.
        is_numbered = any(name.isdecimal() or name == "*" for name in own.names)
        return replace(own, header=whole.header or not is_numbered)

    return side(models), side([_TRUE])


def _with(side: Request, whole: Request, slots: list[Slot]) -> Request:
    kept = set(slots)
    has_scores = kept.issuperset(("number", own) for own in whole.columns_of("scores"))
    return replace(
        side,
        labels={own: name for own, name in whole.labels.items() if ("label", own) in kept},
        numbers={own: name for own, name in whole.numbers.items() if ("number", own) in kept},
        keys=tuple(name for name in whole.keys if ("key", name) in kept),
        glob=whole.glob if has_scores else None,
    )


def requests_for(
    predictions: Source, truth: Source, whole: Request, first: Request, second: Request
) -> tuple[Request, Request]:
    """A model's one column is read from the truth only if the predictions lack it. A key or weight
    is read from each side that has it, so that the two can be compared."""
    models, true_name = slots_of(first), loose(whole.labels["y_true"])
    own: list[Slot] = []
    theirs = [_TRUE]

    def lack(source: Source, side: Request, known: list[Slot], slot: Slot) -> NoSuchColumn | None:
        """The columns that are known to be there help to find a header."""
        try:
            source.look_for(name_of(slot, whole), _with(side, whole, [*known[:1], slot]))
        except NoSuchColumn as error:
            return error
        return None

    def in_neither(one: NoSuchColumn, other: NoSuchColumn) -> NoSuchColumn:
        return NoSuchColumn(Message.of(t"{one} {other}"))

    absent = None
    for slot in models:
        is_true_too = loose(name_of(slot, whole)) == true_name
        if is_true_too and predictions.overlaps(truth):
            raise ValueError(
                f"The truth is among the predictions, so column {name_of(slot, whole)!r} would be "
                "compared with itself. Name two sources, or two columns."
            )
        is_own = is_true_too or predictions.is_pipe or argument_of(slot[1]) in SEVERAL
        if is_own or not (here := lack(predictions, first, [], slot)):
            own.append(slot)
        elif there := lack(truth, second, theirs, slot):
            raise in_neither(here, there)
        else:
            theirs.append(slot)
            absent = here
    for slot in slots_of(whole):
        if slot != _TRUE and slot not in models:
            here, there = lack(predictions, first, own, slot), lack(truth, second, theirs, slot)
            if here and there:
                raise in_neither(here, there)
            own += [] if here else [slot]
            theirs += [] if there else [slot]
    if absent and not own:  # The truth alone would be scored.
        raise absent
    return _with(first, whole, own), _with(second, whole, theirs)
