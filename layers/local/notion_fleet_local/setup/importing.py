"""Filling the history from the digests that are already in Notion."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache

import httpx

from notion_fleet.base.clock import Clock
from notion_fleet.base.proxy import EnvironmentTransport
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.pages.ingest import ingest, known_pages
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.notion.rows import Row, When
from notion_fleet.runtime import Runtime

# This stays under Notion's three calls a second, and leaves room for the agents' calls.
_SECONDS_BETWEEN_CALLS = 0.4
_SECONDS_FOR_A_PAGE = 300  # This is enough to sit out a long Retry-After.
_SECONDS_FOR_A_LIST = 3600


class _Paced(EnvironmentTransport):
    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self._clock, self._next_at = clock, 0.0

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        self._clock.sleep(max(self._next_at - self._clock.monotonic(), 0))
        self._next_at = self._clock.monotonic() + _SECONDS_BETWEEN_CALLS
        return super().handle_request(request)


@dataclass(frozen=True)
class Import:
    """A page is recorded in one write, so stopping anywhere and starting again loses nothing."""

    runtime: Runtime
    unread: list[tuple[Agent, Row]]
    already_known: int

    @classmethod
    def plan(cls, runtime: Runtime, days: int) -> "Import":
        runtime = replace(runtime, transport=cache(lambda: _Paced(runtime.clock)))
        invocation = runtime.begin(_SECONDS_FOR_A_LIST)
        digests = {
            row.page.id: (agent, row)
            for name in invocation.databases_in_use
            for row in _rows(runtime, name, invocation.now - timedelta(days=days))
            if (agent := invocation.fleet.author_of(row.title, name))
        }
        known = known_pages(invocation.store, (row for _, row in digests.values()))
        return cls(runtime, [each for id_, each in digests.items() if id_ not in known], len(known))

    def ingest(self, agent: Agent, row: Row) -> None:
        ingest(self.runtime.begin(_SECONDS_FOR_A_PAGE), agent, row, "imported")


def _rows(runtime: Runtime, name: DigestDatabase, since: datetime) -> Iterator[Row]:
    """Yields the rows oldest first. Where Notion cuts a query off, the next one goes on."""
    database = runtime.begin(_SECONDS_FOR_A_LIST).notion.database(name)
    reached = since
    for page in database.result_pages(When("created", "on_or_after", since)):
        yield from page.rows
        reached = max([reached, *(row.created_at for row in page.rows)])
        if page.incomplete:
            if reached == since:
                raise database.incomplete()
            yield from _rows(runtime, name, reached)
            return
