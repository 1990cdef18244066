"""Writes on their way to Notion, and the pages that we know."""

from datetime import datetime, timedelta
from typing import Self

from pydantic import Field

from notion_fleet.base.store.record import Record
from notion_fleet.base.times import HISTORY, is_pending
from notion_fleet.notion.content import Block, PageRef
from notion_fleet.notion.layouts import DatabaseName
from notion_fleet.notion.rows import Row
from notion_fleet.outbox.rules import NewPage, NotionWrite, Receipt

LEASE = timedelta(seconds=60)
LONGEST_PAUSE = timedelta(minutes=50)  # With a run every five minutes, this is under an hour.


class DeliveryRecord(Record):
    """The write while it waits, and its receipt afterwards. With neither, it was discarded."""

    pk = "DELIVERY#{id}"
    id: str
    accepted_at: datetime
    write: NotionWrite | None = Field(default=None, alias="order")
    receipt: Receipt | None = None
    closed_at: datetime | None = None

    @property
    def page(self) -> PageRef | None:
        return self.receipt.page if self.receipt else None

    @property
    def expires_at(self) -> datetime | None:
        return self.closed_at + HISTORY if self.closed_at else None


class DeliveryProgress(Record):
    """The progress of a waiting delivery. It is a record apart, so the outbox is cheap to list."""

    pk, sk = "OUTBOX", "{id}"
    id: str
    agent_id: str | None
    database: DatabaseName
    title: str
    # This fingerprint of its first lines identifies the page until its id is known.
    opening: str | None
    accepted_at: datetime
    follows: str | None = None  # That delivery must reach Notion first.

    leased_until: datetime | None = None
    # A write may have been saved, and may not show yet.
    outcome_unknown_until: datetime | None = Field(default=None, alias="in_doubt_until")
    is_resent: bool = False  # Its page was not found in time, and may yet show beside the new one.
    page: PageRef | None = None
    added_to_page_since: datetime | None = None  # It is set if the page is an earlier delivery's.
    done: int = 0  # This counts the blocks or edits that are written.
    left_out: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    attempts: int = 0
    last_attempt_at: datetime | None = None
    not_before: datetime | None = None
    cause: str | None = None
    notion_said: str = ""  # This can echo the content, so only the operator is shown it.
    needs_person: bool = False
    # Notion refuses this delivery alone, so those that follow it do not wait.
    is_set_aside: bool = False

    @property
    def is_edits(self) -> bool:
        return self.opening is None

    def is_leased(self, now: datetime) -> bool:
        return is_pending(self.leased_until, now, LEASE)

    def is_due(self, now: datetime) -> bool:
        return not (self.is_leased(now) or is_pending(self.not_before, now, LONGEST_PAUSE))


class ResentPage(Record):
    """A page that was written a second time, while the first may still show."""

    pk, sk = "RESENT", "{page_id}"
    page_id: str
    database: DatabaseName
    text: str  # This is the fingerprint of the blocks that the page was created with.
    accepted_at: datetime
    resent_at: datetime
    look_at: datetime

    @property
    def expires_at(self) -> datetime:
        return self.resent_at + timedelta(days=7)


class KnownPage(Record):
    """The owner of a page, and how the page stood when we last wrote or read it."""

    pk = "PAGE#{page_id}"
    page_id: str
    agent_id: str | None
    delivery_id: str | None  # This is None if the page was written in Notion.
    arrived_at: datetime
    edited_at: datetime
    edited_by: str
    read_again: bool = False  # The next check reads the page even if it seems unchanged.
    noted_at: datetime

    def is_current(self, row: Row) -> bool:
        unchanged = (self.edited_at, self.edited_by) == (row.edited_at, row.edited_by)
        return unchanged and not self.read_again

    @property
    def expires_at(self) -> datetime:
        return self.noted_at + HISTORY


class KeptPage(Record):
    """A page for which the fleet had no database. Its delivery has a receipt with no page."""

    pk, sk, format = "KEPT-PAGES", "{accepted_at}#{id}", 2
    id: str
    accepted_at: datetime
    agent_id: str | None
    title: str
    blocks: tuple[Block, ...]

    @classmethod
    def of(cls, record: DeliveryRecord, page: NewPage, agent_id: str | None) -> Self:
        return cls(
            id=record.id,
            accepted_at=record.accepted_at,
            agent_id=agent_id,
            title=page.title,
            blocks=page.blocks,
        )

    @property
    def expires_at(self) -> datetime:
        return self.accepted_at + HISTORY
