"""A report as sentences and tables of plain text, which the formats for people then dress."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import ROUND_UP, Context
from typing import Any, NamedTuple

from .._inference.gates import Gate
from .._inference.intervals import CONFIDENCE
from .._text import NO_ANSWER, name
from . import wording
from .model import Figure, Listing, Matrix, Report, defined, is_metric, with_ends, worst_is_lowest
from .wording import figure, quantity

TITLE = "Classifier report"
INTERVAL = f"{CONFIDENCE:.0%} interval"
CORNER = "true \\ predicted"


class Section(NamedTuple):
    """A table whose first `text_columns` columns hold words, and the others numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    notes: Sequence[str] = ()


def overview(report: Report) -> list[str]:
    """The sentences that say what was counted."""
    facts = [wording.extent(report.rows, report.dropped, report.weighted)]
    if report.unanswered:
        facts.append(f"{'a weight of ' * report.weighted}{quantity(report.unanswered)} unanswered")
    if report.classes.total:
        count = wording.class_count(report.classes.total, report.multilabel)
        facts.append(count if report.labels is None else f"averages over {count}")
    if report.pos_label is not None:
        facts.append(f"positive class {name(report.pos_label)}")
    if report.by:
        facts.append(
            f"{wording.counted(report.groups.total, 'group')} {wording.grouping(report.by)}"
        )
    sentences = [", ".join(facts)]
    if (scores := report.scores) is None:
        return sentences
    if not report.classes.total:
        sentences.append(
            f"Positives: {quantity(scores.positives)}, negatives: {quantity(scores.negatives)}"
        )
    if (scores.rows, scores.dropped) != (report.rows, report.dropped):
        sentences.append(f"Scores: {wording.extent(scores.rows, scores.dropped, report.weighted)}")
    return sentences


def sections(report: Report, digits: int) -> list[Section]:
    return [
        metrics(report.figures, digits)._replace(notes=metric_notes(report)),
        *matrix(report.matrix),
        *mistakes(report),
        *classes(report.classes, digits),
        *groups(report, digits),
        *gates(report, digits),
    ]


def interval(found: Figure, digits: int) -> str:
    if found.low is None:
        return ""
    return f"{figure(found.low, digits)} to {figure(found.high, digits)}"


def metrics(figures: dict[str, Figure], digits: int) -> Section:
    rows = [
        [metric, figure(found.value, digits), interval(found, digits)]
        for metric, found in figures.items()
    ]
    width = 3 if any(row[2] for row in rows) else 2
    return Section("Metrics", ["metric", "value", INTERVAL][:width], [row[:width] for row in rows])


def metric_notes(report: Report) -> list[str]:
    by_reason = defaultdict(list)
    for metric, found in report.figures.items():
        if found.value is not None and found.reason:
            by_reason[found.reason].append(metric)
    notes = [f"No interval for {', '.join(metrics)}: {why}" for why, metrics in by_reason.items()]
    scores = report.scores
    notes += report.notes
    if scores and scores.score_digits and scores.auc_error_bound is not None:
        notes.append(
            f"Scores are rounded to {wording.counted(scores.score_digits, 'significant digit')}, "
            f"which moves roc_auc by at most {_rounded_up(scores.auc_error_bound)}."
        )
    return notes


def _rounded_up(bound: float) -> str:
    return f"{float(Context(prec=2, rounding=ROUND_UP).create_decimal(repr(bound))):g}"


def matrix(cells: Matrix) -> list[Section]:
    names = wording.short_names(cells.labels)
    amounts = with_unanswered(cells)
    rows = [[true, *map(quantity, row)] for true, row in zip(names, amounts, strict=True)]
    header = [CORNER, *names, *[NO_ANSWER] * any(cells.unanswered)]
    return [Section("Confusion matrix", header, rows)] if rows else []


def with_unanswered(cells: Matrix) -> list[list[float]]:
    """The matrix, with a last column for the rows that have no answer, if there are any."""
    if not any(cells.unanswered):
        return cells.counts
    return [[*row, own] for row, own in zip(cells.counts, cells.unanswered, strict=True)]


def mistakes(report: Report) -> list[Section]:
    rows = [[name(true), name(guess), quantity(count)] for true, guess, count in report.mistakes]
    # The matrix of two classes says it all.
    if not rows or len(report.matrix.labels) in (1, 2):
        return []
    return [Section("Top confusions", ["true", "predicted", "count"], rows, 2)]


def classes(listed: Listing, digits: int) -> list[Section]:
    if not listed.total:
        return []
    names = [[name(label)] for label in listed.columns["label"]]
    hidden = {"label", "tn"} | (set() if any(listed.columns["unanswered"]) else {"unanswered"})
    return [_listed("Classes", listed, ["class"], names, hidden, digits)]


def groups(report: Report, digits: int) -> list[Section]:
    listed = report.groups
    if not listed.total:
        return []
    names = [list(map(name, key)) for key in listed.columns["key"]]
    hidden = {"key"} if report.dropped else {"key", "dropped"}
    measured = [column for column in listed.columns if with_ends(column)[1] in listed.columns]
    hidden |= {end for metric in measured for end in with_ends(metric)[1:]}
    section = _listed("Groups", listed, list(map(name, report.by)), names, hidden, digits)
    if measured:
        # One interval fits a page: that of the metric which orders the groups, or else the first.
        metric = listed.order if listed.order in measured else measured[0]
        ends = zip(*(listed.columns[end] for end in with_ends(metric)[1:]), strict=True)
        cells = [interval(Figure(None, low, high), digits) for low, high in ends]
        place = len(section.header) - section.header[::-1].index(metric)
        if any(cells):
            for row, cell in zip([section.header, *section.rows], [INTERVAL, *cells], strict=True):
                row.insert(place, cell)
    return [section]


def _listed(
    title: str,
    listed: Listing,
    headings: list[str],
    names: list[list[str]],
    hidden: set[str],
    digits: int,
) -> Section:
    def cell(column: str, value: Any) -> str:
        return figure(value, digits) if is_metric(column) else quantity(value)

    shown = [column for column in listed.columns if column not in hidden or column == listed.order]
    rows = [
        [*own, *(cell(column, record[column]) for column in shown)]
        for own, record in zip(names, listed.records(), strict=True)
    ]
    if listed.order is not None:
        title += (
            f", {'lowest' if worst_is_lowest(listed.order) else 'largest'} {listed.order} first"
        )
    notes = []
    if len(rows) < listed.total:
        notes = [f"Showing {len(rows):,} of {listed.total:,}. Raise the limit for more."]
    return Section(title, [*headings, *shown], rows, len(headings), notes)


def gates(report: Report, digits: int) -> list[Section]:
    """Every overall gate, and as many of the groups' gates of each status as the limit allows."""
    if not report.gates:
        return []
    shown: dict[str, list[Gate]] = {"failed": [], "skipped": [], "passed": []}
    of_groups: Counter[str] = Counter()
    for gate in report.gates:
        of_groups[gate.status] += gate.group is not None
        if gate.group is None or report.limit is None or of_groups[gate.status] <= report.limit:
            shown[gate.status].append(gate)
    rows = [
        [
            gate.status,
            name(gate.requirement),
            "all rows" if gate.group is None else wording.group_name(report.by, gate.group),
            figure(defined(gate.value), digits),
        ]
        for alike in shown.values()
        for gate in alike
    ]
    totals = Counter[str](gate.status for gate in report.gates)
    verdict = ", ".join(f"{totals[status]:,} {status}" for status in shown if totals[status])
    notes = [
        f"Showing {len(alike):,} of the {totals[status]:,} {status}. Raise the limit for more."
        for status, alike in shown.items()
        if len(alike) < totals[status]
    ]
    reasons = (gate for gate in shown["failed"] if gate.reason)
    notes += dict.fromkeys(
        f"{name(gate.requirement)} fails where {gate.reason}." for gate in reasons
    )
    header = ["status", "requirement", "on", "value"]
    return [Section(f"Gates: {verdict}", header, rows, 3, notes)]
