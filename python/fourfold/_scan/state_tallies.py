"""Counts batches into a `Confusion` or a `Curve`.

Rows from text files are counted apart, under their labels as written. Those are typed only at the
end, so the result does not depend on which labels share a batch or a file.
"""

from contextlib import suppress
from typing import Any, Generic, Self

import numpy as np

from .._cells import merged_cells, sorted_with_places
from .._confusion import Confusion
from .._curve import Curve
from .._state import AnyState
from .batch import Batch
from .labels import in_case, settle, tidy_label, value_of
from .request import Request
from .tallies import Tally


def _changed_labels(options: dict[str, Any], change: Any) -> dict[str, Any]:
    changed = {name: change(options[name]) for name in options.keys() & {"pos_label", "ignore"}}
    if options.get("classes") is not None:
        changed["classes"] = list(map(change, options["classes"]))
    return options | changed


class _StateTally(Generic[AnyState]):
    def __init__(self, blank: AnyState, request: Request) -> None:
        self.request = request
        self.options = _changed_labels(blank._options, lambda label: in_case(label, request.case))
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

    def _meaning(self, option: str) -> Any:
        """What a label that an option names has in common with all its spellings."""
        label = self.options[option]
        return value_of(tidy_label(label, None) if isinstance(label, str) else label)

    def blank(self) -> Self:
        return type(self)(self.typed, self.request)

    def count(self, batch: Batch) -> None:
        if batch.is_from_text:
            self._count_text(batch)
        else:
            self._update(self.typed, batch, batch.labels)

    def add(self, other: Self) -> None:
        self.typed._counts.add(other.typed._counts)
        self.written._counts.add(other.written._counts)

    def result(self) -> AnyState:
        if self.written._counts.key_names() is None:
            return self.typed
        total = self._settled()
        try:
            total._counts.add(self.typed._counts)
        except ValueError as error:
            raise ValueError(
                f"The text files do not fit the Parquet or Arrow files. {error}"
            ) from None
        return total

    def _restored(self, saved: dict[str, Any], typed: Any) -> AnyState:
        # Not `_saved.restore`, which would call a label outside `classes` damage.
        state = type(self.typed)(**_changed_labels(self.options, typed))
        state._counts.restore(saved)
        return state


class ConfusionTally(_StateTally[Confusion]):
    def _blank_for_text(self) -> Confusion:
        ignore = None if self.options["ignore"] is None else str(self._meaning("ignore"))
        return Confusion(ignore=ignore, missing=self.options["missing"])

    def _update(self, state: Confusion, batch: Batch, labels: dict[str, Any]) -> None:
        with batch.explaining(self.request):
            _count_labels(state, batch, labels)

    def _count_text(self, batch: Batch) -> None:
        from .arrow_columns import recoded

        if self.options["multilabel"]:
            raise ValueError(f"{batch.source} is a text file, which holds one label a row.")
        ignore = self.written._options["ignore"]
        if ignore is None and self._count_if_tidy(batch):
            return
        batch = batch.tidied()
        labels = batch.labels
        if ignore is not None:
            meaning = self._meaning("ignore")
            truth = recoded(labels["y_true"], lambda t: ignore if value_of(t) == meaning else t)
            labels = labels | {"y_true": truth}
        self._update(self.written, batch, labels)

    def _count_if_tidy(self, batch: Batch) -> bool:
        """Most labels need no tidying, and counting them is the quickest way to learn that."""
        part = self._blank_for_text()
        with suppress(ValueError):
            _count_labels(part, batch, batch.labels)
            labels: list[Any] = part.labels
            is_tidy = all(tidy_label(label, self.request.case) == label for label in labels)
            # A dropped row's labels go unseen, and it may be a blank row or a header.
            if is_tidy and not part.dropped and not self.request.is_header_among(labels):
                self.written._counts.add(part._counts)
                return True
        return False

    def _settled(self) -> Confusion:
        saved = self.written._save()
        written, cells = saved["labels"], saved["counts"]
        columns = [{written[at] for at in np.unique(cells[side])} for side in ("true", "predicted")]
        named = [*(self.options["classes"] or ()), self.options["pos_label"]]
        typed = settle(columns, named, self.request.case)
        labels, places = sorted_with_places(list(map(typed, written)))
        sides = [cells["group"], places[cells["true"]], places[cells["predicted"]]]
        joined, amounts = merged_cells(np.stack(sides, 1), cells["amount"])
        cells = dict(
            zip(("group", "true", "predicted", "amount"), [*joined.T, amounts], strict=True)
        )
        return self._restored(saved | {"labels": labels, "counts": cells}, typed)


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
        positive = 1 if self.options["pos_label"] is None else self._meaning("pos_label")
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
        typed = settle([self.spellings], [self.options["pos_label"]], self.request.case)
        labels = sorted(set(map(typed, self.spellings)))
        return self._restored(self.written._save() | {"labels": labels}, typed)


def tally_for(blank: Any, request: Request) -> Tally:
    return (ConfusionTally if isinstance(blank, Confusion) else CurveTally)(blank, request)
