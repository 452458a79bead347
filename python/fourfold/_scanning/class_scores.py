"""Counts true labels against a score for each class, in a scan.

A batch needs the class of each column, so labels from text cannot wait for their type. They are
read as numbers or as text, whichever fits the columns. Where both do, as "10" fits `p_01` to
`p_10`, the batch is counted both ways, and the way that fits all the batches is kept.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from .._inputs.score_columns import check_spare_columns, classes_of_columns
from .._inputs.tags import true_tags
from .._messages import Message, Option
from .._sources.batch import Batch
from .._sources.labels import in_case, tidy_label, value_of
from .._sources.list_columns import as_lists
from .._sources.request import Request, listed
from .._types import Data, Floats
from .frames import as_frame
from .label_types import changed_labels, meaning_of, typed_labels, typing_of
from .slips import Sides, null_hint
from .states import StateAccumulator

type LabelType = type[int] | type[str]

_SAMPLED_ROWS = 32
_NO_CLASS = -(2**63)
"""Stands for a word that is to be ignored among numbers."""
_TWO_SPELLINGS = (
    "Some rows spell their true labels as numbers, and others as text. Spell them one way."
)


def _as_text(label: Any) -> Any:
    return label if label is None else tidy_label(str(label), None)


def _are_numbers(labels: set[str]) -> bool:
    typed = typing_of(labels, ())
    return not any(isinstance(typed(label), str) for label in labels)


class ScoresAccumulator(StateAccumulator):
    def __init__(self, blank: Any, request: Request) -> None:
        super().__init__(blank, request)
        self.names = _column_names(request)
        self.readings: dict[LabelType, Any] = {int: None, str: None}
        """The counts of the text, for each type that its labels can still have."""
        self.untagged: list[dict[str, Data]] = []
        """Batches without a tag, which do not show how the names of columns spell their labels."""
        self.sample: Any = None
        """The first rows of the scores in text, which have no types to show an id among them."""

    def _text_options(self) -> dict[str, Any]:
        return {}

    def _sides(self, state: Any) -> Sides:
        return {}  # A label that is a slip has no column.

    def _arguments(self, columns: dict[str, Data]) -> dict[str, Data]:
        if "scores" in columns:
            return {"y_true": columns["y_true"], "scores": as_lists(columns["scores"], "scores")}
        scores = [columns[part] for part in self.request.columns_of("scores")]
        return {"y_true": columns["y_true"], "scores": as_frame(scores, self.names)}

    def _update(self, state: Any, batch: Batch, labels: dict[str, Any]) -> None:
        if self.options["multilabel"] and self.names and self.options["classes"] is None:
            with batch.explaining(self.request):
                tags = true_tags(labels["y_true"])
            if tags is not None and all(tag is None for tag in tags[1]):
                state = state._blank()  # Only to refuse a bad value while its row is known.
                beside = batch.beside(self.request)
                self.untagged.append(self._arguments(labels | batch.numbers) | beside)
        super()._update(state, batch, labels)

    def _typing(self, kind: LabelType) -> Callable[[Any], Any]:
        if self.options["classes"] is not None:
            return typing_of((), self.options["classes"])
        return value_of if kind is int else _as_text

    def _blank_of(self, kind: LabelType) -> Any:
        options = changed_labels(self.options, self._typing(kind))
        is_word = kind is int and isinstance(options["ignore"], str)
        return self.kind(**options | ({"ignore": _NO_CLASS} if is_word else {}))

    def _readings_of(self, spellings: set[str]) -> dict[LabelType, dict[str, Any]]:
        """What each spelling stands for, in each type that the labels of a batch may have."""
        if self.options["classes"] is not None:
            options, labels = typed_labels({"y_true": spellings}, self.options, self.request)
            return {str if isinstance(options["classes"][0], str) else int: labels}
        readings: dict[LabelType, dict[str, Any]] = {}
        if _are_numbers(spellings):
            readings[int] = dict(
                zip(spellings, map(typing_of(spellings, ()), spellings), strict=True)
            )
        if not readings or not spellings or self._may_be_text(spellings):
            readings[str] = {spelling: spelling for spelling in spellings}
        return readings

    def _may_be_text(self, numbers: set[str]) -> bool:
        """Whether they are some of the columns' classes, of which others are no numbers."""
        labels = sorted(numbers)
        classes = self.names and classes_of_columns("scores", self.names, "y_true", labels, "batch")
        return bool(classes and numbers <= set(classes) and not _are_numbers(set(classes)))

    def _count_text(self, batch: Batch) -> None:
        import pyarrow as pa

        from .._sources.arrow_columns import recoded

        truth, ignore = batch.labels["y_true"], meaning_of(self.options["ignore"])
        found = set(truth.unique().drop_null().to_pylist())
        ignored = {own for own in found if ignore is not None and value_of(own) == ignore}
        with batch.explaining(self.request):
            readings = self._readings_of(found - ignored)
        counted, errors = {}, []
        for kind, labels in readings.items():
            state = self.readings.get(kind) or self._blank_of(kind)
            labels = labels | dict.fromkeys(ignored, state._options["ignore"])
            are_flags = set(map(type, labels.values())) == {bool}
            if kind is int and not are_flags:
                labels = {spelling: int(label) for spelling, label in labels.items()}
            data_type = pa.string() if kind is str else pa.bool_() if are_flags else pa.int64()
            try:
                self._update(state, batch, {"y_true": recoded(truth, labels.get, data_type)})
                counted[kind] = state
            except ValueError as error:
                errors.append(error)
        if not counted:
            raise ValueError(Message.of(t"{errors[0]}" + null_hint(found - ignored)))
        self.readings = {kind: state for kind, state in counted.items() if kind in self.readings}
        if not self.readings:
            raise ValueError(f"{batch.source}: {_TWO_SPELLINGS}")
        if self.sample is None and self.names and self.options["logits"] and len(truth):
            scores = (batch.numbers[part] for part in self.request.columns_of("scores"))
            self.sample = np.array([own[:_SAMPLED_ROWS] for own in scores], np.float64)

    def add(self, other: Self) -> None:
        super().add(other)
        self.untagged += other.untagged
        self.sample = other.sample if self.sample is None else self.sample
        self.readings = {kind: own for kind, own in self.readings.items() if kind in other.readings}
        if not self.readings:
            raise ValueError(_TWO_SPELLINGS)
        for kind, own in self.readings.items():
            if (theirs := other.readings[kind]) is not None:
                self.readings[kind] = total = own or self._blank_of(kind)
                total._add(theirs)

    def _typed_text(self) -> Any:
        kind = int if int in self.readings else str
        total = self.kind(**changed_labels(self.options, self._typing(kind)))
        total._add(self.readings[kind])
        if self.names and self.sample is not None and total.rows and not self.options["classes"]:
            _check_no_ids(self.sample, self.names, total)
        return total

    def result(self) -> Any:
        total = super().result()
        for arguments in self.untagged:
            total._add(self.kind(**arguments, **self.options | {"classes": total.labels or None}))
        is_by_glob = self.request.glob and self.names and self.options["classes"] is None
        if is_by_glob and self.options["logits"] and total.rows:
            _check_all_are_classes(total)
        return total


def _check_all_are_classes(total: Any) -> None:
    """A glob can take in a column such as `logit_max`, and logits have no sum to give it away."""
    classes = total.per_class("recall", zero_division=0)
    supports = zip(classes["label"], classes["support"], strict=True)
    if spare := [label for label, support in supports if isinstance(label, str) and not support]:
        cause = (
            t"{Option('scores')} matches a column for {listed(spare, 5)}, which no row has as its "
        )
        remedy = t"true label. List the columns, or name all the classes with {Option('classes')}."
        raise ValueError(Message.of(cause + remedy))


def _check_no_ids(sample: Floats, names: list[str], total: Any) -> None:
    """Logits have no sum that would show a column that a glob took in by mistake."""
    are_whole = ((sample >= 0) & (sample == np.floor(sample)) & (sample < 2**63)).all(axis=1)
    columns = zip(sample, are_whole, strict=True)
    frame = as_frame([own.astype(np.int64) if whole else own for own, whole in columns], names)
    classes = classes_of_columns("scores", names, "y_true", total.labels, "batch")
    check_spare_columns("scores", frame, names, classes or [], total.confusion._counts.sides()[0])


def _column_names(request: Request) -> list[str] | None:
    """None if they say nothing of the classes: there is one of lists, or they are numbered."""
    names = [in_case(name, request.case) for name in request.columns_of("scores").values()]
    if "scores" in request.numbers or (not request.header and all(map(str.isdecimal, names))):
        return None
    if len(set(names)) < len(names):
        cause = t"{Option('scores')} has a name twice among {listed(names, 10)}."
        raise ValueError(Message.of(cause))
    return names
