"""HTML as a tree. No markup is ever put together from strings, so all text is escaped."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, tostring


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


def for_notebook(*content: Element) -> str:
    # These classes keep MathJax from reading a label's dollar signs as a formula.
    return serialized(tag("div", *content, class_="tex2jax_ignore mathjax_ignore"))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], words: int) -> Element:
    """The first `words` columns name a row, and the others hold its numbers."""
    headings = [
        tag("th", heading, scope="col", class_="words" if place < words else "number")
        for place, heading in enumerate(header)
    ]
    lines = [
        tag(
            "tr",
            *(tag("th", cell, scope="row") for cell in row[:words]),
            *(tag("td", cell) for cell in row[words:]),
        )
        for row in rows
    ]
    return tag("table", tag("thead", tag("tr", *headings)), tag("tbody", *lines))
