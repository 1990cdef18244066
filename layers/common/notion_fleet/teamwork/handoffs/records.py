"""The breaker's memory, and what each agent was handed."""

from datetime import datetime, timedelta
from typing import Self

from pydantic import Field

from notion_fleet.base.store.record import Range, Record, sortable
from notion_fleet.base.text import fingerprint
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.teamwork.handoffs.rules.caps import Hop

_KEPT = timedelta(days=100)  # longer than any agent goes between runs


class HopLog(Record):
    """Recent hops from one source, or of one item. A write to it is what makes a cap atomic."""

    pk = "HOPS#{subject}"
    subject: str
    hops: list[Hop] = Field(default_factory=list)
    needed_until: datetime | None = None

    @classmethod
    def of_source(cls, agent_id: str) -> Self:
        return cls(subject=f"source#{agent_id}")

    @classmethod
    def of_item(cls, item_key: str) -> Self:
        return cls(subject=f"item#{fingerprint(item_key)}")

    @property
    def expires_at(self) -> datetime | None:
        return self.needed_until


class StoredHandoff(Record):
    pk, sk = "HANDOFFS", "{hop.at}#{hop.id}"
    hop: Hop
    target_name: str
    reason: str  # shortened; the task and the source's digest have it whole
    source_url: str
    item_key: str | None
    written_in: DigestDatabase | None = None
    clients: tuple[str, ...] = ()
    seen_at: datetime | None = None  # start-agent-run first gave it to its target then.
    is_in_review: bool = False

    @classmethod
    def since(cls, since: datetime | None) -> Range[Self]:
        return Range(cls, "HANDOFFS", sortable(since) if since else None)

    @property
    def expires_at(self) -> datetime:
        return self.hop.at + _KEPT


class FollowedHandoff(Record):
    """The health check looks at a handoff until its target and its source's digest are settled."""

    pk, sk = "FOLLOWED-HANDOFFS", "{handed_at}#{id}"
    handed_at: datetime
    id: str

    @property
    def expires_at(self) -> datetime:
        return self.handed_at + _KEPT


class ListedEscalations(Record):
    """Those of one digest. This is deleted once each is known to have a handoff behind it."""

    pk, sk = "ESCALATIONS", "{listed_at}#{delivery_id}"
    listed_at: datetime
    delivery_id: str
    source: str
    targets: tuple[str, ...]  # These are fingerprints, since a person's name may be personal.
    is_in_review: bool = False

    @classmethod
    def since(cls, since: datetime) -> Range[Self]:
        return Range(cls, cls.pk, sortable(since))

    @property
    def expires_at(self) -> datetime:
        return self.listed_at + _KEPT
