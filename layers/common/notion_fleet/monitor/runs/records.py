"""Each agent's runs, and its summary."""

import uuid
from datetime import UTC, date, datetime, time, timedelta
from typing import Self

from pydantic import ConfigDict, Field

from notion_fleet.base.store.record import Item, Range, Record, sortable
from notion_fleet.base.times import HISTORY
from notion_fleet.base.value import Value
from notion_fleet.fleet.schedule import SlotRange
from notion_fleet.monitor.runs.migration import shapes
from notion_fleet.monitor.runs.rules.gaps import Gap
from notion_fleet.monitor.runs.rules.runs import Run, RunKey
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.timeline import Change
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.notion.layouts import DatabaseName

_RID_KEPT = timedelta(days=7)
_TOTALS_KEPT = timedelta(days=800)  # A year can then be compared with the one before.


class StoredRun(Record):
    pk, sk, format = "RUNS#{run.agent_id}", "{run.key.at}#{run.id}", 2
    run: Run

    @classmethod
    def from_item(cls, item: Item) -> Self:
        if item.format == 1:
            return cls(run=shapes.run_of(item), revision=item.revision)
        return super().from_item(item)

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
        return self.run.key.at + HISTORY


class RunPointer(Record):
    """Finds a run by the id of one of its pages, or by a `rid`, session or trace."""

    pk, sk, format = "RUN-IDS#{agent_id}", "{name}", 2
    agent_id: str
    name: str
    run: RunKey

    @property
    def expires_at(self) -> datetime:
        return self.run.at + (_RID_KEPT if self.name.startswith("rid:") else HISTORY)


class StoredChange(Record):
    pk, sk, format = "CHANGES#{agent_id}", "{change.at}#{id}", 2
    agent_id: str
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:8])
    change: Change

    @classmethod
    def of(cls, agent_id: str, since: datetime) -> Range[Self]:
        return Range(cls, f"CHANGES#{agent_id}", sortable(since))

    @property
    def expires_at(self) -> datetime:
        return self.change.at + HISTORY


class MonthOfTotals(Record):
    pk, sk, format = "TOTALS#{agent_id}", "{month}", 2
    agent_id: str
    month: date  # This is its first day.
    days: dict[date, Totals] = Field(default_factory=dict)

    @property
    def expires_at(self) -> datetime:
        return datetime.combine(self.month, time(), UTC) + _TOTALS_KEPT


class MissedSlots(Record):
    """A note for the history. A digest that is found late takes a slot back, in a later note."""

    pk, sk = "MISSED#{agent_id}", "{noted_at}#{id}"
    agent_id: str
    noted_at: datetime
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:8])
    missed: tuple[datetime, ...] = ()
    ranges: tuple[SlotRange, ...] = ()
    met_after_all: tuple[datetime, ...] = ()

    @classmethod
    def of(cls, agent_id: str, since: datetime) -> Range[Self]:
        return Range(cls, f"MISSED#{agent_id}", sortable(since))

    @property
    def expires_at(self) -> datetime:
        return self.noted_at + HISTORY


class LastRepeat(Record):
    """The delivery that the same digest got when it was last a new run, and not a resend."""

    pk, sk = "DELIVERY#{content}", "repeat"
    content: str
    delivery_id: str
    at_time: datetime

    @property
    def expires_at(self) -> datetime:
        return self.at_time + timedelta(days=2)


class StoredRunSummary(Record):
    """It is written with every run, so it also puts an agent's runs in one order."""

    pk, sk, format = "SUMMARIES", "{agent_id}", 2
    agent_id: str
    summary: AgentRunSummary = Field(default_factory=AgentRunSummary)
    last_delivery_id: str | None = None  # The next digest must not overtake this one.
    converted: shapes.Converted | None = None
    is_resting: bool = False  # The health check leaves it alone until it has a `Wake`.
    # This is when each of its ping addresses may send a whole burst again.
    pings_refilled_at: dict[str, datetime] = Field(default_factory=dict)


class Wake(Record):
    """From `due_at`, the health check of a large fleet judges the agent."""

    pk, sk = "WAKES", "{due_at}#{agent_id}#{id}"
    agent_id: str
    due_at: datetime = datetime(2000, 1, 1, tzinfo=UTC)  # No clock is so wrong as to miss this.
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:8])

    @classmethod
    def until(cls, now: datetime) -> Range[Self]:
        return Range(cls, cls.pk, before=sortable(now))


class Restore(Value):
    """Between these times, the fleet that was backed up may have gone on writing to Notion."""

    backed_up_at: datetime
    at: datetime


class HealthCheckState(Record):
    model_config = ConfigDict(extra="allow")  # The migration reads what a release left here.

    pk = "WATCH"
    watching_since: datetime
    checked_at: datetime
    read_until: dict[DatabaseName, datetime] = Field(default_factory=dict)
    notion_errors: dict[DatabaseName, str] = Field(default_factory=dict)
    failing_since: dict[DatabaseName, datetime] = Field(default_factory=dict)
    gaps: tuple[Gap, ...] = ()
    over_budget: str | None = None  # This says that the fleet has overspent, or is going to.
    judged_all_for: str | None = None  # This is a fingerprint of the fleet and the day.
    restore: Restore | None = None  # This is the latest.
    faults: dict[str, str] = Field(default_factory=dict)  # These are by subject.
