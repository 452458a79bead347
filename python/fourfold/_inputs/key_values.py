"""The key that a value stands for, and the order of keys.

Text, booleans and whole numbers are keys as they are. Any other value becomes text, in one spelling
whatever its unit, scale or container. A column's *style* remembers what such text stands for.
"""

import datetime
import heapq
import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from .adapters import is_instance

type Spelling = Literal["time", "zoned time", "decimal", "duration"]
type Style = Spelling | list[Any] | None
"""A list is the order of a column's categories. It is empty once two batches disagree on that."""

SPELLINGS = ("time", "zoned time", "decimal", "duration")

_CLOCK = r"(\d\d)(?::(\d\d)(?::(\d\d)(?:\.(\d+))?)?)?"
_TIME_OF_DAY = re.compile(_CLOCK, re.ASCII)
_INSTANT = re.compile(
    rf"(\d{{4}}-\d\d(?:-\d\d)?)(?:[T ]{_CLOCK} ?(Z|UTC|[-+]\d\d(?::?\d\d){{0,2}})?)?", re.ASCII
)
_DECIMAL = re.compile(r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d{1,3})?", re.ASCII)


def spelling_of(value: object) -> Spelling | None:
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return "duration"
    if isinstance(value, datetime.date | datetime.time | np.datetime64):
        return "time"
    return "decimal" if isinstance(value, Decimal) else None


def is_written_out(value: object) -> bool:
    return (
        spelling_of(value) is not None
        or is_instance(value, "pandas", "Period", "Interval")
        or is_instance(value, "uuid", "UUID")
    )


def key_of(value: Any, style: Style = None) -> Any:
    """The key of a value. With a column's style, text is read as the value that it spells."""
    spelling = spelling_of(value)
    if spelling is not None and value != value:
        return None
    if spelling == "duration":
        return _decimal(str(_seconds(value))) + "s"
    if style == "duration" and isinstance(value, str) and _DECIMAL.fullmatch(value):
        raise ValueError(
            f"The key {value!r} has no unit, so it cannot join keys that are durations."
        )
    if spelling == "time" or (style in ("time", "zoned time") and isinstance(value, str)):
        return _time(str(value))
    if spelling == "decimal" or (style == "decimal" and isinstance(value, str | int | float)):
        return None if value != value else _decimal(str(value))
    return str(value) if is_written_out(value) else value


def spells_a_time(text: str) -> bool:
    """Whether text from a file without types is a whole date, an instant or a time of day."""
    if instant := _INSTANT.fullmatch(text):
        return len(instant[1]) == len("2027-01-31")
    return (clock := _TIME_OF_DAY.fullmatch(text)) is not None and clock[3] is not None


def style_of_times(keys: Iterable[Any]) -> Spelling | None:
    """Whether these keys have a time zone. One without cannot be told from any that has one."""
    times = {key.endswith("+00:00"): key for key in keys if key and spells_a_time(str(key))}
    if len(times) > 1:
        raise ValueError(
            f"The key {times[True]!r} has a time zone, and {times[False]!r} has none. Give all "
            "keys one, or none."
        )
    return None if not times else "zoned time" if True in times else "time"


def _decimal(text: str) -> str:
    if not _DECIMAL.fullmatch(text):
        return text
    plain = f"{Decimal(text):f}"
    plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
    return "0" if plain == "-0" else plain


def _seconds(duration: Any) -> Decimal:
    exact = duration.to_timedelta64() if hasattr(duration, "to_timedelta64") else duration
    exact = np.timedelta64(exact)
    if np.datetime_data(exact.dtype)[0] in ("Y", "M"):
        raise ValueError("A key in years or months has no one length. Convert it to days.")
    whole, rest = divmod(exact, np.timedelta64(1, "s"))
    return int(whole) + Decimal(int(rest // np.timedelta64(1, "ns"))).scaleb(-9)


def _time(text: str) -> str:
    """Midnight is its date, and an instant with a time zone is in UTC."""
    if (instant := _INSTANT.fullmatch(text)) is None:
        clock = _TIME_OF_DAY.fullmatch(text)
        return _clock(*clock.groups()) if clock and clock[2] else text
    day, hour, minute, second, fraction, zone = instant.groups()
    day = day if day.count("-") == 2 else f"{day}-01"
    if zone is None:
        clock_text = _clock(hour, minute, second, fraction)
        return day if clock_text == "00:00:00" else f"{day} {clock_text}"
    offset = "Z" if zone == "UTC" else zone
    try:
        local = datetime.datetime.fromisoformat(f"{day} {_clock(hour, minute, second, '')}{offset}")
        day, clock_text = local.astimezone(datetime.UTC).isoformat()[:19].split("T")
    except ValueError, OverflowError:
        return text
    hour, minute, second = clock_text.split(":")
    return f"{day} {_clock(hour, minute, second, fraction)}+00:00"


def _clock(hour: str | None, minute: str | None, second: str | None, fraction: str | None) -> str:
    whole = ":".join(part or "00" for part in (hour, minute, second))
    return f"{whole}.{digits}" if (digits := (fraction or "").rstrip("0")) else whole


def joined_style(first: Style, second: Style, name: str) -> Style:
    """The style of the key column `name`, once it holds the keys of both."""
    if first is None or second is None or first == second:
        return second if first is None else first
    if isinstance(first, list) and isinstance(second, list):
        return list(_joined_order(tuple(first), tuple(second)))
    if isinstance(first, list) or isinstance(second, list):
        return second if isinstance(first, list) else first
    raise ValueError(
        f"The key {name!r} is a {first} in some rows and a {second} in others. Give it one type."
    )


@lru_cache(16)
def _joined_order(*orders: tuple[Any, ...]) -> tuple[Any, ...]:
    """One order that keeps all of these, or none if they contradict each other."""
    from graphlib import CycleError, TopologicalSorter

    if not all(orders):
        return ()
    graph = TopologicalSorter[Any]()
    for order in orders:
        for place, key in enumerate(order):
            graph.add(key, *order[max(place - 1, 0) : place])
    try:
        graph.prepare()
    except CycleError:
        return ()
    ready: list[tuple[str, Any]] = []
    joined = []
    while graph.is_active():
        for key in graph.get_ready():
            heapq.heappush(ready, (repr(key), key))
        joined.append(heapq.heappop(ready)[1])
        graph.done(joined[-1])
    return tuple(joined)


def group_order(columns: Sequence[list[Any]], styles: Sequence[Style]) -> list[int] | None:
    """The places of the groups in the order that their styles give. None if that is as they are."""
    rankings = list(map(_ranking, styles))
    if not any(rankings):
        return None
    ranks = []
    for keys, rank in zip(columns, rankings, strict=True):
        # Keys without a rank follow those with one, and a null key comes last.
        own = {key: rank(key) if rank else None for key in keys if key is not None}
        rising = sorted(own, key=lambda key: (own[key] is None, own[key] or 0, key))
        places = {key: place for place, key in enumerate(rising)}
        ranks.append([places.get(key, len(places)) for key in keys])
    return list(np.lexsort(ranks[::-1]).tolist())


def _ranking(style: Style) -> Callable[[Any], Any] | None:
    if isinstance(style, list):
        return {key: place for place, key in enumerate(style)}.get
    return _size if style in ("decimal", "duration") else None


def _size(key: Any) -> Decimal | None:
    number = str(key).removesuffix("s")
    return Decimal(number) if _DECIMAL.fullmatch(number) else None
