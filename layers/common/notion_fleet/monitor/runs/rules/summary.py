"""All that is stored of how one agent stands. Its size does not grow with the agent's history."""

from datetime import date, datetime

from pydantic import Field

from notion_fleet.base.times import FOREVER
from notion_fleet.base.value import Value
from notion_fleet.fleet.schedule import Slot, SlotRange
from notion_fleet.monitor.runs.rules.problems import Incident, Problem, grouped
from notion_fleet.monitor.runs.rules.runs import Result, Run
from notion_fleet.monitor.runs.rules.timeline import Change
from notion_fleet.monitor.runs.rules.totals import Totals


class Acknowledgement(Value):
    until: datetime
    problem_ids: tuple[str, ...]


class Pause(Value):
    since: datetime
    until: datetime | None  # With none, it lasts until someone resumes the agent.
    by: str  # This is "operator", or the capability that paused it.
    reason: str | None = None
    is_for_all: bool = False  # It is this agent's part of a pause of the whole fleet.
    was_resumed: bool = False  # Someone ended it, rather than leaving it to run out.

    def covers(self, instant: datetime) -> bool:
        return self.since <= instant and (self.until is None or instant < self.until)

    @property
    def ends_at(self) -> datetime:
        """Gives a time to compare by, also for a pause with no end."""
        return self.until or FOREVER


class Slots(Value):
    """Each slot up to `until` is met, missed or due."""

    since: datetime
    until: datetime
    due: tuple[Slot, ...] = ()
    # A run arrived then, by a clock that has since gone back. If that clock was right after all,
    # the slots before it are not owed.
    ran_until: datetime | None = None
    early: tuple[Result, ...] = ()  # These met no slot, and may yet meet the next.
    # These runs may yet be withdrawn, and have to give their slots back.
    met: dict[str, tuple[Slot, ...]] = Field(default_factory=dict)


class CostlyRun(Value):
    id: str
    at: datetime
    noted_at: datetime
    dollars: float
    credits: float


class Unsaved(Value):
    """The rules have worked this out for the history. It is stored apart from the summary."""

    missed: tuple[SlotRange, ...] = ()
    met_after_all: tuple[datetime, ...] = ()
    changes: tuple[Change, ...] = ()


class AgentRunSummary(Value):
    open_runs: tuple[Run, ...] = ()  # These have not ended, though some may have timed out.
    unstored_runs: tuple[Run, ...] = ()  # These have timed out, which the history lacks so far.
    latest: Run | None = None  # This is the last run that has a report of how it went.
    last_scheduled: Run | None = None  # It is set only if `latest` was for a single client.
    last_success_at: datetime | None = None
    # For each digest type, this has the last good run if only a page in Notion shows it.
    page_runs: tuple[Run, ...] = ()
    slots: Slots | None = None
    incidents: tuple[Incident, ...] = ()

    acknowledgement: Acknowledgement | None = None
    # These are in order of their starts, and may be over or planned. Any one of them pauses it.
    pauses: tuple[Pause, ...] = ()
    refused_at: datetime | None = None  # It was told not to proceed, and has not run since.
    handoffs_seen_until: datetime | None = None
    calls_start: bool = False  # It has called start-agent-run, so that is how it sees handoffs.

    changes: tuple[Change, ...] = ()  # These are the last few.
    version: str | None = None
    models: tuple[str, ...] = ()  # It has used these lately.
    unlearned_since: datetime | None = None  # The runs stored since then have metrics to judge.
    runs_learned: int | None = None  # It is none until a run has had a metric.

    recent_totals: dict[date, Totals] = Field(default_factory=dict)  # No month has these yet.
    measured_runs: tuple[CostlyRun, ...] = ()  # These are the last few with a measured cost.
    reports_usage: bool = False
    has_future_misses: bool = False  # A wrong clock stored some, which are still to be deleted.
    unsaved: Unsaved | None = Field(default=None, exclude=True)

    @property
    def running(self) -> list[Run]:
        return [each for each in self.open_runs if each.is_running]

    @property
    def due(self) -> tuple[Slot, ...]:
        return self.slots.due if self.slots else ()

    @property
    def open_incidents(self) -> list[Incident]:
        return [each for each in self.incidents if not each.closed_by]

    @property
    def open_problems(self) -> list[Problem]:
        return grouped(self.open_incidents)

    @property
    def latest_scheduled(self) -> Run | None:
        return self.latest if self.latest and self.latest.is_scheduled_work else self.last_scheduled

    def pause_at(self, instant: datetime) -> Pause | None:
        """Gives the pause in force. Of several, the operator's longest stands for them all."""
        in_force = (each for each in self.pauses if each.covers(instant))
        return max(in_force, key=lambda each: (each.by == "operator", each.ends_at), default=None)

    def planned_pause(self, now: datetime) -> Pause | None:
        return next((each for each in self.pauses if each.since > now), None)

    def last_pause(self, now: datetime) -> Pause | None:
        """Of the pauses that have begun, gives the one that ends or ended last."""
        begun = (each for each in self.pauses if each.since <= now)
        return max(begun, key=lambda each: each.ends_at, default=None)

    def handoffs_shown_at(self, run: Run) -> datetime | None:
        """An agent that never calls start-agent-run reads its handoffs in Notion as it begins."""
        reads_notion = not self.calls_start and any(each.is_agents_own for each in run.reports)
        return run.briefed_at or (run.began_at if reads_notion else None)

    def adding(self, day: date, totals: Totals) -> "AgentRunSummary":
        before = self.recent_totals.get(day)
        return self.but(recent_totals=self.recent_totals | {day: totals + before})

    def to_save(self, **more: tuple[object, ...]) -> "AgentRunSummary":
        unsaved = self.unsaved or Unsaved()
        longer = {name: getattr(unsaved, name) + new for name, new in more.items()}
        return self.but(unsaved=unsaved.but(**longer))
