"""The counts behind one report."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .._confusion import Confusion
from .._curve import Curve
from .scans import Scan


class Counts(NamedTuple):
    confusion: Confusion | None = None
    curve: Curve | None = None
    scans: Sequence[Scan] = ()
    """Those that the rows came from, if the counts were saved or will be."""

    @classmethod
    def of(cls, states: Sequence[Confusion | Curve], scans: Sequence[Scan] = ()) -> Counts:
        by_kind = {state.KIND.lower(): state for state in states}
        return cls(**by_kind, scans=scans)  # type: ignore[arg-type]

    @property
    def states(self) -> list[Confusion | Curve]:
        return [state for state in (self.confusion, self.curve) if state is not None]

    @property
    def is_empty(self) -> bool:
        return not any(state.rows or state.dropped for state in self.states)

    def from_scan(self, scan: Scan, save: Path) -> Counts:
        if self.is_empty:  # No rows can count twice, or be of another model.
            return self
        return self._replace(scans=[scan.finished([state._save() for state in self.states], save)])
