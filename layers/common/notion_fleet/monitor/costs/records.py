"""What a meter has counted, and what the operator has been told of each agent's spending."""

from datetime import datetime
from typing import Self

from pydantic import Field

from notion_fleet.base.store.record import Range, Record, sortable
from notion_fleet.base.times import HISTORY
from notion_fleet.monitor.costs.rules.budget import BudgetState
from notion_fleet.monitor.costs.rules.spending import MeteredRun


class StoredMeteredRun(Record):
    pk, sk = "METER#{agent_id}", "{run.began_at}#{run.id}"
    agent_id: str
    run: MeteredRun

    @classmethod
    def of(cls, agent_id: str, since: datetime | None, before: datetime | None) -> Range[Self]:
        bounds = (sortable(each) if each else None for each in (since, before))
        return Range(cls, f"METER#{agent_id}", *bounds)

    @property
    def expires_at(self) -> datetime:
        return self.run.began_at + HISTORY


class MeterVersion(Record):
    """Written with every metered run, so its revision shows whether any has changed."""

    pk, sk = "METERS", "{agent_id}"
    agent_id: str


class SpendingWatch(Record):
    pk, sk = "SPENDING", "{agent_id}"
    agent_id: str
    judged: str = ""  # a fingerprint of all that the last judgement rested on
    budget: BudgetState | None = None
    last_seen: dict[str, datetime] = Field(default_factory=dict)  # of each sign of a runaway
