"""The review queue. It has no expiry: only a person takes an item out."""

from datetime import datetime
from typing import Self

from pydantic import Field

from notion_fleet.base.store.record import Range, Record
from notion_fleet.base.times import HISTORY
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.reviews.rules.items import RaisedItems


class StoredRaisedItems(Record):
    pk, sk = "REVIEWS", "{raised.id}"
    raised: RaisedItems = Field(alias="sighting")


class OpenItemIndex(Record):
    """An agent's open items, so that one that is raised again is counted and not stored again."""

    pk, sk = "REVIEW-INDEX", "{agent_id}"
    agent_id: str
    repeats: dict[str, int] = Field(default_factory=dict)  # by item id


class StoredAnswer(Record):
    """What the operator said to an item, until a run of its agent has dealt with it."""

    pk, sk = "ANSWERS#{agent_id}", "{answered_at}#{item_id}"
    agent_id: str
    item_id: str
    description: str  # shortened
    raised_at: datetime
    written_in: DigestDatabase | None
    answer: str
    answered_at: datetime
    given_at: datetime | None = None  # the start of the first run that was given it

    @classmethod
    def of(cls, agent_id: str) -> Range[Self]:
        return Range(cls, f"ANSWERS#{agent_id}")

    @property
    def expires_at(self) -> datetime:
        return self.answered_at + HISTORY
