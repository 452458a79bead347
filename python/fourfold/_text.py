"""Showing users' text in a terminal or on a page."""

from ._core import display_width

UNDEFINED = "n/a"
NO_ANSWER = "(no answer)"
_NO_KEY = "(missing)"


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that it cannot steer a terminal."""
    return text if text.isprintable() else text.translate(_ESCAPES)


def name(label: object) -> str:
    """A label or key, in quotes where it could not be seen or told from another otherwise."""
    if label is None:
        return _NO_KEY
    text = printable(str(label))
    return f'"{text}"' if text in ("", _NO_KEY, NO_ANSWER) or text != text.strip() else text


def shortened(text: str, width: int) -> str:
    """The text without its middle if it is wider, since long names often differ at the end."""
    if display_width(text) <= width:
        return text
    cuts = (f"{text[:kept]}…{text[-kept:]}" for kept in range((width - 1) // 2, 0, -1))
    return next((cut for cut in cuts if display_width(cut) <= width), "…")


def amount(value: float, digits: int) -> str:
    """A count or a sum of weights, without the noise at the end of a long float."""
    exact = str(value)
    if isinstance(value, int) or len(exact) <= 9:
        return exact
    return f"{value:.{digits}f}" if 0.1 <= abs(value) < 1e15 else f"{value:.3g}"


_BIDIRECTIONAL = [*range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {
    code: ascii(chr(code))[1:-1] for code in [*range(0x20), *range(0x7F, 0xA0), *_BIDIRECTIONAL]
}
