"""A report as sentences and tables of plain text, which the formats for people then dress."""

from collections import defaultdict
from decimal import ROUND_UP, Context
from typing import Any

from .._core import Metric
from .._text import NO_ANSWER, name
from . import thresholds, wording
from .change_tables import change_tables, moved_classes, moved_groups
from .model import (
    Figure,
    Listing,
    Matrix,
    Report,
    is_metric,
    leading_metric,
    with_ends,
    worst_is_lowest,
)
from .section import Section
from .segment_table import segment_table
from .wording import INTERVAL, figure, quantity

TITLE = "Classifier report"
CORNER = "true \\ predicted"

_HEADINGS = {"support": "Actual", "tp": "Found", "fp": "False alarms", "fn": "Missed"}
_HEADINGS |= {"tn": "Rightly left"}


def overview(report: Report) -> list[str]:
    """The sentences that say what was counted."""
    facts = [wording.extent(report.rows, report.dropped, report.weighted)]
    if report.unanswered:
        facts.append(f"{'a weight of ' * report.weighted}{quantity(report.unanswered)} unanswered")
    if report.classes.total:
        count = wording.class_count(report.classes.total, report.multilabel)
        facts.append(count if report.labels is None else f"averages over {count}")
    if report.pos_label is not None:
        facts.append(f"positive class {report.names[report.pos_label]}")
    if report.by:
        facts.append(
            f"{wording.counted(report.groups.total, 'group')} {wording.grouping(report.by)}"
        )
    sentences = [f"Source: {report.source}"] if report.source else []
    sentences.append(", ".join(facts))
    if report.threshold is not None:
        sentences.append(f"Threshold: a score of {report.threshold} or more counts as positive")
    if (scores := report.scores) is None:
        return sentences
    if not report.classes.total:
        sentences.append(
            f"Positives: {quantity(scores.positives)}, negatives: {quantity(scores.negatives)}"
        )
    if (scores.rows, scores.dropped) != (report.rows, report.dropped):
        sentences.append(f"Scores: {wording.extent(scores.rows, scores.dropped, report.weighted)}")
    return sentences


def findings(report: Report, digits: int) -> dict[str, Section]:
    """What a baseline and a search for segments bring, by anchor. Weak segments are bad news, which
    goes ahead of what may be good."""
    found = {f"changes-{at}": own for at, own in enumerate(change_tables(report, digits))}
    tables = [("moved-groups", moved_groups), ("moved-classes", moved_classes)]
    place = 0 if report.search and report.search.found else len(tables)
    tables.insert(place, ("segments", segment_table))
    return found | {anchor: own for anchor, table in tables for own in table(report, digits)}


def own_title(report: Report) -> str | None:
    """What heads the model's own figures, where those of other models come first."""
    return None if report.model is None else f"{name(report.model)} on its own"


def own_sections(report: Report, digits: int) -> list[Section]:
    return [
        metrics(report.figures, digits)._replace(notes=metric_notes(report)),
        *matrix(report),
        *mistakes(report),
        *classes(report, digits),
        *best_thresholds(report, digits),
        *groups(report, digits),
    ]


def heading(column: str) -> str:
    return Metric(column).title if is_metric(column) else _HEADINGS.get(column, column.capitalize())


def interval(found: Figure, digits: int) -> str:
    return wording.span(found.low, found.high, digits)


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
    notes = _allowance(report) if any(found.method for found in report.figures.values()) else []
    notes += [f"No interval for {', '.join(metrics)}: {why}" for why, metrics in by_reason.items()]
    scores = report.scores
    notes += report.notes
    if scores and scores.score_digits and scores.auc_error_bound is not None:
        notes.append(
            f"Scores are rounded to {wording.counted(scores.score_digits, 'significant digit')}, "
            f"which moves roc_auc by at most {_rounded_up(scores.auc_error_bound)}."
        )
    return notes


def _allowance(report: Report) -> list[str]:
    if report.sampling == "clusters":
        weights = " and for the weights" * report.weighted
        return [f"The intervals allow for clusters of related rows{weights}."]
    if report.sampling == "weights":
        return ["The intervals allow for the weights, as those of a sample."]
    return ["The intervals take a weight for that many independent rows."] * report.weighted


def _rounded_up(bound: float) -> str:
    return f"{float(Context(prec=2, rounding=ROUND_UP).create_decimal(repr(bound))):g}"


def matrix(report: Report) -> list[Section]:
    cells = report.matrix
    names = wording.short_names([report.names[label] for label in cells.labels])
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
    names = report.names
    rows = [[names[true], names[guess], quantity(count)] for true, guess, count in report.mistakes]
    # The matrix of two classes says it all.
    if not rows or len(report.matrix.labels) in (1, 2):
        return []
    header, headings = ["true", "predicted", "count"], ["True", "Predicted", "Count"]
    return [Section("Top confusions", header, rows, 2, headings=headings)]


def classes(report: Report, digits: int) -> list[Section]:
    listed = report.classes
    if not listed.total:
        return []
    names = [[report.names[label]] for label in listed.columns["label"]]
    hidden = {"label", "tn"} | (set() if any(listed.columns["unanswered"]) else {"unanswered"})
    section = _listed("Classes", listed, ["class"], names, hidden, digits)
    return [section._replace(headings=["Class", *section.headings[1:]])]


def groups(report: Report, digits: int) -> list[Section]:
    listed = report.groups
    if not listed.total:
        return []
    names = [list(map(name, key)) for key in listed.columns["key"]]
    hidden = {"key"} if report.dropped else {"key", "dropped"}
    hidden |= {end for column in listed.columns for end in with_ends(column)[1:]}
    section = _listed("Groups", listed, list(map(name, report.by)), names, hidden, digits)
    # One interval fits a page.
    if metric := leading_metric(listed.columns, listed.order):
        ends = zip(*(listed.columns[end] for end in with_ends(metric)[1:]), strict=True)
        cells = [interval(Figure(None, low, high), digits) for low, high in ends]
        place = len(section.header) - section.header[::-1].index(metric)
        if any(cells):
            section = section._replace(headings=(headings := list(section.headings)))
            lines = [section.header, headings, *section.rows]
            for line, cell in zip(lines, [INTERVAL, INTERVAL, *cells], strict=True):
                line.insert(place, cell)
    return [section]


def _listed(
    title: str,
    listed: Listing,
    first: list[str],
    names: list[list[str]],
    hidden: set[str],
    digits: int,
) -> Section:
    """`first` heads the columns of the `names`."""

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
    headings, weakest = [*first, *map(heading, shown)], listed.weakest and listed.weakest.place
    return Section(title, [*first, *shown], rows, len(first), notes, headings, weakest)


def best_thresholds(report: Report, digits: int) -> list[Section]:
    rows = [
        [
            choice.goal.words,
            "none" if choice.short is None else str(choice.short),
            *(figure(value, digits) for value in choice.figures),
        ]
        for choice in report.thresholds
    ]
    header = ["goal", "threshold", *thresholds.METRICS]
    headings = ["Goal", "Threshold", *map(heading, thresholds.METRICS)]
    notes = [
        "Scores from the threshold up are flagged. Each is the best on these rows, and may do "
        "worse on new ones."
    ]
    return [Section("Best thresholds", header, rows, 1, notes, headings)] if rows else []
