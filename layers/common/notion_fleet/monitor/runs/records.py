"""Each agent's runs, and its summary."""

import uuid
from datetime import datetime, timedelta
from typing import Self

from pydantic import Field

from notion_fleet.base.store.record import Range, Record, sortable
from notion_fleet.base.times import HISTORY
from notion_fleet.base.value import Value
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.notion.layouts import DatabaseName

_MISSES_KEPT = 5000  # of one gap


class StoredRun(Record):
    pk, sk = "RUNS#{run.agent_id}", "{run.arrived_at}#{run.id}"
    run: Run

    @classmethod
    def of(
        cls, agent_id: str, since: datetime | None = None, before: datetime | None = None
    ) -> Range[Self]:
        return Range(
            cls,
            f"RUNS#{agent_id}",
            sortable(since) if since else None,
            sortable(before) if before else None,
        )

    @property
    def expires_at(self) -> datetime:
        return self.run.arrived_at + HISTORY


class MissedSlots(Record):
    """For the history. A digest that is found late takes a slot back, in a later record."""

    pk, sk = "MISSED#{agent_id}", "{noted_at}#{id}"
    agent_id: str
    noted_at: datetime
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:8])
    missed: tuple[datetime, ...] = ()
    met_after_all: tuple[datetime, ...] = ()

    @classmethod
    def of(cls, agent_id: str, since: datetime) -> Range[Self]:
        return Range(cls, f"MISSED#{agent_id}", sortable(since))

    @property
    def expires_at(self) -> datetime:
        return self.noted_at + HISTORY


class LastRepeat(Record):
    """Where the same digest went when it was last a new run, and no resend."""

    pk, sk = "DELIVERY#{content}", "repeat"
    content: str
    delivery_id: str
    at_time: datetime

    @property
    def expires_at(self) -> datetime:
        return self.at_time + timedelta(days=2)


class StoredRunSummary(Record):
    """Written with every run, so it also puts an agent's runs in one order."""

    pk, sk = "AGENTS", "{agent_id}"
    agent_id: str
    summary: AgentRunSummary = Field(default_factory=AgentRunSummary, alias="standing")
    last_delivery_id: str | None = None  # which the next digest must not overtake

    def becoming(self, summary: AgentRunSummary, now: datetime) -> list[Record]:
        """What to commit for a summary that has changed."""
        self.summary = summary
        missed, met = summary.newly_missed[-_MISSES_KEPT:], summary.met_after_all
        if not (missed or met):
            return [self]
        note = MissedSlots(agent_id=self.agent_id, noted_at=now, missed=missed, met_after_all=met)
        return [self, note]


class Restore(Value):
    """Between these, the fleet that the backup came from may have gone on writing to Notion."""

    backed_up_at: datetime
    at: datetime


class HealthCheckState(Record):
    pk = "WATCH"
    watching_since: datetime
    checked_at: datetime
    read_until: dict[DatabaseName, datetime] = Field(default_factory=dict)
    notion_errors: dict[DatabaseName, str] = Field(default_factory=dict)
    failing_since: dict[DatabaseName, datetime] = Field(default_factory=dict)  # for a step
    restore: Restore | None = None  # the latest
    faults: dict[str, str] = Field(default_factory=dict)  # what else it could not read or do
    alerted: dict[str, str] = Field(default_factory=dict, alias="told")
