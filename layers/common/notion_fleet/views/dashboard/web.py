"""A browser's request and our answer, whatever carries them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from notion_fleet.contract.panel import Form

HOME = "/dashboard"


@dataclass(frozen=True)
class Visit:
    method: str
    path: str
    raw_query: str
    headers: Mapping[str, str]  # The names are in lower case.
    body: bytes = b""
    cookies: Sequence[str] = ()  # Each has the form name=value.
    prefix: str = ""  # A proxy puts this path, such as /fleet, before ours.

    @property
    def home(self) -> str:
        """Gives the dashboard's path as the browser knows it."""
        return self.prefix + HOME

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.raw_query))

    @property
    def form(self) -> Form:
        sent = parse_qsl(self.body.decode(errors="replace"))
        return Form({name: value.replace("\r\n", "\n") for name, value in sent})

    @property
    def is_to_loopback(self) -> bool:
        return is_loopback(self.headers.get("host", ""))

    @property
    def is_from_another_site(self) -> bool:
        """A client that sends neither header is no browser, so no other site can drive it."""
        if site := self.headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        origin = self.headers.get("origin")
        return origin is not None and origin.partition("://")[2] != self.headers.get("host")

    def cookie(self, name: str) -> str:
        pairs = (each.partition("=") for each in self.cookies)
        return next((value for key, _, value in pairs if key == name), "")


@dataclass(frozen=True)
class Page:
    status: int
    body: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    cookies: Sequence[str] = ()


def redirect(path: str, *cookies: str) -> Page:
    return Page(303, headers={"Location": path, "Cache-Control": "no-store"}, cookies=cookies)


def is_loopback(host_and_port: str) -> bool:
    try:
        return urlsplit(f"//{host_and_port}").hostname in ("127.0.0.1", "localhost", "::1")
    except ValueError:
        return False
