"""A repo, an issue or a PR, and what its row is to say."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from notion_fleet.base.times import minute_of
from notion_fleet.base.value import Value
from notion_fleet.notion.rows import Row

GONE, TITLE = "Gone", "title"
# The sync writes only these columns and the title.
ROLES = ("type", "status", "repo", "url", "updated")

_ADDRESS = re.compile(r"(?:https?://)?(?:www\.)?(.*?)(?:/(?:issues|pull)/(\d+))?/?", re.DOTALL)


class Item(Value):
    id: int  # A repo and an issue can have the same id.
    repo_id: int
    number: int | None = None  # none for a repo
    created_at: datetime | None = None  # None for a repo
    title: str
    type: str
    status: str
    repo: str
    url: str
    updated_at: datetime

    @property
    def identity(self) -> str:
        """The key starts with the creation time, which is all that a transfer is sure to keep."""
        return f"{stamp(self.created_at) if self.created_at else 'repo'}#{self.id}"

    @property
    def origin(self) -> str:
        """This tells apart two items that have had the same URL, and survives a transfer."""
        return stamp(self.created_at) if self.created_at else self.identity

    @property
    def cells(self) -> dict[str, str]:
        cells = (self.type, self.status, self.repo, self.url, self.updated_at.isoformat())
        return {TITLE: self.title, **dict(zip(ROLES, cells, strict=True))}

    @property
    def is_gone(self) -> bool:
        return self.status == GONE

    def unlike(self, written: Mapping[str, str]) -> dict[str, str]:
        return {role: cell for role, cell in self.cells.items() if written.get(role) != cell}

    def shown_by(self, row: Row) -> dict[str, str]:
        """Gives the item's cells that the row already holds."""
        updated = row.time("updated", ZoneInfo("UTC"))
        # A person sets this status, as the audit suggests.
        is_shelved = row.has("status", "Archived")
        holds = {
            TITLE: row.title == self.title,
            "type": row.has("type", self.type),
            "status": row.has("status", self.status) or (is_shelved and self.status != "Open"),
            "repo": row.text("repo") == self.repo,
            "url": row.text("url") == self.url,
            "updated": updated is not None and minute_of(updated) == minute_of(self.updated_at),
        }
        return {role: cell for role, cell in self.cells.items() if holds[role]}


@dataclass(frozen=True)
class Repo:
    item: Item
    open_items: int | None  # issues and PRs, as GitHub counts them
    is_private: bool

    @property
    def id(self) -> int:
        return self.item.id

    @property
    def name(self) -> str:
        return self.item.repo


def address(url: str) -> str:
    """Normalises a link to an item. GitHub also serves a PR under /issues/."""
    match = _ADDRESS.fullmatch(url.strip().lower())
    assert match  # every part of the pattern is optional
    return f"{match[1]}#{match[2] or ''}"


def stamp(instant: datetime) -> str:
    return f"{instant.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
