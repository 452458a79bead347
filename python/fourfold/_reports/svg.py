"""Curves and changes as inline SVG."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_UP, Context
from xml.etree.ElementTree import Element

from .._markup import tag
from .section import Mark
from .traces import Trace

LEFT, TOP, SIDE = 48, 8, 250
WIDTH, HEIGHT = LEFT + SIDE + 12, TOP + SIDE + 44
TICKS = (0, 0.25, 0.5, 0.75, 1)


def chart(trace: Trace) -> Element:
    svg = tag("svg", viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label=trace.title)
    for tick in TICKS:
        svg.append(_line((tick, tick), (0, 1), "grid"))
        svg.append(_line((0, 1), (tick, tick), "grid"))
        svg.append(tag("text", f"{tick:g}", x=_across(tick), y=_up(0) + 17))
        svg.append(tag("text", f"{tick:g}", x=LEFT - 6, y=_up(tick) + 4, class_="end"))
    svg.append(tag("text", trace.x_name, x=_across(0.5), y=HEIGHT - 8))
    svg.append(tag("text", trace.y_name, transform=f"translate(11 {_up(0.5)}) rotate(-90)"))
    svg.append(_line((0, 1), trace.baseline, "baseline"))
    x, y = trace.x.tolist(), trace.y.tolist()
    svg.append(_line(x, y, "curve" if trace.dots is None else "link"))
    if trace.dots is not None:
        for across, up, radius in zip(map(_across, x), map(_up, y), trace.dots, strict=True):
            svg.append(tag("circle", cx=across, cy=up, r=f"{7 * radius:.1f}"))
    return svg


def forest(marks: Sequence[Mark]) -> list[Element]:
    """An axis, and then each change as a dot on its interval, beside a line at zero."""
    reach = max((abs(end) for mark in marks for end in mark[:3] if end), default=1.0)
    reach = float(Context(1, ROUND_UP).create_decimal(repr(reach)))

    def across(value: float) -> str:
        return f"{50 + 46 * value / reach:.1f}%"

    ticks = [(-reach, "start"), (0, "middle"), (reach, "end")]
    texts = (
        tag("text", f"{at:+g}" if at else "0", x=across(at), y=20, class_=it) for at, it in ticks
    )
    drawn = [tag("svg", *texts, aria_hidden="true")]
    for change, low, high, _ in marks:
        parts = [tag("line", x1="50%", x2="50%", y1=0, y2="100%", class_="zero")]
        if low is not None and high is not None:
            parts.append(tag("line", x1=across(low), x2=across(high), y1="50%", y2="50%"))
        if change is not None:
            parts.append(tag("circle", cx=across(change), cy="50%", r=4))
        drawn.append(tag("svg", *parts, aria_hidden="true"))
    return drawn


def _across(x: float) -> float:
    return round(LEFT + x * SIDE, 1)


def _up(y: float) -> float:
    return round(TOP + (1 - y) * SIDE, 1)


def _line(x: Iterable[float], y: Iterable[float], style: str) -> Element:
    points = (f"{_across(a):g},{_up(b):g}" for a, b in zip(x, y, strict=True))
    return tag("polyline", points=" ".join(points), class_=style)
