"""What the sync remembers. A `scope` is one Notion database and one GitHub server."""

from datetime import datetime
from typing import Self

from pydantic import Field

from notion_fleet.base.store.record import Range, Record
from notion_fleet.extras.github.rules.items import Item, stamp
from notion_fleet.extras.github.rules.sweeps import RepoProgress
from notion_fleet.notion.content import PageRef


class SyncedRepo(Record):
    pk, sk = "GITHUB#{scope}#REPOS", "{place.id}"
    scope: str
    place: RepoProgress

    @classmethod
    def of(cls, scope: str) -> Range[Self]:
        return Range(cls, cls.pk.format(scope=scope))


class SyncedRow(Record):
    pk, sk = "GITHUB#{scope}#ROWS", "{item.identity}"
    scope: str
    item: Item
    page: PageRef | None = None
    written: dict[str, str] = Field(default_factory=dict)  # the cells that Notion is sure to have
    # Until then, a write that got no answer may still be saved, or not show in a query.
    unsettled_until: datetime | None = None

    @classmethod
    def of(cls, scope: str) -> Range[Self]:
        return Range(cls, cls.pk.format(scope=scope))

    @classmethod
    def created_at(cls, scope: str, instant: datetime) -> Range[Self]:
        return Range(cls, cls.pk.format(scope=scope), f"{stamp(instant)}#", f"{stamp(instant)}$")


class RowOwner(Record):
    """Which item a row belongs to. A URL cannot tell, since repo names can be reused."""

    pk, sk = "GITHUB#{scope}#OWNERS", "{page_id}"
    scope: str
    page_id: str
    origin: str  # This is the item's `origin`.


class StaleCount(Record):
    """When stale GitHub items were last counted in full, for whichever agent."""

    pk, sk = "AUDITS", "STALE#{client_id}"
    client_id: str | None
    counted_at: datetime


class SpentMerges(Record):
    """The merges whose task has been closed once."""

    pk, sk = "AUDITS", "MERGES"
    ids: frozenset[str] = frozenset()


class GitHubRateLimit(Record):
    """No job may call GitHub before this time."""

    pk = "GITHUB-LIMIT"
    until: datetime
