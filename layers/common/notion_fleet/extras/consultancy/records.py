"""What the time log audit remembers."""

from datetime import datetime

from notion_fleet.base.store.record import Record


class TimeLogAudited(Record):
    """How far an agent's applied audits have got through the time log."""

    pk, sk = "AUDITS", "TIME-LOG#{agent_id}"
    agent_id: str
    until: datetime
    since: datetime | None  # The latest audit covered the time from here to `until`.

    def before(self, instant: datetime) -> datetime | None:
        return self.until if self.until < instant else self.since
