"""Where archiving has got to."""

from datetime import datetime

from pydantic import Field

from notion_fleet.base.store.record import Record
from notion_fleet.notion.layouts import DatabaseName


class Bookmark(Record):
    """How far a walk through the digest databases has come, by the pages' creation time."""

    pk, sk = "BOOKMARKS", "{walk}"
    walk: str = "retention"
    reached: dict[DatabaseName, datetime] = Field(default_factory=dict)
    obstacle: str | None = None  # what stopped the last walk, if a person must remove it
