"""Gates for people: the verdict and the failures first, and the others folded away."""

import math
from collections import Counter
from collections.abc import Sequence

from .._inference.gates import Gate
from .._text import name
from . import wording
from .model import defined
from .section import Section

_HEADER = ["status", "requirement", "on", "value"]


def gate_tables(
    gates: Sequence[Gate], by: Sequence[str], limit: int | None, digits: int
) -> list[Section]:
    """The first has the verdict as its title, and the failed gates, if any, as its rows.

    Every overall gate is listed, and as many of the groups' gates of each status as `limit` allows.
    """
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
        rows = [_row(gate, by, digits) for gate in listed]
        headings = [word.capitalize() for word in _HEADER]
        return Section(title, _HEADER, rows, 3, notes, headings, is_folded=status != "failed")

    verdict = ", ".join(f"{totals[status]:,} {status}" for status in shown if totals[status])
    titles = {
        "skipped": f"{wording.counted(totals['skipped'], 'gate')} skipped for too few rows",
        "passed": f"{wording.counted(totals['passed'], 'gate')} passed",
    }
    folded = (table(status, title) for status, title in titles.items() if totals[status])
    return [table("failed", f"Gates: {verdict}"), *folded]


def _row(gate: Gate, by: Sequence[str], digits: int) -> list[str]:
    on = "all rows" if gate.group is None else wording.group_name(by, gate.group)
    if gate.model is not None:
        on = f"{name(gate.model)}: {on}"
    return [gate.status, name(gate.requirement), on, _value(gate, digits)]


def _value(gate: Gate, digits: int) -> str:
    """Never rounded to the very bound that it missed. A count of rows has no decimals."""
    value = float(gate.value)
    if value > 1 and value.is_integer():
        return wording.quantity(int(value))
    rounded = round(value, digits)
    is_like_bound = gate.requirement.endswith(repr(rounded).removesuffix(".0"))
    if gate.status == "failed" and math.isfinite(value) and rounded != value and is_like_bound:
        return repr(value)
    return wording.figure(defined(value), digits)
