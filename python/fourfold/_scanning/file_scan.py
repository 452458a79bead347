"""One pass over files, for a caller that names labels as text, as a command line does."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._inference.comparisons import Comparison, Settings
from .._sources.batch import Batch
from .._sources.files import count_files
from .._sources.finding import find_files
from .._sources.labels import value_of
from .._sources.pieces import has_text_labels
from .._sources.request import Request
from .comparisons import LabelComparison, ScoreComparison
from .kinds import accumulator_for
from .label_types import changed_labels, options_in_case, typing_of
from .states import StateAccumulator

type Advance = Callable[[float], None]


class FileScan:
    def __init__(self, paths: Iterable[str], request: Request) -> None:
        self.files, self.request = find_files(paths, request), request

    def as_stored(self, options: dict[str, Any]) -> dict[str, Any]:
        """With their labels in the type that the Parquet or Arrow files have."""
        if changed_labels(options, value_of) == options:
            return options
        kinds = (has_text_labels(file, self.request) for file in self.files)
        is_text = next((kind for kind in kinds if kind is not None), True)
        return options if is_text else changed_labels(options, value_of)

    def count[S](self, blanks: Sequence[S], advance: Advance) -> list[S]:
        several = _Several([accumulator_for(blank, self.request) for blank in blanks])
        parts = count_files(self.files, self.request, several, advance).parts
        states = [part.result() for part in parts]
        if any(own.rows or own.dropped for own in states) or any(f.is_typed for f in self.files):
            return states
        # Typed as rows would have typed them, so that these counts add to others.
        named = parts[0].options
        typed = typing_of((), [*(named.get("classes") or ()), named["pos_label"]])
        return [part.kind(**changed_labels(part.options, typed)) for part in parts]

    def compare(self, options: dict[str, Any], settings: Settings, advance: Advance) -> Comparison:
        """`options` are those of a `Confusion` or, if the models have scores, of a `Curve`."""
        kind: Any = ScoreComparison if self.request.numbers else LabelComparison
        blank = kind(self.request, options_in_case(options, self.request.case), settings)
        result: Comparison = count_files(self.files, self.request, blank, advance).result()
        return result


@dataclass
class _Several:
    parts: list[StateAccumulator]

    def blank(self) -> Self:
        return type(self)([part.blank() for part in self.parts])

    def count(self, batch: Batch) -> None:
        for part in self.parts:
            part.count(batch)

    def add(self, other: Self) -> None:
        for own, theirs in zip(self.parts, other.parts, strict=True):
            own.add(theirs)
