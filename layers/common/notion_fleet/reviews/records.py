"""The review queue. It has no expiry: only a person takes an item out."""

from datetime import datetime
from typing import Self

from pydantic import Field

from notion_fleet.base.store.record import Key, Range, Record, sortable
from notion_fleet.base.times import HISTORY
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.reviews.rules.items import RaisedItems, ReviewItem


class StoredRaisedItems(Record):
    pk, sk = "REVIEWS", "{raised.id}"
    raised: RaisedItems = Field(alias="sighting")


class OpenItemIndex(Record):
    """An agent's open items, so that one that is raised again is counted and not stored again."""

    pk, sk = "REVIEW-INDEX", "{agent_id}"
    agent_id: str
    repeats: dict[str, int] = Field(default_factory=dict)  # These are by item id.


class StoredAnswer(Record):
    """The operator's answer to an item, kept until a run of its agent has dealt with it."""

    pk, sk = "ANSWERS#{agent_id}", "{answered_at}#{item_id}"
    agent_id: str
    item_id: str
    description: str  # This is shortened.
    raised_at: datetime
    written_in: DigestDatabase | None
    answer: str
    answered_at: datetime
    given_at: datetime | None = None  # The first run that was given it started then.

    @classmethod
    def of(cls, agent_id: str) -> Range[Self]:
        return Range(cls, f"ANSWERS#{agent_id}")

    @property
    def expires_at(self) -> datetime:
        return self.answered_at + HISTORY


class ResolvedItem(Record):
    """An item that was taken out of the queue. It is kept whole, so that it can be reopened."""

    pk, sk = "RESOLVED-REVIEWS", "{resolved_at}#{item_id}"
    item_id: str
    raised: RaisedItems  # It has only this item's description.
    times_raised: int = 1
    resolved_at: datetime
    answer: str | None = None
    answered_at: datetime | None = None

    @classmethod
    def since(cls, since: datetime | None) -> Range[Self]:
        return Range(cls, cls.pk, sortable(since) if since else None)

    @property
    def item(self) -> ReviewItem:
        return ReviewItem(self.item_id, self.raised.descriptions[0], self.raised, self.times_raised)

    @property
    def answer_key(self) -> Key[StoredAnswer]:
        return StoredAnswer.at(self.raised.agent_id, self.answered_at, self.item_id)

    @property
    def expires_at(self) -> datetime:
        return self.resolved_at + HISTORY
