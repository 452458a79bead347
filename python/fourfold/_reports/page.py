"""A page that runs no script and asks for no other file, and the parts that any page has."""

from collections.abc import Iterable, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element

from .._core import VERSION
from .._markup import serialized, table, tag
from . import svg
from .section import Section

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def page(title: str, sentences: Iterable[str], *parts: Element) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        # Without an icon, a browser asks the server for one.
        tag("link", rel="icon", href="data:,"),
        tag("style", files(__package__).joinpath("page.css").read_text(encoding="utf-8")),
    )
    header = tag("header", tag("h1", title), *(tag("p", sentence) for sentence in sentences))
    main = tag("main", header, *parts, tag("footer", f"fourfold {VERSION}"))
    return f"<!DOCTYPE html>\n{serialized(tag('html', head, tag('body', main), lang='en'))}\n"


def note(text: str) -> Element:
    return tag("p", text, class_="note")


def panel(section: Section, anchor: str) -> Element:
    """The section in a box, or behind its title if it is folded."""
    box, heading = ("details", "summary") if section.is_folded else ("section", "h2")
    grid = table(section.headings or section.header, section.rows, section.text_columns)
    if section.weakest is not None:
        row = grid.findall("tbody/tr")[section.weakest]
        row.set("class", "weakest")
        row[section.text_columns - 1].set("data-mark", "weakest")
    for cell, title in zip(grid.iterfind("tbody/tr/th"), section.row_titles, strict=False):
        cell.attrib["title"], cell.text = cell.text or "", title
    if section.marks:
        _draw_marks(grid, section)
    columns = len(section.header)
    scrolling = [tag("div", grid, class_="scrolls", style=f"--columns:{columns}")] * bool(
        section.rows
    )
    return tag(box, tag(heading, section.title), *scrolling, *map(note, section.notes), id=anchor)


def _draw_marks(grid: Element, section: Section) -> None:
    """In a column of their own, after the names."""
    axis, *marks = svg.forest(section.marks)
    grid.findall("thead/tr")[0].insert(section.text_columns, tag("th", axis, class_="forest"))
    for row, mark, drawn in zip(grid.iterfind("tbody/tr"), section.marks, marks, strict=True):
        row.set("class", mark.outcome)
        row.insert(section.text_columns, tag("td", drawn, class_="forest"))


def verdict(tables: Sequence[Section], has_passed: bool) -> list[Element]:
    """One box for all that `gate_tables` gives."""
    if not tables:
        return []
    box = panel(tables[0], "gates")
    box.set("class", "pass" if has_passed else "fail")
    box.extend(panel(folded, f"gates-{place}") for place, folded in enumerate(tables[1:], 1))
    for row in box.iterfind(".//tbody/tr"):
        row.set("class", row[0].text or "")
    return [box]
