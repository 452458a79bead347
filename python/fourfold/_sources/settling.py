"""Gives the labels that text files had, and those that options name, their types."""

from typing import Any, NamedTuple

from .labels import changed_labels, typing_of
from .request import Request, listed
from .slips import Sides, check_strays_are_no_scores, warn_of_missing_marks


class Settled(NamedTuple):
    options: dict[str, Any]
    labels: dict[str, Any]
    """What each written label stands for: None if that is no answer."""


def settle(sides: Sides, options: dict[str, Any], request: Request) -> Settled:
    written = set[str]().union(*sides.values())
    if options.get("classes") is None:
        warn_of_missing_marks(written)
        typed = typing_of(written, [options["pos_label"]])
        return Settled(changed_labels(options, typed), {label: typed(label) for label in written})
    # The classes alone decide, so that one stray answer does not turn numbers into text.
    typed = typing_of((), options["classes"])
    options = changed_labels(options, typed)
    classes = {label: label for label in options["classes"]}
    are_flags = classes.keys() <= {0, 1}

    def class_of(label: str) -> Any:
        value = typed(label)
        return None if isinstance(value, bool) and not are_flags else classes.get(value)

    labels = {label: class_of(label) for label in written}
    for argument, side in sides.items():
        strays = {label for label in side if labels[label] is None}
        check_strays_are_no_scores(strays, side, request.labels[argument])
        if strays and (argument == "y_true" or options["unknown"] == "raise"):
            remedy = (
                "" if argument == "y_true" else ' To count those as misses, pass unknown="wrong".'
            )
            raise ValueError(
                f"Column {request.labels[argument]!r} has {listed(sorted(strays), 3)}, but the "
                f"classes are {listed(options['classes'], 10)}.{remedy}"
            )
    return Settled(options, labels)
