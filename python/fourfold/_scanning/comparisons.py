"""Compares two columns of predictions in one pass over their source."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa

from .. import _core
from .._inference.cells import merged_cells
from .._inference.comparisons import Comparison, Settings, compare_counted, compare_scores
from .._inference.gates import check_are_classes
from .._inference.intervals import NO_ANSWER
from .._messages import Argument, Message
from .._sources.arrow_columns import as_number, in_one_piece, recoded
from .._sources.batch import Batch
from .._sources.request import Request
from .label_types import TypedLabels, one_spelling, spelled_like, typed_labels, with_one_spelling
from .slips import Answers, Sides, check_labels, check_no_twin_of_positive
from .stored_labels import check_tidy, with_plain_labels

_NO_ROWS = "There are no rows to compare the models on."


@dataclass
class _Comparing(ABC):
    request: Request
    options: dict[str, Any]
    settings: Settings
    has_text: bool = False

    @abstractmethod
    def _count(self, batch: Batch) -> None: ...

    def blank(self) -> Self:
        return type(self)(self.request, self.options, self.settings)

    def count(self, batch: Batch) -> None:
        self.has_text |= batch.is_from_text
        if not batch.is_from_text:
            batch = with_plain_labels(batch, self.options, self.request)
        if len(batch.labels["y_true"]):
            with batch.explaining(self.request):
                self._count(batch)

    def _answers(self, argument: str) -> Answers:
        return ()

    def _typed_labels(self, sides: Sides) -> TypedLabels:
        found = set[Any]().union(*sides.values())
        if self.has_text:
            written = {argument: set(map(str, side)) for argument, side in sides.items()}
            options, names = typed_labels(written, self.options, self.request, self._answers)
            typed = {label: names[str(label)] for label in found}
        elif len({isinstance(label, str) for label in found}) > 1:
            raise ValueError("Some files have numbers for labels, and others have text.")
        else:
            options, typed = self.options, {label: label for label in found}
        if options.get("classes") is None:
            sides = {argument: set(map(typed.get, side)) for argument, side in sides.items()}
            check_tidy(sides, options, self.request)
            check_labels(sides, self.request)
        return options, typed


@dataclass
class LabelComparison(_Comparing):
    """Keeps how often each true label met each pair of predictions, with None for no answer."""

    cells: Counter[tuple[Any, ...]] = field(default_factory=Counter)
    dropped: int = 0

    def _count(self, batch: Batch) -> None:
        columns = batch.labels
        classes, ignore, unknown = (self.options[name] for name in ("classes", "ignore", "unknown"))
        if batch.is_from_text:  # The classes apply once the labels have their type.
            columns = with_one_spelling(columns, ignore)
            classes, ignore, unknown = None, one_spelling(ignore), "raise"
        truth, a, b = columns.values()
        labels, cells, counts, dropped = _core.count_together(
            truth, a, b, self.options["missing"], classes, ignore, unknown
        )
        for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
            self.cells[tuple(None if at == NO_ANSWER else labels[at] for at in cell)] += count
        self.dropped += dropped

    def _answers(self, argument: str) -> Answers:
        place = list(self.request.labels).index(argument)
        return ((str(cell[place]), rows) for cell, rows in self.cells.items())

    def add(self, other: Self) -> None:
        self.has_text |= other.has_text
        self.cells.update(other.cells)
        self.dropped += other.dropped

    def result(self) -> Comparison:
        if not self.cells:
            raise ValueError(_NO_ROWS)
        columns = zip(self.request.labels, zip(*self.cells, strict=True), strict=True)
        options, typed = self._typed_labels({name: set(side) - {None} for name, side in columns})
        labels = sorted(set(typed.values()) - {None})
        places = {label: place for place, label in enumerate(labels)}
        cells = [[places.get(typed.get(label), NO_ANSWER) for label in cell] for cell in self.cells]
        joined = merged_cells(np.array(cells), np.array(list(self.cells.values())))
        listed = spelled_like(self.settings.labels, labels, self.request.case)
        check_are_classes(listed, options["classes"] or labels)
        settings = self.settings._replace(labels=listed)
        return compare_counted(labels, *joined, self.dropped, options["pos_label"], settings)


@dataclass
class ScoreComparison(_Comparing):
    """Keeps the three columns, because a paired test of scores needs each row's two ranks."""

    parts: list[list[Any]] = field(default_factory=list)

    def _count(self, batch: Batch) -> None:
        for name, column in (batch.labels | batch.numbers).items():
            if pa.types.is_nested(column.type):
                cause = t"{Argument(name)} has the Arrow type {column.type}, not plain values."
                raise ValueError(Message.of(cause))
        # These refuse a bad value while its file and row are still known.
        truth, missing = as_number(batch.labels["y_true"]), self.options["missing"]
        _core.count_together(truth, truth, truth, missing, None, None, "raise")
        for name, scores in batch.numbers.items():
            _core.scored_rows(np.ones(len(truth), bool), scores, None, name, (1,), missing)
        self.parts.append([truth, *batch.numbers.values()])

    def add(self, other: Self) -> None:
        self.has_text |= other.has_text
        self.parts += other.parts

    def result(self) -> Comparison:
        if not self.parts:
            raise ValueError(_NO_ROWS)
        truths, *models = zip(*self.parts, strict=True)
        distinct = [in_one_piece(part).unique().drop_null() for part in truths]
        labels = {label for part in distinct for label in part.to_pylist() if label == label}
        options, typed = self._typed_labels({"y_true": labels})
        check_no_twin_of_positive(set(typed.values()), options["pos_label"])
        # In one Arrow type, whichever the files had.
        data_type = pa.array(sorted(set(typed.values())) or [0]).type
        truth = pa.chunked_array([recoded(part, typed.get, data_type) for part in truths])
        a, b = (np.concatenate([np.asarray(part) for part in model]) for model in models)
        return compare_scores(truth, a, b, options["pos_label"], options["missing"], self.settings)
