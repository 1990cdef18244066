"""The channels, and the alerts on their way to them."""

import uuid
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Self

from pydantic import Field

from notion_fleet.base.store.record import Range, Record
from notion_fleet.base.times import is_pending
from notion_fleet.monitor.channels.rules.alert import Alert
from notion_fleet.monitor.channels.rules.backlog import Backlog
from notion_fleet.monitor.channels.rules.formats import Address
from notion_fleet.monitor.channels.rules.urgent import UrgentItems

NEXT_CHANNEL = "next"  # This queue is for whichever channel is added next.
CLAIM = timedelta(minutes=1)  # No sender goes on for so long.
LONGEST_PAUSE = timedelta(hours=1)  # A failing channel is tried at least this often.
AT_ONCE = 20  # Alerts can be long, so a transaction holds no more than this.

_KEPT_FOR_THE_NEXT = timedelta(days=7)


class StoredChannel(Record):
    """Only the operator writes this partition, and only functions that send may read it."""

    pk, sk = "CHANNELS", "{id}"
    id: str
    address: Address
    label: str = ""
    added_at: datetime
    agent_ids: tuple[str, ...] = ()  # If there are any, it gets no other agent's news.

    def takes(self, agent_id: str | None) -> bool:
        """Says whether it gets news about that agent. None stands for the fleet as a whole."""
        is_for_it = not self.agent_ids or agent_id is None or agent_id in self.agent_ids
        return is_for_it and self.address.kind != "heartbeat"


class Reach(Record):
    """Tells functions that may not read the channels whether alerts have anywhere to go."""

    pk = "REACH"
    by_channel: bool = False
    by_email: bool = False


class ChannelFailure(Record):
    """It exists for as long as the last attempt on a channel has failed."""

    pk, sk = "CHANNEL-FAILURES", "{channel_id}"
    channel_id: str
    since: datetime
    cause: str  # These are our own words, since a server's may quote the address.
    is_final: bool = False  # The service says that the address is gone.
    not_before: datetime


class UnsentAlert(Record):
    """It is committed with its change, and deleted once each channel has its copy."""

    pk, sk = "ALERTS", "{raised_at}{id}"
    alert: Alert
    raised_at: datetime
    id: str = ""  # An earlier release gave it none.
    delivery_id: str | None = None  # The alert links to this delivery's page, if Notion has it.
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
    refusals: int = 0  # This counts how often the service has objected to its content.
    backlog: Backlog | None = None  # It has one if several alerts were folded into it.
    kept_until: datetime | None = None  # It has one while it waits for a channel to be added.
    claimed_until: datetime | None = None

    @classmethod
    def of(cls, channel_id: str) -> Range[Self]:
        return Range(cls, f"ALERTS#{channel_id}")

    def is_claimed(self, now: datetime) -> bool:
        return is_pending(self.claimed_until, now, CLAIM)

    def copy_for(self, channel_id: str, takes: Callable[[str | None], bool]) -> list["QueuedAlert"]:
        """Gives a copy with the news that the channel takes, or none if it takes none of it."""
        alert = self.alert.only(takes)
        same = {"id": self.id, "raised_at": self.raised_at, "backlog": self.backlog}
        return [QueuedAlert(channel_id=channel_id, alert=alert, **same)] if alert else []

    def kept_for_the_next(
        self, channels: Sequence[Callable[[str | None], bool]], now: datetime
    ) -> list["QueuedAlert"]:
        """Gives a copy with the news that none of the channels takes, if there is such news."""
        kept = self.copy_for(NEXT_CHANNEL, lambda id_: not any(takes(id_) for takes in channels))
        for each in kept:
            each.kept_until = self.kept_until or now + _KEPT_FOR_THE_NEXT
        return kept

    @property
    def expires_at(self) -> datetime | None:
        return self.kept_until


class UrgentLog(Record):
    """One agent's recent urgent items. A write to it is what makes folding atomic."""

    pk, sk = "URGENT", "{agent_id}"
    agent_id: str
    times: tuple[datetime, ...] = ()
    seen: dict[str, datetime] = Field(default_factory=dict)  # By these, a resend is no new item.
    held: UrgentItems | None = None  # The next health check sends these.
    is_personal: bool = False  # The page that its items link to is personal.
    undismissed: UrgentItems | None = None  # The dashboard shows these until they are dismissed.
