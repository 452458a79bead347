"""What differs between the kinds of state in a scan: how they count labels that are still text."""

from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np

from .._sources.batch import Batch
from .._sources.labels import value_of
from .._sources.request import Request
from .label_types import TypedLabels, meaning_of, one_spelling, typed_labels, with_one_spelling
from .slips import Answers, Sides, check_labels, check_no_scores, check_no_twin_of_positive
from .states import StateAccumulator

_MANY_LABELS = 1000
_IGNORED = 2
"""Beside 1 for a positive row, and 0 for a negative one."""


def answers_in(pairs: Any, side: int) -> Answers:
    """Of some native counts of labels, where side 0 is the truth and 1 the predictions."""
    labels, (cells, amounts) = pairs.found_labels(), pairs.cells()
    for place, amount in zip(cells[:, side].tolist(), amounts.tolist(), strict=True):
        yield labels[place] if place in range(len(labels)) else None, amount


class ConfusionAccumulator(StateAccumulator):
    ARGUMENTS: ClassVar[tuple[str, ...]] = ("y_true", "y_pred")

    def _text_options(self) -> dict[str, Any]:
        return {"ignore": one_spelling(self.options["ignore"]), "missing": self.options["missing"]}

    def _pairs(self, state: Any) -> Any:
        """The native counts of true against predicted labels."""
        return state._counts

    @property
    def _side_names(self) -> list[str]:
        return list(self.request.labels)[:2]

    def _sides(self, state: Any) -> Sides:
        return dict(zip(self._side_names, map(set, self._pairs(state).sides()), strict=True))

    def _answers(self, argument: str) -> Answers:
        return answers_in(self._pairs(self.written), self._side_names.index(argument))

    def _typed_labels(self) -> TypedLabels:
        return typed_labels(self._sides(self.written), self.options, self.request, self._answers)

    def _count_text(self, batch: Batch) -> None:
        self._update(self.written, batch, with_one_spelling(batch.labels, self.options["ignore"]))
        entries = (len(getattr(own, "dictionary", ())) for own in batch.labels.values())
        if self.options["classes"] is None and max(entries) > _MANY_LABELS:
            check_no_scores(self._sides(self.written), self.request)  # Before they fill the memory.


class CurveAccumulator(StateAccumulator):
    """Text is counted as positive or not, since `1`, `1.0` and `0` would be three classes."""

    ARGUMENTS = ("y_true", "y_score")

    def __init__(self, blank: Any, request: Request) -> None:
        super().__init__(blank, request)
        self.spellings = set[str]()

    def _text_options(self) -> dict[str, Any]:
        ignore = None if self.options["ignore"] is None else _IGNORED
        return self.options | {"pos_label": None, "ignore": ignore}

    def _sides(self, state: Any) -> Sides:
        return {"y_true": {*state._counts.found_labels(), self.options["pos_label"]} - {None}}

    def _sign(self, spelling: str) -> int:
        value, named = value_of(spelling), self.options["pos_label"]
        if value == meaning_of(self.options["ignore"]):
            return _IGNORED
        return int(value == (1 if named is None else meaning_of(named)))

    def _count_text(self, batch: Batch) -> None:
        from .._sources.arrow_columns import from_numbers

        truth = batch.labels["y_true"]
        spellings = truth.dictionary.to_pylist()
        signs = list(map(self._sign, spellings))
        column = from_numbers(np.array(signs, np.int8)).take(truth.indices)
        self._update(self.written, batch, {"y_true": column})
        self.spellings.update(compress(spellings, (sign != _IGNORED for sign in signs)))

    def add(self, other: Self) -> None:
        super().add(other)
        self.spellings |= other.spellings
        if self.options["pos_label"] is None and set(map(value_of, other.spellings)) - {-1, 0, 1}:
            self._typed_labels()  # Raises now what would otherwise wait for the last row.

    def _typed_labels(self) -> TypedLabels:
        options, typed = typed_labels({"y_true": self.spellings}, self.options, self.request)
        classes = sorted(set(typed.values()))
        check_labels({"y_true": set(classes)}, self.request)  # Or a twin is called a third class.
        # A row of each class makes the curve refuse a third one, unless the positive one is named.
        columns = dict.fromkeys(self.request.numbers, [0.0] * len(classes)) | {"y_true": classes}
        self._fill(self.kind(**options | {"ignore": None}), columns)
        return options, typed

    def _new_names(self, labels: dict[Any, Any]) -> list[Any]:
        return sorted(set(labels.values()))

    def result(self) -> Any:
        total = super().result()
        total._check_positive()
        check_no_twin_of_positive(set(total._counts.found_labels()), total.pos_label)
        return total
