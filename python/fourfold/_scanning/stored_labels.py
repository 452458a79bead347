"""Gives the labels of tables and typed files the meanings that they have in a text file."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .. import _core
from .._inputs.adapters import is_instance
from .._messages import Argument, Message, Option, Phrase, Row
from .._sources.batch import Batch
from .._sources.extras import require
from .._sources.labels import in_case
from .._sources.request import Request, listed
from .._types import Data
from .slips import Sides

_MULTILABEL = Phrase("", scan="For tags, pass multilabel=True.", command="Keep one answer a row.")
_CLASSES = Phrase("classes=[...]", command="--classes")


def with_plain_labels(batch: Batch, options: dict[str, Any], request: Request) -> Batch:
    """For a batch that is not from text. `options` are those of the state that will count it."""
    if options.get("multilabel"):
        if request.case == "fold":
            cause = t"{Option('case', 'fold')} is for one label a row. "
            raise ValueError(Message.of(cause + t"Put lists in lower case beforehand."))
        return batch
    with batch.explaining(request):
        labels = {name: _one_a_row(column, name) for name, column in batch.labels.items()}
        numbers = {name: _one_a_row(column, name) for name, column in batch.numbers.items()}
        # Otherwise a label that would change ends in an error, which costs no pass over the rows.
        if (
            request.case == "fold"
            or request.null
            or options.get("classes")
            or options["missing"] != "raise"
        ):
            labels = {name: _tidied(column, options, request) for name, column in labels.items()}
    return replace(batch, labels=labels, numbers=numbers)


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


def _as_arrow(column: Data, purpose: str) -> Any:
    require(purpose, "pyarrow")
    import pyarrow as pa

    is_stream = hasattr(column, "__arrow_c_stream__")
    return pa.chunked_array(column) if is_stream else pa.array(column)


def _is_null(row: Any) -> bool:
    is_nan = isinstance(row, float) and row != row
    return row is None or is_nan or is_instance(row, "pandas.api.typing", "NAType")


def _holds_lists(column: Data) -> bool:
    if is_instance(column, "polars", "Series"):
        return hasattr(column.dtype, "inner")
    if is_instance(column, "pandas", "Series") and column.dtype == object:
        first = next((row for row in column if not _is_null(row)), None)
        return isinstance(first, list | tuple) or getattr(first, "ndim", 0) == 1
    kind = getattr(column, "type", None) or getattr(column.dtype, "pyarrow_dtype", None)
    if kind is None:
        return False
    from .._sources.arrow_columns import is_list

    return is_list(kind)


def _one_a_row(column: Data, argument: str) -> Data:
    """A list of one answer is that answer, and an empty one is missing."""
    if not _holds_lists(column):
        return column
    lists = _as_arrow(column, "A column of lists")
    import pyarrow.compute as pc

    from .._sources.arrow_columns import as_number, in_one_piece

    lists = in_one_piece(lists)
    lengths = pc.list_value_length(lists).fill_null(0).cast("int64")
    if (row := pc.index(pc.greater(lengths, 1), True).as_py()) >= 0:
        cause = t"{Argument(argument)} has a list of {lengths[row].as_py():,} at {Row(row)}, "
        raise ValueError(Message.of(cause + t"but one value is needed. {_MULTILABEL}"))
    places = pc.if_else(pc.equal(lengths, 1), pc.subtract(pc.cumulative_sum(lengths), 1), None)
    values = lists.flatten()
    values = values.cast("large_string") if values.type == "string_view" else values
    return as_number(values.take(places))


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
    column = _as_arrow(column, "Changing labels")
    from .._sources.arrow_columns import recoded

    return recoded(column, tidy)


def _distinct_texts(column: Data) -> list[Any]:
    if is_instance(getattr(column, "type", None), "pyarrow", "DictionaryType"):
        chunks = getattr(column, "chunks", [column])
        labels = [label for chunk in chunks for label in chunk.dictionary.to_pylist()]
    else:
        try:
            labels = _core.count_together(column, column, column, "drop", None, None, "raise")[0]
        except ValueError, TypeError:  # The counting will refuse it, by its column's name.
            return []
    return list({label for label in labels if isinstance(label, str | bytes)})
