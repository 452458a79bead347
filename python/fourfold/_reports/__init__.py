"""Reports: one model, gathered once from the counts, and a renderer for each format."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any

from .._core import Metric, plain_labels
from .._errors import ArgumentError
from .._inference.gates import Gate, states_for
from .._text import printable
from .._types import Data, ReportFormat, Source
from .as_csv import as_csv
from .as_html import as_html
from .as_json import as_json
from .as_markdown import as_markdown
from .as_text import as_text
from .gather import Reported, gather
from .glance import notebook_table, summary_line
from .listing import SORTS
from .model import Report
from .source import source_text

__all__ = [
    "FORMATS",
    "SORTS",
    "Gate",
    "changes_to_plot",
    "checked_metrics",
    "notebook_table",
    "render",
    "summary_line",
]

_FOR_PEOPLE = {"text": as_text, "markdown": as_markdown, "html": as_html}
_FOR_PROGRAMS = {"json": as_json, "csv": as_csv}
FORMATS = (*_FOR_PEOPLE, *_FOR_PROGRAMS)

READABLE_LIMIT = 30
_PLOTTED = ("metrics", "groups", "classes")


def render(
    states: Sequence[Reported],
    format: ReportFormat,
    *,
    metrics: Iterable[str] | None = None,
    labels: Data = None,
    sort: str | None = None,
    limit: int | None = None,
    digits: int = 4,
    gates: Sequence[Gate] = (),
    title: str | None = None,
    source: Source | None = None,
    names: Data = None,
    threshold: float | None = None,
) -> str:
    """One report on several counts of the same rows, such as of labels and of scores."""
    chosen = None if metrics is None else checked_metrics(metrics, states)
    _check(format, None if sort in (chosen or ()) else sort, limit, digits)
    if not isinstance(title, str | None):
        raise ArgumentError(f"title has to be text, not {title!r:.60}.")
    options = {
        "labels": _checked_labels(labels, states),
        "metrics": chosen,
        "sort": sort,
        "gates": gates,
        "title": printable(title.strip()) if title else None,
        "source": None if source is None else source_text(source),
        "names": names,
        "threshold": threshold,
        "is_limit_given": limit is not None,
    }
    if format in _FOR_PROGRAMS:
        return _FOR_PROGRAMS[format](gather(states, **options, limit=limit))
    limit = READABLE_LIMIT if limit is None else int(limit)
    report = gather(states, **options, limit=limit, with_traces=format == "html")
    return _FOR_PEOPLE[format](report, int(digits))


def changes_to_plot(
    state: Reported, kind: str, metrics: Iterable[str] | None, labels: Data, top: int, names: Data
) -> Report:
    if kind not in _PLOTTED:
        raise ArgumentError(f"kind has to be one of {', '.join(_PLOTTED)}, not {kind!r}.")
    if not isinstance(top, numbers.Integral) or top < 1:
        raise ArgumentError(f"top has to be a whole number from 1 up, not {top!r}.")
    chosen = None if metrics is None else checked_metrics(metrics, [state])
    options = {"metrics": chosen, "labels": _checked_labels(labels, [state]), "names": names}
    return gather([state], **options, limit=int(top), is_glance=kind == "metrics")


def _checked_labels(labels: Data, states: Sequence[Reported]) -> list[Any] | None:
    if labels is not None and not any(state._answers(Metric("f1_macro")) for state in states):
        raise ArgumentError("labels picks among the classes of predicted labels, not of scores.")
    return None if labels is None else plain_labels(labels)


def checked_metrics(metrics: Iterable[str], states: Sequence[Reported]) -> list[str]:
    """Refuses metrics that such counts cannot give. Blank ones will do, ahead of a scan."""
    chosen = [metrics] if isinstance(metrics, str) else list(dict.fromkeys(metrics))
    for metric in chosen:
        states_for(metric, states, f"The metric {metric}")
    return chosen


def _check(format: str, sort: str | None, limit: int | None, digits: int) -> None:
    if format not in FORMATS:
        raise ArgumentError(f"format has to be one of {', '.join(FORMATS)}, not {format!r}.")
    if sort is not None and sort not in SORTS:
        raise ArgumentError(f"sort has to be one of {', '.join(SORTS)}, not {sort!r}.")
    if limit is not None and (not isinstance(limit, numbers.Integral) or limit < 0):
        raise ArgumentError(f"limit has to be a whole number from 0 up, not {limit!r}.")
    if not isinstance(digits, numbers.Integral) or not 0 <= digits <= 100:
        raise ArgumentError(f"digits has to be a whole number from 0 to 100, not {digits!r}.")
