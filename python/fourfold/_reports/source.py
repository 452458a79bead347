"""Where the rows came from, in words that are safe to pass around."""

import os
import re

from .._errors import ArgumentError
from .._sources.urls import Url
from .._text import printable
from .._types import Source

MOST_SOURCES = 3

_URL_START = re.compile(r"(?<![A-Za-z0-9+.-])(?=[A-Za-z][A-Za-z0-9+.-]+://)")
_CUT_LOGIN = re.compile(r"[^\[;]*:(?!\d+\b).*")
_AZURE = ("abfs", "wasb")


def source_text(source: Source) -> str:
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not all(isinstance(own, str | os.PathLike) for own in sources):
        raise ArgumentError("source has to be text, a path or a list of them.")
    text = ", ".join(_without_secrets(str(own)) for own in sources[:MOST_SOURCES])
    more = len(sources) - MOST_SOURCES
    return printable(f"{text} and {more:,} more" if more > 0 else text)


def _without_secrets(text: str) -> str:
    return "".join(map(_shown, _URL_START.split(text)))


def _shown(text: str) -> str:
    """A URL of any scheme, without its login, query and fragment."""
    if (url := Url.of(text)) is None:
        return text
    # A token can be all of a login. On Azure, a container's name stands there.
    host = url.host if url.scheme.startswith(_AZURE) else url.host.rpartition("@")[2]
    # A question mark in a password ends the URL within its login.
    if "@" in url.query and _CUT_LOGIN.fullmatch(host):
        return f"{url.scheme}://…"
    # On an object store, a question mark that `Url` leaves is part of a pattern.
    end = "[?#;]" if url.scheme.startswith("http") else r"#|;\w+="
    return re.split(end, f"{url.scheme}://{host}/{url.path}", maxsplit=1)[0].rstrip("/")
