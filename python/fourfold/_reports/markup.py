"""HTML as a tree. No markup is ever put together from strings, so all text is escaped."""

from xml.etree.ElementTree import Element, tostring

from .layout import Section


def tag(name: str, /, *content: Element | str, **attributes: object) -> Element:
    """An element with text or children. `class_` and `aria_label` become class and aria-label."""
    element = Element(
        name, {key.rstrip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    )
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend(part for part in content if isinstance(part, Element))
    return element


def serialized(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")


def table(section: Section) -> Element:
    words = section.text_columns
    header = [
        tag("th", heading, scope="col", class_="words" if place < words else "number")
        for place, heading in enumerate(section.header)
    ]
    rows = [
        tag(
            "tr",
            *(tag("th", cell, scope="row") for cell in row[:words]),
            *(tag("td", cell) for cell in row[words:]),
        )
        for row in section.rows
    ]
    return tag("table", tag("thead", tag("tr", *header)), tag("tbody", *rows))
