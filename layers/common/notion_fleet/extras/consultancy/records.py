"""What the audits remember."""

from datetime import datetime

from notion_fleet.base.store.record import Record


class StaleCount(Record):
    """When stale GitHub items were last counted in full, for whichever agent."""

    pk, sk = "AUDITS", "STALE#{client_id}"
    client_id: str | None
    counted_at: datetime


class SpentMerges(Record):
    """The merges whose task has been closed once."""

    pk, sk = "AUDITS", "MERGES"
    ids: frozenset[str] = frozenset()


class TimeLogAudited(Record):
    """How far an agent's applied audits have got through the time log."""

    pk, sk = "AUDITS", "TIME-LOG#{agent_id}"
    agent_id: str
    until: datetime
    since: datetime | None  # where the last of them took over

    def before(self, instant: datetime) -> datetime | None:
        return self.until if self.until < instant else self.since
