"""Gives the labels of tables and typed files the meanings that they have in a text file."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .. import _core
from .._inputs.adapters import is_instance
from .._messages import Message, Option, Phrase
from .._sources.batch import Batch
from .._sources.labels import in_case
from .._sources.list_columns import as_arrow, with_one_value_a_row
from .._sources.request import Request, listed
from .._types import Data
from .slips import Sides

_CLASSES = Phrase("classes=[...]", command="--classes")


def with_plain_labels(batch: Batch, options: dict[str, Any], request: Request) -> Batch:
    """For a batch that is not from text. `options` are those of the state that will count it."""
    if options.get("multilabel"):
        if request.case == "fold":
            cause = t"{Option('case', 'fold')} is for one label a row. "
            raise ValueError(Message.of(cause + t"Put lists in lower case beforehand."))
        return batch
    batch = with_one_value_a_row(batch, request)
    # Otherwise a label that would change ends in an error, which costs no pass over the rows.
    if (
        request.case == "fold"
        or request.null
        or options.get("classes")
        or options["missing"] != "raise"
    ):
        with batch.explaining(request):
            labels = {name: _tidied(own, options, request) for name, own in batch.labels.items()}
        return replace(batch, labels=labels)
    return batch


def check_tidy(sides: Sides, options: dict[str, Any], request: Request) -> None:
    """For labels that were counted as they are stored, with no classes to say they are meant."""
    for argument, labels in sides.items():
        _check_tidy(labels, request.labels[argument], options)


def _check_tidy(labels: Iterable[Any], column: str, options: dict[str, Any]) -> None:
    texts = {own for own in labels if isinstance(own, str) and own != options["pos_label"]}
    has_classes = "classes" in options
    if blank := [text for text in texts if not text.strip()]:
        cause = t"Column {column!r} has the blank label {min(blank)!r}, which is a missing one in "
        remedy = t"a text file. Fill those rows, or pass {Option('missing', 'drop')}"
        remedy += t", or name all the classes with {_CLASSES}." if has_classes else t"."
        raise ValueError(Message.of(cause + remedy))
    # To a curve it is only positive or not.
    if has_classes and (padded := sorted(text for text in texts if text != text.strip())):
        cause = t"Column {column!r} has {listed(padded, 3)}, with spaces that a text file would "
        remedy = t"lose. Name all the classes with {_CLASSES}, and the labels are trimmed to them."
        raise ValueError(Message.of(cause + remedy))


def _tidied(column: Data, options: dict[str, Any], request: Request) -> Data:
    classes = options.get("classes") or ()
    named = {*classes, options.get("ignore"), options["pos_label"]}

    def tidy(stored: str | bytes) -> str | None:
        text = stored.decode() if isinstance(stored, bytes) else stored
        label: str = in_case(text, request.case)
        if text.strip() in request.null:
            return None
        if label in named:
            return label
        if not label.strip():
            return None
        return label.strip() if label.strip() in named else label

    distinct = _distinct_texts(column)
    if all(tidy(label) == label for label in distinct):
        return column
    column = as_arrow(column, "Changing labels")
    from .._sources.arrow_columns import recoded

    return recoded(column, tidy)


def _distinct_texts(column: Data) -> list[Any]:
    if is_instance(getattr(column, "type", None), "pyarrow", "DictionaryType"):
        chunks = getattr(column, "chunks", [column])
        labels = [label for chunk in chunks for label in chunk.dictionary.to_pylist()]
    else:
        try:
            labels = _core.found_labels(column)
        except ValueError, TypeError:  # The counting will refuse it, by its column's name.
            return []
    return list({label for label in labels if isinstance(label, str | bytes)})
