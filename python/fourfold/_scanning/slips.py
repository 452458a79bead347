"""Refuses columns that can be counted, but are more likely a slip than meant."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from string.templatelib import Template
from typing import Any

import numpy as np

from .._messages import Argument, Message, Option, Phrase, Row
from .._sources.batch import Batch
from .._sources.labels import in_case, value_of
from .._sources.names import loose
from .._sources.request import Request, listed

type Sides = Mapping[str, set[Any]]
"""The labels that occur in each label column, by the argument that it fills."""
type Answers = Iterable[tuple[Any, float]]
"""The labels of a column, each with its rows or their weight. A label may come several times."""

_FRACTION = re.compile(r"[-+]?(\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?|\d([.,]0*)?[eE]-\d+)")
_CLASSES = Phrase("classes=[...]", command="--classes")
_KEEP_OR_FOLD = Phrase('case="keep" or case="fold"', command="--case keep|fold")
_NO_NULL = Option("null", "")
_NULL_MARKS = {"NA", "NULL", "\\N", "null", "NaN", "nan", "<NA>", "#N/A"}
"""What R, databases, Hive, pandas and spreadsheets write for a missing value."""
NULL_WORDS = {"n/a", "none", *map(str.lower, _NULL_MARKS)}


def check_weights(batch: Batch, request: Request) -> None:
    if (column := batch.numbers.get("sample_weight")) is None:
        return
    # Arrow's own conversion imports pandas, which takes longer than most scans.
    is_plain = batch.is_from_text and not column.null_count and column.type in ("int64", "double")
    weights = np.from_dlpack(column) if is_plain else np.asarray(column)
    # What is no number is left for the counting to refuse.
    if weights.dtype.kind == "O":
        weights = np.array([-1 if isinstance(w, Real) and w < 0 else 0 for w in weights])
    if weights.dtype.kind in "if" and (is_negative := weights < 0).any():
        cause = t"{Argument('sample_weight')} is negative at {Row(int(is_negative.argmax()))}."
        with batch.explaining(request):
            raise ValueError(Message.of(cause + t" Weights have to be from zero up."))


def check_labels(sides: Sides, request: Request) -> None:
    """For a scan that was not told its classes."""
    check_no_scores(sides, request)
    texts = {label for side in sides.values() for label in side if isinstance(label, str)}
    everywhere = texts.intersection(*sides.values()) if len(sides) > 1 else set()
    if request.case is None and (twins := _twins(texts, everywhere, str.lower)):
        message = Message.of(
            t"The labels {listed(twins)} differ only in case, and not all of them show in every "
            t"column. Say whether they are different classes with {_KEEP_OR_FOLD}."
        )
        raise ValueError(message)
    # With scores there are two classes, and the positive one has been named.
    if len(sides) > 1:
        _check_some_in_common(sides, request)
        if twins := _twins(texts, everywhere, _appearance):
            raise _unless_classes(
                f"The labels {listed(twins)} look alike, and not all of them show in every column. "
                "Spell them one way, or"
            )


def check_no_twin_of_positive(labels: set[Any], positive: Any) -> None:
    """Against the rest, another spelling of the positive class would count as a negative."""
    if not isinstance(positive, str):
        return
    likeness, meaning = _appearance(positive), value_of(positive)
    alike = (own for own in labels if _appearance(own) == likeness or value_of(own) == meaning)
    if twins := sorted(own for own in alike if own != positive):
        raise ValueError(f"The labels {listed([positive, *twins])} look alike. Spell them one way.")


def check_no_scores(sides: Sides, request: Request) -> None:
    """In a text file, probabilities would pass for so many labels."""
    truth = sides.get("y_true", set())
    for argument, side in sides.items():
        if (scores := _fractions(side - truth)) and not _fractions(truth):
            raise _scores_as_labels(request.labels[argument], scores)


def check_strays_are_no_scores(strays: set[str], answers: Answers, column: str) -> None:
    """An odd answer may be a fraction, but a column that has mostly such answers holds scores."""
    scores = set(_fractions(strays))
    if scores and sum(amount if label in scores else -amount for label, amount in answers) > 0:
        raise _scores_as_labels(column, list(scores))


def _scores_as_labels(column: str, scores: list[str]) -> ValueError:
    return _unless_classes(
        f"Column {column!r} has {listed(sorted(scores), 3)}, which look like scores, not labels. "
        "Score them as such, or apply a threshold first. If they are labels,"
    )


def _unless_classes(text: str) -> ValueError:
    return ValueError(Message.of(t"{text} name all the classes with {_CLASSES}."))


def _fractions(labels: Iterable[Any]) -> list[str]:
    texts = (label for label in labels if isinstance(label, str))
    return [text for text in filter(_FRACTION.fullmatch, texts) if value_of(text) is text]


def _check_some_in_common(sides: Sides, request: Request) -> None:
    truth = sides["y_true"]
    for argument, side in sides.items():
        # Of two classes, a few rows may well all be wrong.
        if side and truth and truth.isdisjoint(side) and len(truth) + len(side) > 2:
            raise _unless_classes(
                f"The columns {request.labels['y_true']!r} and {request.labels[argument]!r} have "
                f"no label in common: {listed(sorted(truth), 3)} against "
                f"{listed(sorted(side), 3)}. If every prediction is wrong,"
            )


def _twins(labels: set[str], everywhere: set[str], likeness: Callable[[str], Any]) -> list[str]:
    """Some labels that are alike, of which at least one is absent from a column."""
    alike = defaultdict(set)
    for label in labels:
        alike[likeness(label)].add(label)
    suspects = (sorted(group) for group in alike.values() if len(group) > 1 and group - everywhere)
    return min(suspects, default=[])


def _appearance(label: str) -> Any:
    text = unicodedata.normalize("NFKC", label).strip().rstrip(".\0")
    value = value_of(text)
    return text if isinstance(value, bool) else value  # True beside true is a matter of case.


def check_no_null_marks(sides: Sides, named: Iterable[Any], request: Request) -> None:
    """For text that was not told its classes. `named` are the labels that options name."""
    if "" in request.null:
        return
    words = {label for side in sides.values() for label in side if value_of(label) is label}
    marks = words & {in_case(mark, request.case) for mark in _NULL_MARKS}
    # Among numbers, a word such as None is no class either.
    if {word.lower() for word in words} <= NULL_WORDS and any(
        own - words for own in sides.values()
    ):
        marks = words
    for argument, side in sides.items():
        if found := sorted((side & marks).difference(named)):
            remedy = (
                t"name all the classes with {_CLASSES}" if len(sides) > 1 else t"pass {_NO_NULL}"
            )
            cause = t"Column {request.labels[argument]!r} has the label {found[0]!r}."
            raise ValueError(
                Message.of(cause + null_hint(found) + t" If it is a class, " + remedy + t".")
            )


def no_headings(options: dict[str, Any], request: Request) -> frozenset[str] | None:
    """For `Request.no_headings`. A header is no class and no number, so those refuse it too."""
    if options.get("classes") is not None or request.numbers:
        return None
    named = (str(own) for own in (options["pos_label"], options.get("ignore")) if own is not None)
    return frozenset(map(loose, ("", *named, *request.null, *NULL_WORDS)))


def null_hint(labels: Iterable[str]) -> Template:
    if marks := [label for label in labels if label.lower() in NULL_WORDS]:
        return t" If {min(marks)!r} stands for a missing value, pass {Option('null', min(marks))}."
    return t""
