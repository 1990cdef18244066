"""An agent's run that takes several jobs. One holds it at a time, and `dispatch-jobs` starts
another whenever none does.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from botocore.exceptions import BotoCoreError, ClientError
from pydantic import Field, JsonValue

from notion_fleet.base.store.record import Record
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation, Runtime

_LEASE = timedelta(minutes=3)
# Lambda drops a function that has invoked itself about 16 times. The dispatcher starts a new chain.
_LONGEST_CHAIN = 10
_RESTARTS = 3  # After this many without progress, the worker reports what it has.


class UnfinishedRun(Record):
    pk, sk = "UNFINISHED", "{agent_id}"
    agent_id: str
    worker: str
    first_began_at: datetime
    began_at: datetime  # It was last asked for then, and its result must have nothing older.
    leased_until: datetime | None = None
    restarts: int = 0  # These are counted since it last made progress.
    chained: int = 0  # This many jobs in a row were each started by the one before.
    steps: int = 0  # These were done since `began_at`, and are in the worker's own unit.
    progress: str = "Started"  # The operator sees this.
    # The worker keeps what it likes here.
    notes: dict[str, JsonValue] = Field(default_factory=dict)

    def is_leased(self, now: datetime) -> bool:
        return self.leased_until is not None and now < self.leased_until

    @property
    def is_hopeless(self) -> bool:
        """Its jobs fail before they can report, so it is given up."""
        return self.restarts >= 2 * _RESTARTS

    def start_job(self, runtime: Runtime, agent: Agent) -> None:
        runtime.start_job(self.worker, agent.scheduled_request(), requested_by=agent.id)

    def give_up(self, invocation: Invocation, agent: Agent, why: str) -> None:
        """Its work is half done and no digest will say so. May raise Conflict."""
        log, now = RunLog.read(invocation, agent), invocation.now
        reports = log.summary.latest.reports if log.summary.latest else ()
        if not any(each.source == "worker" and each.at >= self.began_at for each in reports):
            report = Report(
                id=f"unfinished-{now.timestamp():.0f}",
                source="worker",
                at=now,
                began_at=self.first_began_at,
                status="failed",
                title=self.worker,
                cause=f"was left unfinished, as {why}",
                used_no_model=True,
            )
            log.report(report)
        log.commit(delete=[self])


@dataclass
class LongRun:
    """Each method raises Conflict if another job has taken over."""

    invocation: Invocation
    agent: Agent
    record: UnfinishedRun
    has_advanced: bool = False  # It has made progress in this job.

    @classmethod
    def begin_or_resume(cls, invocation: Invocation, agent: Agent, worker: str) -> Self | None:
        """Gives None while another job holds it."""
        now = invocation.clock.now()
        record = invocation.store.get(UnfinishedRun.at(agent.id)) or UnfinishedRun(
            agent_id=agent.id, worker=worker, first_began_at=now, began_at=now
        )
        if record.is_leased(now):
            return None
        if invocation.go_on_as_job or invocation.is_scheduled:
            record.began_at, record.steps = now, 0
        run = cls(invocation, agent, record)
        run._hold(_LEASE)
        return run

    @property
    def id(self) -> str:
        return self.record.first_began_at.isoformat()

    @property
    def began_at(self) -> datetime:
        return self.record.began_at

    @property
    def notes(self) -> dict[str, JsonValue]:
        return self.record.notes

    @property
    def is_stalled(self) -> bool:
        return self.record.restarts >= _RESTARTS

    def save(self, steps: int, progress: str, notes: dict[str, JsonValue]) -> None:
        record = self.record
        if steps > record.steps:
            self.has_advanced, record.restarts = True, 0
            record.steps, record.progress = steps, progress
        record.notes = notes
        self._hold(_LEASE)

    def hold_to_the_end(self) -> None:
        """Holds it through a last step that saves no progress."""
        self._hold(timedelta(seconds=self.invocation.deadline.remaining))

    def continue_later(self, *, at_once: bool = True) -> bool:
        """Continues in a new job, now or when the dispatcher next runs. It always gives True."""
        at_once = at_once and self.record.chained < _LONGEST_CHAIN
        self.record.chained = self.record.chained + 1 if at_once else 0
        self.record.leased_until = None
        self.invocation.store.commit(self.record)
        if at_once:
            with suppress(BotoCoreError, ClientError):
                self.record.start_job(self.invocation.runtime, self.agent)
        return True

    def finish(self) -> None:
        self.invocation.store.commit(delete=[self.record])

    def _hold(self, span: timedelta) -> None:
        self.record.leased_until = self.invocation.clock.now() + span
        self.invocation.store.commit(self.record)
