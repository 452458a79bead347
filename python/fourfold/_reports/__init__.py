"""Reports: one model, gathered once from the counts, and a renderer for each format."""

import numbers
from collections.abc import Sequence

from .._confusion import Confusion
from .._curve import Curve
from .._errors import ArgumentError
from .._state import State
from .._types import Data, ReportFormat
from .as_csv import as_csv
from .as_html import as_html
from .as_json import as_json
from .as_markdown import as_markdown
from .as_text import as_text
from .gather import gather, split
from .glance import notebook_table, summary_line
from .listing import SORTS
from .model import Gate

__all__ = ["FORMATS", "SORTS", "Gate", "notebook_table", "render", "report_of", "summary_line"]

_FOR_PEOPLE = {"text": as_text, "markdown": as_markdown, "html": as_html}
_FOR_PROGRAMS = {"json": as_json, "csv": as_csv}
FORMATS = (*_FOR_PEOPLE, *_FOR_PROGRAMS)

READABLE_LIMIT = 30


def render(
    confusion: Confusion | None,
    curve: Curve | None,
    format: ReportFormat,
    *,
    labels: Data = None,
    sort: str | None = None,
    limit: int | None = None,
    digits: int = 4,
    gates: Sequence[Gate] = (),
) -> str:
    """One report on the predicted labels of some rows, on their scores, or on both."""
    _check(format, sort, limit, digits)
    if format in _FOR_PROGRAMS:
        return _FOR_PROGRAMS[format](gather(confusion, curve, labels, sort, limit, gates))
    limit = READABLE_LIMIT if limit is None else int(limit)
    report = gather(confusion, curve, labels, sort, limit, gates, with_traces=format == "html")
    return _FOR_PEOPLE[format](report, int(digits))


def report_of(
    state: State,
    format: ReportFormat,
    *,
    labels: Data,
    sort: str | None,
    limit: int | None,
    digits: int,
) -> str:
    return render(*split(state), format, labels=labels, sort=sort, limit=limit, digits=digits)


def _check(format: str, sort: str | None, limit: int | None, digits: int) -> None:
    if format not in FORMATS:
        raise ArgumentError(f"format has to be one of {', '.join(FORMATS)}, not {format!r}.")
    if sort is not None and sort not in SORTS:
        raise ArgumentError(f"sort has to be one of {', '.join(SORTS)}, not {sort!r}.")
    if limit is not None and (not isinstance(limit, numbers.Integral) or limit < 0):
        raise ArgumentError(f"limit has to be a whole number from 0 up, not {limit!r}.")
    if not isinstance(digits, numbers.Integral) or not 0 <= digits <= 100:
        raise ArgumentError(f"digits has to be a whole number from 0 to 100, not {digits!r}.")
