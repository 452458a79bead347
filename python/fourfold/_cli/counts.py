"""The counts behind one report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._core import Metric
from .scan_records import ScanRecord


class Counts(NamedTuple):
    states: Sequence[Any] = ()
    """At most one of each kind, all of the same rows."""
    scans: Sequence[ScanRecord] = ()
    """Those that the rows came from, if the counts were saved or will be."""

    @property
    def of_labels(self) -> Any:
        """The state that counted predicted labels, or None."""
        return next((state for state in self.states if state._answers(Metric("f1_macro"))), None)

    @property
    def is_empty(self) -> bool:
        return not any(state.rows or state.dropped for state in self.states)

    def from_scan(self, scan: ScanRecord, save: Path) -> Counts:
        if self.is_empty:  # No rows can count twice, or be of another model.
            return self
        return self._replace(scans=[scan.finished([state._save() for state in self.states], save)])
