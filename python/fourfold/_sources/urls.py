"""Takes the URL of an object store apart, to keep its secrets out of messages and saved files."""

import re
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
# A secret may hold a slash that was not escaped. Only on Azure can a colon lead to a port.
_LOGIN = re.compile(r"([^/@:]*):(.*?)@(?=[^/@]*(?:/|$))", re.DOTALL)
_PORT = re.compile(r"[^/@:]*:\d+/")
# Any other question mark is part of a pattern.
_QUERY = re.compile(r"\?(?=[\w-]+=)")
_QUERY_IN_TEXT = re.compile(r"\?[\w-]+=[^\s'\"]*")


class Url(NamedTuple):
    scheme: str
    user: str
    secret: str
    host: str
    """The bucket or, on Azure, the container and the account."""
    path: str
    """As the store lists it, with nothing escaped."""
    query: str

    @classmethod
    def of(cls, source: str) -> Self | None:
        if (start := _SCHEME.match(source)) is None:
            return None
        scheme, rest, user, secret = start[1].lower(), source[start.end() :], "", ""
        rest, query = [*_QUERY.split(rest, maxsplit=1), ""][:2]
        has_port = not scheme.startswith(("s3", "g")) and _PORT.match(rest)
        if not has_port and (login := _LOGIN.match(rest)):
            user, secret, rest = login[1], login[2], rest[login.end() :]
        host, _, path = rest.partition("/")
        return cls(scheme, user, secret, host, path, query)

    @property
    def root(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def shown(self) -> str:
        return f"{self.root}/{self.path}".rstrip("/")

    @property
    def connection(self) -> str:
        """All but the path, secrets included."""
        login = f"{self.user}:{self._escaped_secret}@" if self.secret else ""
        return f"{self.scheme}://{login}{self.host}" + (f"/?{self.query}" if self.query else "")

    @property
    def _escaped_secret(self) -> str:
        return quote(unquote(self.secret), safe="")

    def without_secrets(self, text: str) -> str:
        """Libraries quote the URL that failed."""
        text = _QUERY_IN_TEXT.sub("", text.replace(self.connection, self.root))
        for secret in (self.secret, self._escaped_secret, unquote(self.secret)):
            text = text.replace(secret, "***") if secret else text
        return text

    def __repr__(self) -> str:
        return self.shown


def shown(source: str) -> str:
    """A path as it is, and a URL without its login and its query."""
    return source if (url := Url.of(source)) is None else url.shown
