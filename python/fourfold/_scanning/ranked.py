"""Counts true labels against each row's best labels, in a scan."""

from dataclasses import replace
from typing import Any, Self

from .._inputs.list_columns import places
from .._messages import Argument, Message
from .._sources.batch import Batch
from .._sources.list_columns import as_lists
from .._sources.request import Request, listed
from .._types import Data
from .frames import as_frame
from .kinds import ConfusionAccumulator
from .label_types import TypedLabels, meaning_of, typing_of


class RankedAccumulator(ConfusionAccumulator):
    """A rank is settled with its batch, so there the spellings of one number are made one."""

    def __init__(self, blank: Any, request: Request) -> None:
        super().__init__(blank, request)
        self.merged = set[tuple[str, ...]]()
        """The spellings that some batch took for one label."""

    def _pairs(self, state: Any) -> Any:
        return state.confusion._counts

    def _arguments(self, columns: dict[str, Data]) -> dict[str, Data]:
        ranked = [column for name, column in columns.items() if name.startswith("ranked")]
        return {"y_true": columns["y_true"], "ranked": as_frame(ranked)}

    def count(self, batch: Batch) -> None:
        if (lists := batch.labels.get("ranked")) is not None:
            with batch.explaining(self.request):
                if (columns := places(as_lists(lists, "ranked"))) is None:
                    raise ValueError(Message.of(t"{Argument('ranked')} has vectors, not labels."))
            ranked = {f"ranked[{place}]": column for place, column in enumerate(columns)}
            batch = replace(batch, labels={"y_true": batch.labels["y_true"]} | ranked)
        super().count(batch)

    def _count_text(self, batch: Batch) -> None:
        from .._sources.arrow_columns import in_one_piece, recoded

        labels = {name: in_one_piece(own).dictionary_encode() for name, own in batch.labels.items()}
        found = {label for own in labels.values() for label in own.dictionary.to_pylist()}
        ignored = meaning_of(self.options["ignore"])
        kept = sorted(own for own in found if ignored is None or meaning_of(own) != ignored)
        classes = self.options["classes"]
        typed = typing_of(kept, ()) if classes is None else typing_of((), classes)
        alike: dict[Any, list[str]] = {}
        for label in kept:
            alike.setdefault(typed(label), []).append(label)
        if merged := {tuple(spellings) for spellings in alike.values() if len(spellings) > 1}:
            first = {own: spellings[0] for spellings in merged for own in spellings}
            labels = {
                name: recoded(own, lambda it: first.get(it, it)) for name, own in labels.items()
            }
            self.merged |= merged
        super()._count_text(replace(batch, labels=labels))

    def add(self, other: Self) -> None:
        super().add(other)
        self.merged |= other.merged

    def _typed_labels(self) -> TypedLabels:
        options, typed = super()._typed_labels()
        are_texts = any(isinstance(label, str) for label in typed.values())
        if self.merged and are_texts:
            raise ValueError(
                f"The labels {listed(min(self.merged))} look alike. Spell them one way."
            )
        return options, typed
