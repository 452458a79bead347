"""One pass over files, for a caller that names labels as text, as a command line does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

from .._sources.accumulator import Accumulator
from .._sources.any_source import Files
from .._sources.batch import Batch
from .._sources.labels import value_of
from .._sources.paths import File
from .._sources.pieces import has_text_labels
from .._sources.request import Request
from .._sources.sources import Sources
from .label_types import changed_labels, typing_of
from .scan import accumulator_in
from .slips import no_headings
from .states import StateAccumulator

type Advance = Callable[[float], None]


class FileScan:
    def __init__(
        self, paths: list[str], truth: str | None, on: list[str] | None, request: Request
    ) -> None:
        self._sources = Sources(paths, truth, on, request)
        self.request = self._sources.request
        self._sides = cast("list[tuple[Files, Request]]", self._sources.sides)
        self.files_by_side = [side.files for side, _ in self._sides]
        self.files = [file for files in self.files_by_side for file in files]

    def as_stored(self, options: dict[str, Any]) -> dict[str, Any]:
        """With their labels in the type that the typed files have, unless those meet text."""
        if changed_labels(options, value_of) == options:
            return options
        is_text = any(_has_text_labels(side.files, own) for side, own in self._sides if own.labels)
        return options if is_text else changed_labels(options, value_of)

    def _counted[A: Accumulator](self, blank: A, options: dict[str, Any], advance: Advance) -> A:
        for side, _ in self._sides:
            side.advance = advance
        return self._sources.count(blank, options["missing"], no_headings(options, self.request))

    def count[S](self, blanks: Sequence[S], advance: Advance) -> list[S]:
        several = _Several([accumulator_in(self._sources, blank) for blank in blanks])
        # No score can stand for a wrong answer, so a curve is the strictest.
        strictest = next((it for it in several.parts if it.kind.KIND == "Curve"), several.parts[0])
        parts = self._counted(several, strictest.options, advance).parts
        states = [part.result() for part in parts]
        if any(own.rows or own.dropped for own in states) or any(f.is_typed for f in self.files):
            return states
        # Typed as rows would have typed them, so that these counts add to others.
        named = parts[0].options
        typed = typing_of((), [*(named.get("classes") or ()), named["pos_label"]])
        return [part.kind(**changed_labels(part.options, typed)) for part in parts]


def _has_text_labels(files: list[File], request: Request) -> bool:
    kinds = (has_text_labels(file, request) for file in files)
    return next((kind for kind in kinds if kind is not None), True)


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
