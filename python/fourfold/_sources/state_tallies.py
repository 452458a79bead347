"""Counts batches into a `Confusion` or a `Curve`.

Rows from text files are counted apart, under their labels as written. Those are typed only at the
end, so the result does not depend on which labels share a batch or a file.
"""

from typing import Any, Self

from .._confusion import Confusion
from .._curve import Curve
from .._state import State
from .batch import Batch
from .labels import changed_labels, in_case, meaning_of, one_spelling, tidy_label, value_of
from .request import Request
from .settling import settle
from .slips import Sides, check_labels, check_no_scores, check_weights
from .tallies import Tally

_MANY_LABELS = 1000


class _StateTally[AnyState: State]:
    def __init__(self, blank: AnyState, request: Request) -> None:
        self.request = request
        self.options = changed_labels(blank._options, lambda label: in_case(label, request.case))
        self.typed: AnyState = type(blank)(**self.options)
        self.written = self._blank_for_text()

    def _blank_for_text(self) -> AnyState:
        raise NotImplementedError

    def _count_text(self, batch: Batch) -> None:
        raise NotImplementedError

    def _update(self, state: AnyState, batch: Batch, labels: dict[str, Any]) -> None:
        raise NotImplementedError

    def _settled(self) -> AnyState:
        raise NotImplementedError

    def _check_labels(self, total: AnyState) -> None:
        raise NotImplementedError

    def blank(self) -> Self:
        return type(self)(self.typed, self.request)

    def count(self, batch: Batch) -> None:
        check_weights(batch, self.request)
        if batch.is_from_text:
            self._count_text(batch)
        else:
            self._update(self.typed, batch, batch.labels)

    def add(self, other: Self) -> None:
        self.typed._add(other.typed)
        self.written._add(other.written)

    def result(self) -> AnyState:
        total = self.typed
        if self.written._counts.key_names() is not None:
            total = self._settled()
            total._styles = self.written._styles
            try:
                total._add(self.typed)
            except ValueError as error:
                raise ValueError(
                    f"The text files do not fit the Parquet or Arrow files. {error}"
                ) from None
        self._check_labels(total)
        return total


class ConfusionTally(_StateTally[Confusion]):
    def _blank_for_text(self) -> Confusion:
        return Confusion(
            ignore=one_spelling(self.options["ignore"]), missing=self.options["missing"]
        )

    def _update(self, state: Confusion, batch: Batch, labels: dict[str, Any]) -> None:
        with batch.explaining(self.request):
            _count_labels(state, batch, labels)

    def _count_text(self, batch: Batch) -> None:
        from .respelling import with_one_spelling

        if self.options["multilabel"]:
            raise ValueError(f"{batch.source} is a text file, which holds one label a row.")
        if self.options["ignore"] is None and self._count_if_tidy(batch):
            return
        batch = batch.tidied()
        self._update(self.written, batch, with_one_spelling(batch.labels, self.options["ignore"]))

    def _count_if_tidy(self, batch: Batch) -> bool:
        """Most labels need no tidying, and counting them is the quickest way to learn that."""
        part = self._blank_for_text()
        try:
            _count_labels(part, batch, batch.labels)
        except ValueError:
            return False
        labels: list[Any] = part.labels
        if len(labels) > _MANY_LABELS and self.options["classes"] is None:
            check_no_scores(_sides(part), self.request)  # Before they fill the memory.
        is_tidy = all(tidy_label(label, self.request.case) == label for label in labels)
        # A dropped row's labels go unseen, and it may be a blank row or a header.
        if not is_tidy or part.dropped or self.request.is_header_among(labels):
            return False
        self.written._add(part)
        return True

    def _settled(self) -> Confusion:
        options, labels = settle(_sides(self.written), self.options, self.request)
        total, written = Confusion(**options), self.written._counts
        total._counts.add_renamed(written, labels=[labels[own] for own in written.found_labels()])
        return total

    def _check_labels(self, total: Confusion) -> None:
        if self.options["classes"] is None and not total.multilabel:
            check_labels(_sides(total), self.request)


def _sides(state: Confusion) -> Sides:
    truth, predicted = state._counts.sides()
    return {"y_true": set(truth), "y_pred": set(predicted)}


def _count_labels(state: Confusion, batch: Batch, labels: dict[str, Any]) -> None:
    weights = batch.numbers.get("sample_weight")
    state.update(labels["y_true"], labels["y_pred"], sample_weight=weights, by=batch.keys or None)


class CurveTally(_StateTally[Curve]):
    """Text is counted as positive or not, since `1`, `1.0` and `0` would be three classes."""

    def __init__(self, blank: Curve, request: Request) -> None:
        super().__init__(blank, request)
        self.spellings: set[str] = set()

    def _blank_for_text(self) -> Curve:
        return Curve(score_digits=self.typed.score_digits, missing=self.options["missing"])

    def _update(self, state: Curve, batch: Batch, labels: dict[str, Any]) -> None:
        scores, weights = batch.numbers["y_score"], batch.numbers.get("sample_weight")
        with batch.explaining(self.request):
            state.update(labels["y_true"], scores, sample_weight=weights, by=batch.keys or None)

    def _count_text(self, batch: Batch) -> None:
        import pyarrow as pa

        batch = batch.tidied()
        truth = batch.labels["y_true"]
        spellings = truth.dictionary.to_pylist()
        positive = 1 if self.options["pos_label"] is None else meaning_of(self.options["pos_label"])
        signs = pa.array([value_of(label) == positive for label in spellings], pa.bool_())
        self._update(self.written, batch, {"y_true": signs.take(truth.indices)})
        self.spellings.update(spellings)

    def add(self, other: Self) -> None:
        super().add(other)
        self.spellings |= other.spellings
        meanings = set(map(value_of, self.spellings))
        if len(meanings) > 2 or (self.options["pos_label"] is None and meanings - {-1, 0, 1}):
            self._settled()  # Raises now what would otherwise wait for the last row.

    def _settled(self) -> Curve:
        options, names = settle({"y_true": self.spellings}, self.options, self.request)
        labels = set(names.values())
        check_labels({"y_true": labels}, self.request)  # Or a twin is called a third class.
        # Not `_saved.restore`, which would call a third class damage.
        total = Curve(**options)
        total._counts.restore(self.written._save() | {"labels": sorted(labels)})
        return total

    def _check_labels(self, total: Curve) -> None:
        check_labels({"y_true": set(total.labels)}, self.request)


def tally_for(blank: Any, request: Request) -> Tally:
    return (ConfusionTally if isinstance(blank, Confusion) else CurveTally)(blank, request)
