"""Labels, keys and numbers as people read them."""

from collections.abc import Callable, Sequence
from typing import Any

from .._core import Metric
from .._inference.intervals import CONFIDENCE
from .._text import UNDEFINED, name, shortened

INTERVAL = f"{CONFIDENCE:.0%} interval"

_WIDEST_EDGE = 28


def group_name(by: Sequence[str], key: Sequence[Any]) -> str:
    return ", ".join(f"{name(column)}={name(part)}" for column, part in zip(by, key, strict=False))


def short_names(names: list[str]) -> list[str]:
    """Names for the edges of a matrix. They are cut short only if they still differ then."""
    short = [shortened(whole, _WIDEST_EDGE) for whole in names]
    return short if len(set(short)) == len(short) else names


def figure(value: float | None, digits: int) -> str:
    return UNDEFINED if value is None else f"{value:.{digits}f}"


def signed(value: float | None, digits: int) -> str:
    return UNDEFINED if value is None else f"{value:{'+' if value else 'z'}.{digits}f}"


def span(
    low: float | None,
    high: float | None,
    digits: int,
    number: Callable[[float | None, int], str] = figure,
) -> str:
    return "" if low is None else f"{number(low, digits)} to {number(high, digits)}"


def p_value(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    # What is below 0.05 is never rounded up to it.
    return "<0.0001" if value < 1e-4 else f"{min(value, 0.0499) if value < 0.05 else value:.4f}"


def metric(key: str) -> str:
    """Its title, for the middle of a sentence."""
    title = Metric(key).title
    return key if key.isalpha() and title == key.capitalize() else title


def joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quantity(value: float | None) -> str:
    """A count, or a sum of weights."""
    if value is None:
        return UNDEFINED
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.2f}" if value == 0 or 0.1 <= abs(value) < 1e15 else f"{value:.3g}"


def counted(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def extent(rows: int, dropped: int, weighted: bool) -> str:
    text = counted(rows, "weighted row" if weighted else "row")
    return f"{text} ({dropped:,} dropped)" if dropped else text


def class_count(count: int, multilabel: bool) -> str:
    return counted(count, "class", "classes") + (" (multilabel)" if multilabel else "")


def grouping(by: Sequence[str]) -> str:
    return f"by {' and '.join(map(name, by))}"
