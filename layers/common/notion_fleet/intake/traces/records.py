from datetime import datetime, timedelta

from notion_fleet.base.store.record import Record
from notion_fleet.intake.traces.rules import Trace


class StoredTrace(Record):
    """The sum of a trace's spans so far. It is kept for as long as more of them may come."""

    pk, sk, format = "TRACES#{agent_id}", "{trace_id}", 2
    agent_id: str
    trace_id: str
    heard_at: datetime
    trace: Trace

    @property
    def expires_at(self) -> datetime:
        return self.heard_at + timedelta(days=7)
