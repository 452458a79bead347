"""The report as one page."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from .._core import Metric
from .._inference.gates import Verdict
from .._markup import tag
from . import layout, svg, wording
from .gate_tables import gate_tables
from .model import Figure, Report
from .page import note, page, panel, verdict
from .section import Section
from .traces import Trace
from .weak_spots import WeakSpot, weak_spots


def as_html(report: Report, digits: int) -> str:
    amounts = layout.with_unanswered(report.matrix)
    return page(
        report.title or layout.TITLE,
        layout.overview(report),
        *verdict(gate_tables(report, digits), bool(Verdict(report.gates))),
        *_findings(report, digits),
        _headline(report, digits),
        tag("div", *map(_weak_spot, weak_spots(report, digits)), id="weakest", class_="beside"),
        tag(
            "div",
            *(_matrix(section, amounts) for section in layout.matrix(report)),
            *(panel(section, "confusions") for section in layout.mistakes(report)),
            *(panel(section, "classes") for section in layout.classes(report, digits)),
            class_="beside",
        ),
        tag("div", *(_curve(trace, digits) for trace in report.traces), class_="curves"),
        *(panel(section, "thresholds") for section in layout.best_thresholds(report, digits)),
        *(panel(section, "groups") for section in layout.groups(report, digits)),
    )


def _findings(report: Report, digits: int) -> Iterator[Element]:
    for anchor, section in layout.findings(report, digits).items():
        box = panel(section, anchor)
        if anchor.startswith("changes"):
            outcomes = [mark.outcome for mark in section.marks]
            box.set("class", f"verdict {'worse' if 'worse' in outcomes else outcomes[0]}")
        yield box
    if title := layout.own_title(report):
        yield tag("h2", title, id="own")


def _headline(report: Report, digits: int) -> Element:
    cards = [_card(metric, found, digits) for metric, found in report.figures.items()]
    notes = layout.metric_notes(report)
    if any(found.method for found in report.figures.values()):
        notes.insert(0, f"The range under a figure is its {wording.INTERVAL}.")
    return tag("div", tag("dl", *cards), *map(note, notes), id="metrics")


def _card(metric: str, found: Figure, digits: int) -> Element:
    return tag(
        "div",
        tag("dt", Metric(metric).title, title=metric),
        tag("dd", wording.figure(found.value, digits), class_="value"),
        tag("dd", layout.interval(found, digits), class_="interval"),
    )


def _weak_spot(spot: WeakSpot) -> Element:
    facts = f"{Metric(spot.metric).title} {spot.facts}"
    return tag("section", tag("p", f"Weakest {spot.kind}"), tag("h2", spot.name), tag("p", facts))


def _matrix(section: Section, counts: list[list[float]]) -> Element:
    key = "Blue: right, deeper for more of its class. Orange: wrong, deeper for a larger mistake."
    headings = ["Predicted →\nTrue ↓", *section.header[1:]]
    element = panel(section._replace(notes=[key], headings=headings), "matrix")
    if sum(max(map(len, heading.split())) for heading in section.header[1:]) > 60:
        element.set("class", "upright")
    for heading in element.findall(".//thead//th")[1:]:
        # A table cell cannot be turned on its side reliably, but what is in it can.
        heading.append(tag("span", heading.text or ""))
        heading.text = None
    mistakes = (own for true, row in enumerate(counts) for at, own in enumerate(row) if at != true)
    largest = max(map(abs, mistakes), default=0)
    for true, (row, amounts) in enumerate(
        zip(element.iterfind(".//tbody/tr"), counts, strict=True)
    ):
        total = sum(map(abs, amounts))
        for predicted, (cell, amount) in enumerate(zip(row.iterfind("td"), amounts, strict=True)):
            cell.set("class", "empty" if amount == 0 else "right" if true == predicted else "wrong")
            if amount:
                whole = total if true == predicted else largest
                cell.set("style", f"--shade:{abs(amount) / whole:.3f}")
    return element


def _curve(trace: Trace, digits: int) -> Element:
    value = wording.figure(trace.value, digits)
    caption = f"{Metric(trace.metric).title} {value}. Dashed: {trace.baseline_name.lower()}."
    if trace.dots is not None:
        caption += " Larger dots hold more rows."
    return tag("section", tag("h2", trace.title), svg.chart(trace), note(caption))
