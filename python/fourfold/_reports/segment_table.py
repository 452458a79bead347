"""The weak segments, for people."""

import math
from typing import Any

from .._core import Metric
from .._inference.segments.search import MOST_LISTED
from .._text import name
from . import wording
from .model import Report, Search, WeakSegment
from .section import Mark, Section
from .wording import INTERVAL, figure, signed


def in_words(conditions: dict[str, Any]) -> str:
    """Such as "device is tablet, and age is 60 or more"."""
    parts = [f"{name(feature)} {_is(value)}" for feature, value in conditions.items()]
    return ", and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _is(value: Any) -> str:
    if not isinstance(value, tuple):
        return f"is {name(value)}"
    low, high = value
    if math.isinf(low):
        return "has a value" if math.isinf(high) else f"is under {high}"
    return f"is {low} or more" if math.isinf(high) else f"is from {low} to under {high}"


def segment_table(report: Report, digits: int) -> list[Section]:
    if (search := report.search) is None:
        return []
    number, models = figure, []
    first, rest = search.metric, "elsewhere"
    if search.has_baseline:
        number, first, rest = signed, "change", "change elsewhere"
        models = [name(report.contrast.baseline or "baseline"), name(report.model or "model")]
    rows = [
        [
            in_words(own.conditions),
            number(own.change if models else own.value, digits),
            wording.span(own.low, own.high, digits, number),
            number(own.rest, digits),
            wording.p_value(own.p_value),
            *(figure(value, digits) for value in (own.baseline, own.value) if models),
            wording.quantity(own.rows),
        ]
        for own in search.found
    ]
    header = ["segment", first, INTERVAL, rest, "p-value", *models, "rows"]
    headings = ["Segment", "Change" if models else Metric(first).title, INTERVAL]
    headings += [rest.capitalize(), "p-value", *models, "Rows"]
    marks = [_mark(own) for own in search.found if models]
    notes = _notes(search, are_frequencies=report.weighted and report.sampling == "rows")
    if search.coarse:
        notes.append(
            f"Most rows lie in one range of {wording.joined(list(map(name, search.coarse)))}, so a "
            "weak part of it cannot show. The first rows set the ranges, unless bins are given."
        )
    if any(own.outcome == "unclear" and own.low is not None for own in marks):
        notes.append("Where an interval holds 0, only the gap is beyond chance, and not the loss.")
    return [Section(_title(search, *models[1:]), header, rows, 1, notes, headings, marks=marks)]


def _mark(segment: WeakSegment) -> Mark:
    low, high = segment.low, segment.high
    is_clear = low is not None and high is not None and not low <= 0 <= high
    return Mark(segment.change, low, high, "worse" if is_clear else "unclear")


def _title(search: Search, model: str | None = None) -> str:
    if search.reason:
        return "No segment can be tested"
    metric = wording.metric(search.metric)
    if not search.found and search.limit:
        lacking = f"segment where {model} lost more than elsewhere" if model else "weak segment"
        return f"No {lacking} was found in {metric}"
    return f"{f'Where {model} lost most' if model else 'Weak segments'} in {metric}"


def _notes(search: Search, *, are_frequencies: bool) -> list[str]:
    if search.reason:
        return [f"There is no test of {search.metric}: {search.reason}"]
    features = wording.joined(list(map(name, search.features)))
    size = f"{'standing for' if are_frequencies else 'with'} {search.min_rows:,} rows or more"
    if not search.tried:
        return [f"None was tried: all rows fare alike, or {features} set apart none {size}."]
    notes = [f"Tried {wording.counted(search.tried, 'segment')} of {features}, {size}."]
    if search.found:
        notes[0] += " The p-values allow for that, and are of the gap to the rows elsewhere."
        if not Metric(search.metric).higher_is_better:
            notes.append(f"Lower is better for {search.metric}.")
    if len(search.found) == search.limit:
        remedy = " Raise the limit for them." if search.limit < MOST_LISTED else ""
        notes.append(f"There may be more.{remedy}")
    reasons = dict.fromkeys(own.reason for own in search.found if own.reason)
    return [*notes, *(f"A segment has no interval where {reason}" for reason in reasons)]
