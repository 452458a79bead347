"""Compares two columns of predictions in one pass over their source."""

from collections import Counter
from typing import Any, Self

import numpy as np
import pyarrow as pa

from .. import _compare, _core
from .._inference.cells import merged_cells
from .._inference.intervals import NO_ANSWER
from .arrow_columns import as_number, in_one_piece, recoded
from .batch import Batch
from .labels import changed_labels, in_case, one_spelling, spelled_like
from .request import Request
from .respelling import with_one_spelling
from .settling import settle
from .slips import Sides, check_labels


class _Comparing:
    def __init__(
        self, request: Request, options: dict[str, Any], settings: _compare.Settings
    ) -> None:
        """`options` are those of a `Confusion`, or for scores those of a `Curve`."""
        self.request, self.settings, self.missing = request, settings, options["missing"]
        self.options = changed_labels(options, lambda label: in_case(label, request.case))
        self.is_text = False

    def blank(self) -> Self:
        return type(self)(self.request, self.options, self.settings)

    def _tidied(self, batch: Batch) -> Batch:
        self.is_text |= batch.is_from_text
        return batch.tidied()

    def _settled(self, sides: Sides) -> tuple[dict[str, Any], dict[Any, Any]]:
        """The options, and what each label stands for."""
        found = set[Any]().union(*sides.values())
        if self.is_text:
            written = {argument: set(map(str, side)) for argument, side in sides.items()}
            options, names = settle(written, self.options, self.request)
            typed = {label: names[str(label)] for label in found}
        elif len({isinstance(label, str) for label in found}) > 1:
            raise ValueError("Some files have numbers for labels, and others have text.")
        else:
            options, typed = self.options, {label: label for label in found}
        if options.get("classes") is None:
            sides = {argument: set(map(typed.get, side)) for argument, side in sides.items()}
            check_labels(sides, self.request)
        return options, typed


class LabelComparison(_Comparing):
    """Keeps how often each true label met each pair of predictions, with None for no answer."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.cells: Counter[tuple[Any, ...]] = Counter()
        self.dropped = 0

    def count(self, batch: Batch) -> None:
        is_from_text, batch = batch.is_from_text, self._tidied(batch)
        columns = batch.labels
        classes, ignore, unknown = (self.options[name] for name in ("classes", "ignore", "unknown"))
        if not len(columns["y_true"]):
            return
        if is_from_text:  # The classes apply once the labels have their type.
            columns = with_one_spelling(columns, ignore)
            classes, ignore, unknown = None, one_spelling(ignore), "raise"
        truth, a, b = columns.values()
        with batch.explaining(self.request):
            labels, cells, counts, dropped = _core.count_together(
                truth, a, b, self.missing, classes, ignore, unknown
            )
        for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
            self.cells[tuple(None if at == NO_ANSWER else labels[at] for at in cell)] += count
        self.dropped += dropped

    def add(self, other: Self) -> None:
        self.cells.update(other.cells)
        self.dropped += other.dropped
        self.is_text |= other.is_text

    def result(self) -> _compare.Comparison:
        if not self.cells:
            raise ValueError("There are no rows to compare the models on.")
        columns = zip(self.request.labels, zip(*self.cells, strict=True), strict=True)
        options, typed = self._settled({argument: set(side) - {None} for argument, side in columns})
        labels = sorted(set(typed.values()) - {None})
        places = {label: place for place, label in enumerate(labels)}
        cells = [[places.get(typed.get(label), NO_ANSWER) for label in cell] for cell in self.cells]
        joined = merged_cells(np.array(cells), np.array(list(self.cells.values())))
        listed = spelled_like(self.settings.labels, labels, self.request.case)
        settings = self.settings._replace(labels=listed)
        return _compare.compare_counted(
            labels, *joined, self.dropped, options["pos_label"], settings
        )


class ScoreComparison(_Comparing):
    """Keeps the three columns, because a paired test of scores needs each row's two ranks."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.parts: list[list[Any]] = []

    def count(self, batch: Batch) -> None:
        batch = self._tidied(batch)
        truth = as_number(batch.labels["y_true"])
        if not len(truth):
            return
        with batch.explaining(self.request):
            for name, column in (batch.labels | batch.numbers).items():
                if pa.types.is_nested(column.type):
                    raise ValueError(f"{name} has the Arrow type {column.type}, not plain values.")
            _core.count_together(truth, truth, truth, self.missing, None, None, "raise")
            for name, scores in batch.numbers.items():
                _core.scored_rows(np.ones(len(truth), bool), scores, None, name, (1,), self.missing)
        self.parts.append([truth, *batch.numbers.values()])

    def add(self, other: Self) -> None:
        self.parts += other.parts
        self.is_text |= other.is_text

    def result(self) -> _compare.Comparison:
        if not self.parts:
            raise ValueError("There are no rows to compare the models on.")
        truths, *models = zip(*self.parts, strict=True)
        distinct = [in_one_piece(part).unique().drop_null() for part in truths]
        labels = {label for part in distinct for label in part.to_pylist() if label == label}
        options, typed = self._settled({"y_true": labels})
        classes = sorted(set(typed.values()))
        truth = pa.chunked_array([_coded(part, typed, classes) for part in truths])
        a, b = (np.concatenate([np.asarray(part) for part in model]) for model in models)
        return _compare.compare_scores(
            truth, a, b, options["pos_label"], self.missing, self.settings
        )


def _coded(truth: Any, typed: dict[Any, Any], classes: list[Any]) -> Any:
    """In one Arrow type, whichever the file had."""
    data_type = pa.array(classes or [0]).type
    return recoded(truth, typed.get, data_type)
