"""What a prompt and a notebook show. Neither works out the figures of groups."""

from .._markup import for_notebook, table, tag
from . import layout, wording
from .gather import Reported, gather
from .model import defined
from .section import Section

DIGITS = 4
MOST_CLASSES = 10


def summary_line(state: Reported) -> str:
    if not state.rows:
        return f"<{_description(state)}>"
    metric = state._summary()[1]
    [[value]] = state._lines((metric,), None, None, by_group=False).figures
    return f"<{_description(state)}, {metric} {wording.figure(defined(value), DIGITS)}>"


def _description(state: Reported) -> str:
    facts = [wording.extent(state.rows, state.dropped, state.weighted), state._summary()[0]]
    if state.by:
        facts.append(wording.grouping(state.by))
    return f"{type(state).__name__}: {', '.join(facts)}"


def notebook_table(state: Reported) -> str:
    report = gather(state._reported(), limit=MOST_CLASSES, is_glance=True)
    figures = [wording.figure(found.value, DIGITS) for found in report.figures.values()]
    total = report.classes.total
    notes = [f"report() lists more of the {total:,}."] if total > MOST_CLASSES else []
    classes = [section._replace(notes=notes) for section in layout.classes(report, DIGITS)]
    parts = [tag("p", _description(state))]
    headline = Section("", list(report.figures), [figures], 0)
    own = [] if report.model else [headline, *(layout.matrix(report) or classes)]
    for section in [*layout.findings(report, DIGITS).values(), *own]:
        parts += [tag("p", tag("b", section.title))] if section.title else []
        parts += [table(section.header, section.rows, section.text_columns)] * bool(section.rows)
        parts += (tag("p", note) for note in section.notes)
    return for_notebook(*parts)
