"""What the operator has been told. Each is committed with the alert that tells it."""

from datetime import datetime

from pydantic import Field

from notion_fleet.base.store.record import Record
from notion_fleet.monitor.alerts.rules.agents import Told
from notion_fleet.monitor.alerts.rules.conditions import ToldCondition


class ToldOfAgent(Record):
    pk, sk, format = "TOLD", "{agent_id}", 2
    agent_id: str
    told: Told = Field(default_factory=Told)


class ToldOfFleet(Record):
    pk, format = "TOLD-OF-FLEET", 2
    conditions: list[ToldCondition] = Field(default_factory=list)
    gaps_until: tuple[datetime, ...] = ()  # These are the ends of the gaps that were told.


class MergeWindow(Record):
    """After an alert, news waits here for a few seconds, so that it goes out as one."""

    pk, sk = "TOLD-OF-FLEET", "window"
    ends_at: datetime | None = None
    agent_ids: frozenset[str] = frozenset()  # Whoever added the first of these sends them all.
