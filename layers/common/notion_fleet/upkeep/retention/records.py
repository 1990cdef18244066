"""Where archiving has got to."""

from datetime import datetime

from pydantic import Field

from notion_fleet.base.store.record import Record
from notion_fleet.notion.layouts import DatabaseName


class Bookmark(Record):
    """The point that a walk through the digest databases has reached, by creation time."""

    pk, sk = "BOOKMARKS", "{walk}"
    walk: str = "retention"
    reached: dict[DatabaseName, datetime] = Field(default_factory=dict)
    obstacle: str | None = None  # This stopped the last walk, and a person must remove it.
