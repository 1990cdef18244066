"""How far a handoff has come, and when its target has left it for too long."""

from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from notion_fleet.base.times import show_short
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary

State = Literal["waiting", "seen", "done"]

_WITH_NO_RUN_DUE = timedelta(days=14)


def state_of(
    handed_at: datetime, seen_at: datetime | None, target: Agent, summary: AgentRunSummary
) -> State:
    """It is done once a run that was shown it has ended, and has not failed."""
    times = [summary.handoffs_seen_until]
    if _is_run_by_worker(target, summary):
        latest = summary.latest
        times += [summary.last_success_at]
        times += [latest.began_at] if latest and latest.failure != "failed" else []
    if any(at and at > handed_at for at in times):
        return "done"
    return "seen" if seen_at else "waiting"


def deals_with(run: Run, handed_at: datetime, target: Agent, summary: AgentRunSummary) -> bool:
    """Says whether this is a run that makes a handoff done."""
    by_its_worker = run.began_at if _is_run_by_worker(target, summary) else None
    shown_at = summary.handoffs_shown_at(run) or by_its_worker
    return bool(shown_at and shown_at > handed_at and run.has_ended and run.failure != "failed")


def _is_run_by_worker(agent: Agent, summary: AgentRunSummary) -> bool:
    """No model reads its handoffs. Its worker's next run does what they ask."""
    return agent.run_on_schedule or (agent.worker is not None and not summary.calls_start)


def why_overdue(
    handed_at: datetime, target: Agent, summary: AgentRunSummary, fleet: Fleet, now: datetime
) -> str | None:
    """Judges a waiting handoff. No run is due in a pause, so the count starts after it."""
    pause = summary.last_pause(now)
    is_stopped = target.suspended is True or (pause is not None and pause.until is None)
    if is_stopped or not target.is_scheduled:
        is_old = now - handed_at >= _WITH_NO_RUN_DUE
        return f"has had no run due in {_WITH_NO_RUN_DUE.days} days" if is_old else None
    resumed_at = pause.until if pause else None
    since = max(filter(None, (handed_at, resumed_at, fleet.resumes_at(target))))
    schedule = fleet.schedule_of(target, since)
    due = list(islice(schedule.slots(since, now), 2))
    if len(due) == 2 and schedule.is_missed(due[1], now):
        return f"had runs due {' and '.join(show_short(at, fleet.tz) for at in due)}"
    return None
