"""Gates for people: the verdict and the failures first, and the others folded away."""

from collections import Counter

from .._inference.gates import Gate
from .._inference.requirements import Requirement, parse_requirement
from .._sources.labels import value_of
from .._text import name
from . import wording
from .model import Report, defined
from .names import Names
from .section import Section

_HEADER = ["status", "requirement", "on", "value"]


def gate_tables(report: Report, digits: int) -> list[Section]:
    """The first has the verdict as its title, and the failed gates, if any, as its rows.

    Every overall gate is listed, and of the groups' gates of each status as many as the limit.
    """
    gates, limit = report.gates, report.limit
    if not gates:
        return []
    shown: dict[str, list[Gate]] = {"failed": [], "skipped": [], "passed": []}
    of_groups: Counter[str] = Counter()
    for gate in gates:
        of_groups[gate.status] += gate.group is not None
        if gate.group is None or limit is None or of_groups[gate.status] <= limit:
            shown[gate.status].append(gate)
    totals = Counter[str](gate.status for gate in gates)

    def table(status: str, title: str) -> Section:
        listed, total = shown[status], totals[status]
        notes = []
        if len(listed) < total:
            notes = [
                f"Showing {len(listed):,} of the {total:,} {status}. Raise the limit for more."
            ]
        reasons = (gate for gate in listed if gate.reason and status == "failed")
        notes += dict.fromkeys(
            f"{name(own.requirement)} fails where {own.reason}." for own in reasons
        )
        rows = [_row(gate, report, digits) for gate in listed]
        headings = [word.capitalize() for word in _HEADER]
        return Section(title, _HEADER, rows, 3, notes, headings, is_folded=status != "failed")

    verdict = ", ".join(f"{totals[status]:,} {status}" for status in shown if totals[status])
    titles = {
        "skipped": f"{wording.counted(totals['skipped'], 'gate')} skipped for too few rows",
        "passed": f"{wording.counted(totals['passed'], 'gate')} passed",
    }
    folded = (table(status, title) for status, title in titles.items() if totals[status])
    return [table("failed", f"Gates: {verdict}"), *folded]


def _row(gate: Gate, report: Report, digits: int) -> list[str]:
    on = "all rows" if gate.group is None else wording.group_name(report.by, gate.group)
    if gate.model is not None:
        on = f"{name(gate.model)}: {on}"
    try:
        requirement = parse_requirement(gate.requirement)
    except ValueError:  # That some group has to be large enough is no bound on a figure.
        return [
            gate.status,
            name(gate.requirement),
            on,
            wording.figure(defined(gate.value), digits),
        ]
    text = name(gate.requirement) + _class_name(requirement.label, report.names)
    return [gate.status, text, on, _value(float(gate.value), requirement, digits)]


def _class_name(written: str | None, names: Names) -> str:
    """A gate has the label, which a report with names shows nowhere else."""
    label = written if written in names else value_of(written)
    return f" ({names[label]})" if label in names and names[label] != name(label) else ""


def _value(value: float, requirement: Requirement, digits: int) -> str:
    """Never rounded to the other side of its bound. A count of rows has no decimals."""
    if value > 1 and value.is_integer():
        return wording.quantity(int(value))
    while requirement.status(round(value, digits)) != requirement.status(value):
        digits += 1
    return wording.figure(defined(value), digits)
