"""Matches a glob against the folders of any store."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import NamedTuple

from .job_marks import MARK
from .stores import Entry, Store

_WILDCARD = re.compile(r"[*?[]")


class Match(NamedTuple):
    path: str
    entry: Entry
    is_set_aside: bool = False
    """Whether a wildcard stood for a name that starts with `_`, which is not read unasked."""


def is_set_aside(name: str) -> bool:
    return name.startswith("_") and "=" not in name


def matching(store: Store, pattern: str, listed: list[str]) -> Iterator[Match]:
    """As in a shell, `**` is any depth of folders, and a wildcard matches no leading dot.

    Nor does it match a job's marks. The folders that it looks into are added to `listed`.
    """
    parts: list[str] = []
    while _WILDCARD.search(pattern):
        folder, part = store.split(pattern)
        if folder == pattern:  # The name of a bucket is no pattern.
            return
        pattern, parts = folder, [part, *parts]
    seen = set()

    def below(at: Match, parts: list[str]) -> Iterator[Match]:
        if not parts:
            yield at
        elif at.entry.kind != "folder":
            return
        elif parts in ([""], ["**"]):  # The folder itself stands for all that is in it.
            yield at._replace(path=at.path or ".")
        elif not _WILDCARD.search(parts[0]):
            if entry := store.entry(path := store.join(at.path, parts[0])):
                yield from below(Match(path, entry, at.is_set_aside), parts[1:])
        elif (visit := (store.real(at.path), len(parts))) not in seen:  # Links can form a loop.
            seen.add(visit)
            listed.append(at.path)
            yield from within(at, *parts)

    def within(at: Match, part: str, *rest: str) -> Iterator[Match]:
        entries = store.entries(at.path, deep=part == "**")
        if part == "**":
            yield from below(at, [*rest])
        for name, entry in entries.items():
            is_hidden = MARK.fullmatch(name) or (name.startswith(".") and not part.startswith("."))
            if not is_hidden and fnmatch(name, part):
                is_aside = at.is_set_aside or (is_set_aside(name) and not part.startswith("_"))
                found = Match(store.join(at.path, name), entry, is_aside)
                yield from below(found, [part, *rest] if part == "**" else [*rest])

    if entry := store.entry(pattern or "."):
        yield from below(Match(pattern, entry), parts)
