"""What differs between the kinds of state in a scan: how they count labels that are still text."""

from typing import Any, Self

from .._sources.batch import Batch
from .._sources.labels import value_of
from .._sources.request import Request
from .label_types import TypedLabels, meaning_of, one_spelling, typed_labels, with_one_spelling
from .slips import Answers, Sides, check_labels, check_no_scores, check_no_twin_of_positive
from .states import StateAccumulator

_MANY_LABELS = 1000


class ConfusionAccumulator(StateAccumulator):
    ARGUMENTS = ("y_true", "y_pred")

    def _text_options(self) -> dict[str, Any]:
        return {"ignore": one_spelling(self.options["ignore"]), "missing": self.options["missing"]}

    def _sides(self, state: Any) -> Sides:
        return dict(zip(self.ARGUMENTS, map(set, state._counts.sides()), strict=True))

    def _answers(self, argument: str) -> Answers:
        labels, (cells, amounts) = self.written._counts.found_labels(), self.written._counts.cells()
        places = cells[:, self.ARGUMENTS.index(argument)].tolist()
        for place, amount in zip(places, amounts.tolist(), strict=True):
            yield labels[place] if place in range(len(labels)) else None, amount

    def _typed_labels(self) -> TypedLabels:
        return typed_labels(self._sides(self.written), self.options, self.request, self._answers)

    def _count_text(self, batch: Batch) -> None:
        if self.options["multilabel"]:
            raise ValueError(f"{batch.source} is a text file, which holds one label a row.")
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
        return self.options | {"pos_label": None}

    def _sides(self, state: Any) -> Sides:
        return {"y_true": {*state._counts.found_labels(), self.options["pos_label"]} - {None}}

    def _is_positive(self, spelling: str) -> bool:
        named = self.options["pos_label"]
        return bool(value_of(spelling) == (1 if named is None else meaning_of(named)))

    def _count_text(self, batch: Batch) -> None:
        import pyarrow as pa

        truth = batch.labels["y_true"]
        spellings = truth.dictionary.to_pylist()
        signs = pa.array(map(self._is_positive, spellings), pa.bool_())
        self._update(self.written, batch, {"y_true": signs.take(truth.indices)})
        self.spellings.update(spellings)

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
        self.kind(**options).update(classes, [0.0] * len(classes))
        return options, typed

    def _new_names(self, labels: dict[Any, Any]) -> list[Any]:
        return sorted(set(labels.values()))

    def result(self) -> Any:
        total = super().result()
        total._check_positive()
        check_no_twin_of_positive(set(total._counts.found_labels()), total.pos_label)
        return total


def accumulator_for(blank: Any, request: Request) -> StateAccumulator:
    kinds = {"Confusion": ConfusionAccumulator, "Curve": CurveAccumulator}
    return kinds[blank.KIND](blank, request)
