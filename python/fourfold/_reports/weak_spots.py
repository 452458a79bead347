"""The weakest class and the weakest group, in words."""

from typing import NamedTuple

from . import layout, wording
from .model import Figure, Report, with_ends


class WeakSpot(NamedTuple):
    kind: str
    name: str
    metric: str
    facts: str
    """The metric's value, and what it rests on."""

    def __str__(self) -> str:
        return f"Weakest {self.kind}: {self.name}, with {self.metric} {self.facts}"


def weak_spots(report: Report, digits: int) -> list[WeakSpot]:
    spots = []
    if weakest := report.classes.weakest:
        record = weakest.record
        facts = f"{wording.figure(record[weakest.metric], digits)} on "
        support = record["support"]
        is_weight = report.weighted
        facts += f"a weight of {wording.quantity(support)}" if is_weight else _rows(support)
        spots.append(WeakSpot("class", report.names[record["label"]], weakest.metric, facts))
    if weakest := report.groups.weakest:
        found = Figure(*(weakest.record[column] for column in with_ends(weakest.metric)))
        facts = wording.figure(found.value, digits)
        if interval := layout.interval(found, digits):
            facts += f" ({interval})"
        facts += f" on {_rows(weakest.record['rows'])}"
        kind = f"group of {weakest.least_rows} rows or more" if weakest.least_rows else "group"
        group = wording.group_name(report.by, weakest.record["key"])
        spots.append(WeakSpot(kind, group, weakest.metric, facts))
    return spots


def _rows(count: int) -> str:
    return wording.counted(count, "row")
