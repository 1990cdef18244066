"""Starts the workers that fleet.toml schedules, that were handed work, or whose run is unfinished.

EventBridge could keep the schedules by itself, but then a new zone or time would take a redeploy.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from botocore.exceptions import BotoCoreError, ClientError

from notion_fleet import wiring
from notion_fleet.base.store.table import Conflict
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.fleet.schedule import Recurrence, Schedule
from notion_fleet.monitor.runs.long_runs import UnfinishedRun
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.runs.rules.future_times import CLOCK_SLACK
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.runs.summaries import read_summary
from notion_fleet.runtime import Invocation
from notion_fleet.upkeep.jobs.handed_work import handed_work
from notion_fleet.upkeep.jobs.records import Dispatched

_CATCH_UP = timedelta(hours=12)
_BEFORE_APPLY = timedelta(minutes=10)  # A new job owes no slot that is older than this.
_CLAIM = timedelta(seconds=30)  # A dispatcher lives no longer than this.
_RETRY_AFTER = timedelta(minutes=20)  # Lambda's own two retries are over by then.
_AFTER_A_RESTORE = timedelta(minutes=30)  # A job waits at most this long for the health check.
_ATTEMPTS = 3


@dataclass(frozen=True)
class _Job:
    name: str
    worker: str
    body: dict[str, object]
    schedule: Schedule
    agent: Agent | None = None  # It is set if the job is that agent's scheduled run.
    requested_by: str | None = None  # This is the id of the agent that was handed the work.


def run(invocation: Invocation) -> None:
    applied = invocation.store.get(AppliedFleet.at())
    dispatched = {each.job: each for each in invocation.store.query(Dispatched.all())}
    # The default fleet is nobody's, unless an earlier release has been running its jobs.
    if applied is None and not dispatched:
        return
    new_since = (applied.applied_at if applied else invocation.now) - _BEFORE_APPLY
    failure = None
    for start in _starts(invocation, dispatched, new_since):
        try:
            start()
        except Conflict:
            continue  # The schedule fired twice.
        except (BotoCoreError, ClientError) as error:
            failure = error  # The other jobs are still due.
    if failure:
        raise failure


def _starts(
    invocation: Invocation, dispatched: Mapping[str, Dispatched], new_since: datetime
) -> Iterator[Callable[[], None]]:
    for unfinished in invocation.store.query(UnfinishedRun.all()):
        if not unfinished.is_leased(invocation.now):
            yield partial(_restart, invocation, unfinished)
    for job, slot in _slots(invocation, dispatched, new_since):
        if _is_owed(invocation, job, slot, last := dispatched.get(job.name)):
            yield partial(_start, invocation, job, slot, last)


def _slots(
    invocation: Invocation, dispatched: Mapping[str, Dispatched], new_since: datetime
) -> Iterator[tuple[_Job, datetime]]:
    """Gives each job, with the latest time at which it fell due."""
    since = invocation.now - _CATCH_UP
    for job in _jobs(invocation):
        first = since if job.name in dispatched else max(since, new_since)
        if slot := max(job.schedule.slots(first, invocation.now), default=None):
            yield job, slot
    for work in handed_work(invocation, since):
        agent, schedule = work.agent, invocation.fleet.schedule_of(work.agent)
        if agent.worker and not _is_suspended(invocation, agent):
            name = f"handoff#{agent.id}#{work.client or 'all'}"
            yield _Job(name, agent.worker, work.body, schedule, None, agent.id), work.asked_at


def _restart(invocation: Invocation, unfinished: UnfinishedRun) -> None:
    agent = invocation.fleet.by_id(unfinished.agent_id)
    if agent is None:
        invocation.store.commit(delete=[unfinished])
    elif unfinished.is_hopeless:
        unfinished.give_up(invocation, agent, "its jobs kept failing")
    elif _is_suspended(invocation, agent):
        unfinished.give_up(invocation, agent, "the agent was suspended")
    else:
        unfinished.restarts += 1
        invocation.store.commit(unfinished)
        unfinished.start_job(invocation.runtime, agent)


def _is_suspended(invocation: Invocation, agent: Agent) -> bool:
    summary = read_summary(invocation, agent)
    return Tracker(invocation.fleet, agent).is_suspended(summary, invocation.now)


def _jobs(invocation: Invocation) -> Iterator[_Job]:
    fleet = invocation.fleet
    for part in wiring.parts("schedules"):
        for worker, lines in part.cron_lines(invocation).items():
            schedule = Schedule(tuple(Recurrence(cron=line) for line in lines), fleet.tz)
            yield _Job(worker, worker, {"dry_run": False}, schedule)
    for agent in fleet.agents:
        if agent.worker and agent.run_on_schedule:
            body = agent.scheduled_request()
            last = read_summary(invocation, agent).latest_scheduled if agent.every else None
            schedule = fleet.schedule_of(agent, last.arrived_at if last else None)
            yield _Job(f"agent#{agent.id}", agent.worker, body, schedule, agent)


def _is_owed(invocation: Invocation, job: _Job, slot: datetime, last: Dispatched | None) -> bool:
    if last and last.started_at > invocation.now + CLOCK_SLACK:
        last = None  # A wrong clock stored it.
    if last and last.slot >= slot and not last.is_accepted:
        if invocation.now < last.started_at + _CLAIM:
            return False
        last = None  # The slot is treated as if it had never been tried.
    if job.agent is None:
        return last is None or last.slot < slot
    if last and last.slot >= slot:
        is_too_soon = invocation.now < last.started_at + _RETRY_AFTER
        if is_too_soon or last.attempts >= _ATTEMPTS:
            return False
    tracker = Tracker(invocation.fleet, job.agent)
    summary = tracker.at(read_summary(invocation, job.agent), invocation.now)
    if any(tracker.is_suspended(summary, at) for at in (slot, invocation.now)):
        return False
    latest = summary.latest_scheduled
    is_unmet = any(each.at == slot for each in summary.due)
    is_owed = is_unmet or latest is None or latest.arrived_at < job.schedule.opens(slot)
    return is_owed and not _may_have_run_unseen(invocation, job.agent)


def _may_have_run_unseen(invocation: Invocation, agent: Agent) -> bool:
    """Says whether the backed-up fleet may have run it. The check then finds its digest."""
    state = invocation.store.get(HealthCheckState.at())
    if not (state and state.restore and invocation.now < state.restore.at + _AFTER_A_RESTORE):
        return False
    read_until = state.read_until.get(agent.database)
    return read_until is None or read_until < state.restore.at


def _start(invocation: Invocation, job: _Job, slot: datetime, last: Dispatched | None) -> None:
    """Claims the slot, starts the job, and only then counts the attempt."""
    claim = Dispatched(
        job=job.name,
        slot=slot,
        attempts=last.attempts if last and last.slot == slot else 0,
        started_at=invocation.now,
        is_accepted=False,
        revision=last and last.revision,
    )
    invocation.store.commit(claim)
    invocation.runtime.start_job(job.worker, job.body, job.requested_by)
    claim.attempts, claim.is_accepted = claim.attempts + 1, True
    invocation.store.commit(claim)
