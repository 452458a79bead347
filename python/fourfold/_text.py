"""Showing users' text in a terminal."""


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that it cannot steer a terminal."""
    return text if text.isprintable() else text.translate(_ESCAPES)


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
