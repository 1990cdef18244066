"""All that is stored of how one agent stands. Its size does not grow with the agent's history."""

from datetime import datetime
from typing import Self

from pydantic import Field

from notion_fleet.base.value import Value
from notion_fleet.fleet.schedule import Slot
from notion_fleet.monitor.runs.rules.problems import Incident, Problem, grouped
from notion_fleet.monitor.runs.rules.runs import Failure, Origin, Run, Start


class Acknowledgement(Value):
    until: datetime
    problem_ids: tuple[str, ...]


class Pause(Value):
    since: datetime
    until: datetime | None  # none until someone resumes it
    by: str  # "operator", or the capability that paused it
    reason: str | None = None
    was_resumed: bool = False  # rather than left to run out

    def covers(self, instant: datetime) -> bool:
        return self.since <= instant and (self.until is None or instant < self.until)


class UnclaimedRun(Value):
    """A run of the scheduled work that may yet count for a slot, with just what decides that."""

    id: str
    origin: Origin
    digest_type: str | None
    failure: Failure | None
    began_at: datetime
    ran_at: datetime
    arrived_at: datetime

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls.model_validate(run, from_attributes=True)


class AgentRunSummary(Value):
    latest: Run | None = None
    last_success_at: datetime | None = None
    start: Start | None = None
    last_started_at: datetime | None = None
    refused_at: datetime | None = None  # when it was told not to proceed, until it is heard again
    handoffs_seen_until: datetime | None = None
    calls_start: bool = False  # it has called start-agent-run, so that is how it sees handoffs
    reports_usage: bool = False  # some digest of its has

    tracked_since: datetime | None = None  # none until its slots and problems are stored
    slots_until: datetime | None = None  # each slot up to here is met, due or missed
    due: tuple[Slot, ...] = ()
    unclaimed: tuple[UnclaimedRun, ...] = ()  # the latest few
    met_by_pages: dict[str, Slot] = Field(default_factory=dict)  # the latest, by run id
    incidents: tuple[Incident, ...] = ()
    acknowledgement: Acknowledgement | None = None
    pause: Pause | None = None  # the latest, which may be over

    last_scheduled: Run | None = None  # of its scheduled work, if the latest run was not
    proofs: tuple[Run, ...] = ()  # each type's last good run, if only its page in Notion shows it
    consecutive_failures: int = 0  # as stored before incidents were; read once, to make them

    # For the history, by whoever commits this.
    newly_missed: tuple[datetime, ...] = Field(default=(), exclude=True)
    met_after_all: tuple[datetime, ...] = Field(default=(), exclude=True)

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
        return self.pause if self.pause and self.pause.covers(instant) else None
