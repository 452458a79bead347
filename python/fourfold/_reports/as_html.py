"""The report as one page, which runs no script and asks for no other file."""

from importlib.resources import files
from xml.etree.ElementTree import Element

from .._core import VERSION, Metric
from .._markup import serialized, table, tag
from . import layout, svg, wording
from .layout import TITLE, Section
from .model import Figure, Report
from .traces import Trace

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def as_html(report: Report, digits: int) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", TITLE),
        # Without an icon, a browser asks the server for one.
        tag("link", rel="icon", href="data:,"),
        tag("style", files(__package__).joinpath("page.css").read_text(encoding="utf-8")),
    )
    main = tag(
        "main",
        tag("header", tag("h1", TITLE), *(tag("p", line) for line in layout.overview(report))),
        *map(_gates, layout.gates(report, digits)),
        _headline(report, digits),
        tag(
            "div",
            *(
                _matrix(section, layout.with_unanswered(report.matrix))
                for section in layout.matrix(report.matrix)
            ),
            *(_section(section, "confusions") for section in layout.mistakes(report)),
            *(_section(section, "classes") for section in layout.classes(report.classes, digits)),
            class_="beside",
        ),
        tag("div", *(_curve(trace, digits) for trace in report.traces), class_="curves"),
        *(_section(section, "groups") for section in layout.groups(report, digits)),
        tag("footer", f"fourfold {VERSION}"),
    )
    return f"<!DOCTYPE html>\n{serialized(tag('html', head, tag('body', main), lang='en'))}\n"


def _note(text: str) -> Element:
    return tag("p", text, class_="note")


def _section(section: Section, anchor: str) -> Element:
    scrolling = tag(
        "div", table(section.header, section.rows, section.text_columns), class_="scrolls"
    )
    return tag(
        "section", tag("h2", section.title), scrolling, *map(_note, section.notes), id=anchor
    )


def _gates(section: Section) -> Element:
    element = _section(section, "gates")
    for row, cells in zip(element.iterfind(".//tbody/tr"), section.rows, strict=True):
        row.set("class", cells[0])
    return element


def _headline(report: Report, digits: int) -> Element:
    cards = [_card(metric, found, digits) for metric, found in report.figures.items()]
    notes = layout.metric_notes(report)
    if any(found.method for found in report.figures.values()):
        notes.insert(0, f"The range under a figure is its {layout.INTERVAL}.")
    return tag("div", tag("dl", *cards), *map(_note, notes), id="metrics")


def _card(metric: str, found: Figure, digits: int) -> Element:
    return tag(
        "div",
        tag("dt", Metric(metric).title, title=metric),
        tag("dd", wording.figure(found.value, digits), class_="value"),
        tag("dd", layout.interval(found, digits), class_="interval"),
    )


def _matrix(section: Section, counts: list[list[float]]) -> Element:
    element = _section(section._replace(notes=["Shades are shares of the true class."]), "matrix")
    element.set("style", f"--columns:{len(section.header) - 1}")
    if sum(map(len, section.header[1:])) > 60:
        element.set("class", "upright")
    for heading in element.findall(".//thead//th")[1:]:
        # A table cell cannot be turned on its side reliably, but what is in it can.
        heading.append(tag("span", heading.text or ""))
        heading.text = None
    for true, (row, amounts) in enumerate(
        zip(element.iterfind(".//tbody/tr"), counts, strict=True)
    ):
        total = sum(map(abs, amounts))
        for predicted, (cell, amount) in enumerate(zip(row.iterfind("td"), amounts, strict=True)):
            cell.set("class", "empty" if amount == 0 else "right" if true == predicted else "wrong")
            cell.set("style", f"--share:{abs(amount) / total if total else 0:.3f}")
    return element


def _curve(trace: Trace, digits: int) -> Element:
    value = wording.figure(trace.value, digits)
    caption = f"{Metric(trace.metric).title} {value}. Dashed: {trace.baseline_name.lower()}."
    if trace.dots is not None:
        caption += " Larger dots hold more rows."
    return tag("section", tag("h2", trace.title), svg.chart(trace), _note(caption))
