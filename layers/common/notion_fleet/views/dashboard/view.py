"""How a page is declared, and what it is given. Each module in pages/ declares some."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urlencode

from notion_fleet.base.errors import FleetError
from notion_fleet.contract.panel import Ask, Values
from notion_fleet.runtime import Invocation
from notion_fleet.views.dashboard.recent_runs import RECENT_RUNS, RecentRuns

_LISTED_AT_FIRST = {"runs": RECENT_RUNS, "resolved": 20}
_LISTED_AT_MOST = {"resolved": 100}


class NotFound(FleetError):
    def __init__(self, message: str, heading: str = "No such agent") -> None:
        super().__init__(message)
        self.heading = heading


class Backend(Protocol):
    """The way by which the pages reach the fleet."""

    @property
    def ask(self) -> Ask: ...

    def begin(self) -> Invocation: ...


@dataclass(frozen=True)
class PageRequest:
    query: Mapping[str, str]
    ask: Ask
    invocation: Invocation
    recent_runs: RecentRuns

    def limit(self, list_name: str) -> int:
        """Says how many entries of that list the address asks for."""
        asked, first = self.query.get(list_name, "")[:4], _LISTED_AT_FIRST.get(list_name, 5)
        return min(max(int(asked), first), _most(list_name)) if asked.isdecimal() else first

    def with_more(self, list_name: str) -> str | None:
        """Gives the query that asks for more of that list, if it can take more."""
        limit, most = self.limit(list_name), _most(list_name)
        query = urlencode({**self.query, list_name: min(limit * 5, most)})
        return f"?{query}" if limit < most else None


@dataclass(frozen=True)
class View:
    path: str  # This is the path below /dashboard.
    template: str
    gather: Callable[[PageRequest], Values]
    tab: str | None = None  # This is its name in the navigation, if it is listed there.
    is_live: bool = True  # A page that is one form does not refresh itself.


def agent_page(name: str) -> str:
    return f"/agent?{urlencode({'name': name})}"


def _most(list_name: str) -> int:
    return _LISTED_AT_MOST.get(list_name, 500)
