"""The names that people see in place of coded classes."""

from collections import Counter
from collections.abc import Iterable, Set
from typing import Any, NamedTuple

from .._core import plain_label
from .._errors import ArgumentError
from .._messages import Message, Option, Phrase
from .._sources.labels import value_of
from .._sources.request import listed
from .._text import name
from .._types import Data

_NAMES = Option("names")
_BY_LABEL = Phrase('{0: "cat", 1: "dog"}', command="0=cat,1=dog")


class Classes(NamedTuple):
    """Those of some counts."""

    labels: list[Any]
    are_fixed: bool = False
    """Whether no other can occur."""
    pooled: list[Any] | None = None
    """The classes that the first of two labels stands for, if it is no class itself."""


class Names(dict[Any, str]):
    """What to show for each label: its name, or else itself."""

    def __missing__(self, label: Any) -> str:
        return name(label)


def class_names(given: Data, classes: Classes, chosen: list[Any] | None = None) -> Names:
    """`given` maps labels to names, or lists the names of all classes or of the `chosen` ones."""
    if given is None or not classes.labels:
        return Names()
    if hasattr(given, "items"):
        named = _by_label(list(given.items()), classes.labels)
        _check_fit(named, classes)
    elif isinstance(given, str | bytes | Set) or not isinstance(given, Iterable):
        raise ArgumentError(f"names has to be a dict from label to name or a list: {given!r:.60}")
    else:
        named = _in_order(list(given), classes, chosen)
    for label, own in named.items():
        if not isinstance(own, str):
            raise ArgumentError(
                Message.of(t"{_NAMES} has {own!r:.60} for {label!r:.60}, but a name is text.")
            )
    shown = {label: name(named.get(label, label)) for label in [*classes.labels, *(chosen or ())]}
    if classes.pooled and hasattr(given, "items"):
        rest, positive = classes.labels
        if not (isinstance(rest, str) and rest in named):  # A number is some class's own code.
            shown[rest] = f"not {shown[positive]}"
    uses = Counter(shown.values())
    return Names(
        {label: f"{own} ({name(label)})" if uses[own] > 1 else own for label, own in shown.items()}
    )


def _by_label(pairs: list[tuple[Any, Any]], labels: list[Any]) -> dict[Any, Any]:
    """Text may spell a number, since the keys of JSON are always text."""
    keys = [plain_label("names", key) for key, _ in pairs]
    if not isinstance(labels[0], str):
        keys = list(map(value_of, keys))
    if repeated := [key for key, times in Counter(keys).items() if times > 1]:
        raise ValueError(Message.of(t"{_NAMES} has the label {repeated[0]!r:.60} twice."))
    return dict(zip(keys, (own for _, own in pairs), strict=True))


def _check_fit(named: dict[Any, Any], classes: Classes) -> None:
    """A rare class may be absent today. But beside a class without a name, it looks misspelt."""
    labels = classes.labels if classes.pooled is None else [*classes.pooled, classes.labels[1]]
    known = {*labels, *classes.labels}
    unused = [label for label in named if label not in known]
    if unused and (classes.are_fixed or any(label not in named for label in labels)):
        remedy = "" if classes.are_fixed else " Check the labels, or give every class a name."
        raise ValueError(
            Message.of(
                t"{_NAMES} has a name for {listed(unused, 3)}, but the classes are "
                t"{listed(labels, 10)}.{remedy}"
            )
        )


def _in_order(names: list[Any], classes: Classes, chosen: list[Any] | None) -> dict[Any, Any]:
    labels, is_text = classes.labels, isinstance(classes.labels[0], str)
    orders = [order for order in (labels, chosen) if order and len(order) == len(names)]
    # A curve has its positive class last, and a list of names is often in the order of their codes.
    if len(labels) == len(names) and (len(labels) == 2 or not is_text):
        orders.append(sorted(labels))
    if not orders:
        cause = t"lists {len(names):,} names for the {len(labels):,} classes {listed(labels, 10)}"
        if classes.pooled:
            cause = t"lists {len(names):,} names, but {labels[1]!r:.60} is scored against the rest"
    elif other := next((order for order in orders if order != orders[0]), None):
        cause = t"could be in the order {listed(orders[0], 5)} or {listed(other, 5)}"
    elif is_text and len(names) > 1 and not (classes.are_fixed or chosen in orders):
        # Few people think of "low, mid, high" in the order of the alphabet.
        cause = t"is a list, but the classes {listed(labels, 10)} are text in no stated order"
    else:
        return dict(zip(orders[0], names, strict=True))
    raise ValueError(
        Message.of(t"{_NAMES} " + cause + t". Give each name with its label, as in {_BY_LABEL}.")
    )
