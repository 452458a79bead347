"""How a name, or a glob, is matched to the names of a source's columns."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

_OF_AN_ID = re.compile(r"(?i:(?:[^.]*[-_ ])?(?:idx?|[ug]?uid))|[^.]*[a-z](?:Id|ID)")


def places_by_name(names: Iterable[Any]) -> dict[Any, list[int]]:
    places = defaultdict(list)
    for place, name in enumerate(names):
        places[name].append(place)
    return dict(places)


def matcher(available: Iterable[Any]) -> Callable[[str], list[int]]:
    """Finds the columns of a name or, failing that, of that name in another case or spacing."""
    names = list(map(str, available))
    exact, loosely = places_by_name(names), cache(lambda: places_by_name(map(loose, names)))
    return lambda name: exact.get(name) or loosely().get(loose(name), [])


def matches(name: str, available: Iterable[Any]) -> list[int]:
    return matcher(available)(name)


def loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).lstrip("\ufeff").strip().casefold()


def names_an_id(name: str) -> bool:
    """As `id`, `uuid`, `doc_id` and `ImageId` do."""
    return bool(_OF_AN_ID.fullmatch(name.strip()))


def globbed(glob: str, available: Iterable[Any]) -> list[str]:
    """Only `*` is special, since names such as `p[cat]` have the other marks."""
    pattern = glob.replace("[", "[[]").replace("?", "[?]")
    names = dict.fromkeys(str(name).strip() for name in available)
    exact = [name for name in names if fnmatchcase(name, pattern)]
    return exact or [name for name in names if fnmatchcase(loose(name), loose(pattern))]
