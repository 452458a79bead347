"""Compares two columns of predictions in one pass over their source."""

from collections import Counter
from typing import Any, Self

import numpy as np
import pyarrow as pa

from .. import _compare, _core
from .._cells import merged_cells, sorted_with_places
from .._types import Missing
from .arrow_columns import as_number, in_one_piece, recoded
from .batch import Batch
from .labels import in_case, settle
from .request import Request


class _Comparing:
    def __init__(
        self, request: Request, pos_label: Any, missing: Missing, settings: _compare.Settings
    ) -> None:
        self.request, self.missing, self.settings = request, missing, settings
        self.pos_label = in_case(pos_label, request.case)
        self.is_text = False

    def blank(self) -> Self:
        return type(self)(self.request, self.pos_label, self.missing, self.settings)

    def _tidied(self, batch: Batch) -> Batch:
        self.is_text |= batch.is_from_text
        return batch.tidied()

    def _typing(self, columns: list[set[Any]]) -> Any:
        if not self.is_text:
            if len({isinstance(label, str) for column in columns for label in column}) > 1:
                raise ValueError("Some files have numbers for labels, and others have text.")
            return lambda label: label
        written = [set(map(str, column)) for column in columns]
        return settle(written, [self.pos_label], self.request.case)


class LabelComparison(_Comparing):
    """Keeps how often each true label met each pair of predictions."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.cells: Counter[tuple[Any, ...]] = Counter()
        self.dropped = 0

    def count(self, batch: Batch) -> None:
        batch = self._tidied(batch)
        truth, a, b = batch.labels.values()
        if not len(truth):
            return
        with batch.explaining(self.request):
            labels, cells, counts, dropped = _core.count_together(truth, a, b, self.missing)
        for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
            self.cells[tuple(labels[place] for place in cell)] += count
        self.dropped += dropped

    def add(self, other: Self) -> None:
        self.cells.update(other.cells)
        self.dropped += other.dropped
        self.is_text |= other.is_text

    def result(self) -> _compare.Comparison:
        if not self.cells:
            raise ValueError("There are no rows to compare the models on.")
        typed = self._typing([set(column) for column in zip(*self.cells, strict=True)])
        labels, places = sorted_with_places([typed(label) for cell in self.cells for label in cell])
        cells, counts = merged_cells(places.reshape(-1, 3), np.array(list(self.cells.values())))
        return _compare.compare_counted(
            labels, cells, counts, self.dropped, typed(self.pos_label), self.settings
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
            _core.count_together(truth, truth, truth, self.missing)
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
        typed = self._typing([labels])
        classes, _ = sorted_with_places(list(map(typed, labels)))
        truth = pa.chunked_array([_coded(part, typed, classes) for part in truths])
        a, b = (np.concatenate([np.asarray(part) for part in model]) for model in models)
        return _compare.compare_scores(
            truth, a, b, typed(self.pos_label), self.missing, self.settings
        )


def _coded(truth: Any, typed: Any, classes: list[Any]) -> Any:
    """In one Arrow type, whichever the file had."""
    data_type = pa.array(classes or [0]).type
    return recoded(truth, lambda label: typed(label) if label == label else None, data_type)
