"""What all kinds of state share in a scan.

Rows from text files are counted apart, under their labels as written. Those are typed only at the
end, so the result does not depend on which labels share a batch or a file.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from .._messages import prefixed
from .._sources.batch import Batch
from .._sources.request import Request
from .._types import Data
from .label_types import TypedLabels, options_in_case, type_keys_like, typed_labels
from .slips import Sides, check_labels, check_weights
from .stored_labels import check_tidy, with_plain_labels


class StateAccumulator(ABC):
    ARGUMENTS: ClassVar[tuple[str, ...]]
    """Those of the state's `update` that columns fill, besides the weights and keys."""

    def __init__(self, blank: Any, request: Request) -> None:
        self.kind, self.request = type(blank), request
        self.options = options_in_case(blank._options, request.case)
        self.typed = self.kind(**self.options)
        self.written = self.kind(
            **self._text_options() | {"weight_kind": self.options["weight_kind"]}
        )
        self.has_text = False

    @abstractmethod
    def _text_options(self) -> dict[str, Any]:
        """Those under which labels can be counted before they have a type."""

    @abstractmethod
    def _count_text(self, batch: Batch) -> None:
        """Counts into `written`."""

    @abstractmethod
    def _sides(self, state: Any) -> Sides:
        """The labels that a state has counted."""

    def _typed_labels(self) -> TypedLabels:
        """What each label of `written` stands for."""
        return typed_labels(self._sides(self.written), self.options, self.request)

    def _new_names(self, labels: dict[Any, Any]) -> list[Any]:
        """Those that `written` takes, given what each label stands for."""
        return [labels[label] for label in self.written._counts.found_labels()]

    def _arguments(self, columns: dict[str, Data]) -> dict[str, Data]:
        return {name: columns.get(name) for name in self.ARGUMENTS}

    def _fill(self, state: Any, columns: dict[str, Data], **beside: Data) -> None:
        state.update(**self._arguments(columns), **beside)

    def _update(self, state: Any, batch: Batch, labels: dict[str, Any]) -> None:
        with batch.explaining(self.request):
            self._fill(state, labels | batch.numbers, **batch.beside(self.request))

    def blank(self) -> Self:
        return type(self)(self.typed, self.request)

    def count(self, batch: Batch) -> None:
        check_weights(batch, self.request)
        if batch.is_from_text:
            if self.options.get("multilabel"):
                raise ValueError(f"{batch.source} is a text file, which holds one label a row.")
            self.has_text = True
            self._count_text(batch)
        else:
            batch = with_plain_labels(batch, self.options, self.request)
            self._update(self.typed, batch, batch.labels)

    def add(self, other: Self) -> None:
        self.typed._add(other.typed)
        self.written._add(other.written)
        self.has_text |= other.has_text

    def _typed_text(self) -> Any:
        """The counts of the text files, under the labels' own types."""
        options, labels = self._typed_labels()
        total = self.kind(**options)
        total._add_renamed(self.written, self._new_names(labels))
        return total

    def result(self) -> Any:
        total = self.typed
        if self.has_text:
            total = self._typed_text()
            type_keys_like(total, self.typed)
            with prefixed("The text files do not fit the Parquet or Arrow files. "):
                total._add(self.typed)
        if self.options.get("classes") is None and not self.options.get("multilabel"):
            check_tidy(self._sides(self.typed), self.options, self.request)
            check_labels(self._sides(total), self.request)
        return total
