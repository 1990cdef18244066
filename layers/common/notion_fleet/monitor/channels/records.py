"""The channels, and the alerts on their way to them."""

import uuid
from datetime import datetime, timedelta
from typing import Self

from pydantic import Field

from notion_fleet.base.store.record import Range, Record
from notion_fleet.monitor.channels.rules.alert import Alert
from notion_fleet.monitor.channels.rules.formats import Address
from notion_fleet.monitor.channels.rules.urgent import UrgentItems

NEXT_CHANNEL = "next"  # the queue of whichever channel is added next

_KEPT_FOR_THE_NEXT = timedelta(days=7)


class StoredChannel(Record):
    """Only the command writes this partition, and only functions that send may read it."""

    pk, sk = "CHANNELS", "{id}"
    id: str
    address: Address
    label: str = ""
    added_at: datetime


class ChannelFailure(Record):
    """There while the last attempt on a channel has failed."""

    pk, sk = "CHANNEL-FAILURES", "{channel_id}"
    channel_id: str
    since: datetime
    cause: str  # in our own words, since a library's or a server's may quote the address
    is_final: bool = False  # the service says that the address is gone
    not_before: datetime


class UnsentAlert(Record):
    """Committed with the change that it tells of, and deleted once each channel has its copy."""

    pk, sk = "ALERTS", "{raised_at}{id}"
    alert: Alert
    raised_at: datetime
    id: str = ""  # an earlier release gave it none
    delivery_id: str | None = None  # of the page to link to, once Notion has it
    links_personal_page: bool = False
    claimed_until: datetime | None = None

    @classmethod
    def of(cls, alert: Alert, now: datetime) -> Self:
        return cls(alert=alert, raised_at=now, id=uuid.uuid4().hex)


class QueuedAlert(Record):
    """One channel's copy, which is kept until that channel has taken it.

    For what the channel keeps refusing, a notice that says so counts as taken.
    """

    pk, sk = "ALERTS#{channel_id}", "{raised_at}#{id}"
    channel_id: str
    id: str
    alert: Alert
    raised_at: datetime
    parts_sent: int = 0
    refusals: int = 0  # of its content
    kept_until: datetime | None = None  # only while it waits for a channel to be added
    claimed_until: datetime | None = None

    @classmethod
    def of(cls, channel_id: str) -> Range[Self]:
        return Range(cls, f"ALERTS#{channel_id}")

    def copy_for(self, channel_id: str) -> "QueuedAlert":
        return QueuedAlert(
            channel_id=channel_id, id=self.id, alert=self.alert, raised_at=self.raised_at
        )

    def kept_for_the_next(self, now: datetime) -> "QueuedAlert":
        """For a fleet that has no channel to give it to."""
        kept = self.copy_for(NEXT_CHANNEL)
        kept.kept_until = now + _KEPT_FOR_THE_NEXT
        return kept

    @property
    def expires_at(self) -> datetime | None:
        return self.kept_until


class UrgentLog(Record):
    """One agent's recent urgent items. A write to it is what makes folding atomic."""

    pk, sk = "URGENT", "{agent_id}"
    agent_id: str
    times: tuple[datetime, ...] = ()
    seen: dict[str, datetime] = Field(default_factory=dict)  # so that a resend is no new item
    held: UrgentItems | None = None  # for the next health check
    is_personal: bool = False  # of the page that `held` links to
