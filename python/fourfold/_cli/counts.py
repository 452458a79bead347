"""The counts behind one report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._core import Metric
from .._segments import Segments
from .scan_records import ScanRecord


class Counts(NamedTuple):
    states: Sequence[Any] = ()
    """At most one of each kind, all of the same rows. Any `Segments` come last."""
    scans: Sequence[ScanRecord] = ()
    """Those that the rows came from, if the counts were saved or will be."""
    threshold: float | None = None
    """If there is one, the states are a curve's predictions from there up, and that curve."""

    @classmethod
    def of(cls, counted: Sequence[Any], threshold: float | None) -> Counts:
        if threshold is None:
            return cls(counted)
        return cls([counted[0].at(threshold), *counted], threshold=threshold)

    @property
    def counted(self) -> Sequence[Any]:
        """The states that add. A threshold's classes are named after all the rows of its curve."""
        return self.states if self.threshold is None else self.states[1:]

    @property
    def of_labels(self) -> Any:
        """The state that counted predicted labels, or None."""
        return next((state for state in self.states if state._answers(Metric("f1_macro"))), None)

    @property
    def gated(self) -> list[Any]:
        """The states that have figures and groups."""
        return [state for state in self.states if not isinstance(state, Segments)]

    @property
    def is_empty(self) -> bool:
        return not any(state.rows or state.dropped for state in self.states)

    def from_scan(self, scan: ScanRecord, save: Path) -> Counts:
        if self.is_empty:  # No rows can count twice, or be of another model.
            return self
        return self._replace(scans=[scan.finished([state._save() for state in self.states], save)])
