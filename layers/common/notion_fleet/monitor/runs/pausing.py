"""Pausing and resuming an agent, whoever asks for it."""

from datetime import datetime

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.store.record import Record
from notion_fleet.base.times import show_short
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.marks import pause_mark, require_unchanged
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Pause
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation


def pause_ahead(summary: AgentRunSummary, now: datetime) -> Pause | None:
    """The pause that is in force, or that is still to begin."""
    return summary.pause and summary.pause_at(max(summary.pause.since, now))


def pause(
    invocation: Invocation, agent: Agent, asked: Pause, *also: Record, mark: str | None = None
) -> AgentRunSummary:
    """Commits `also` with it. May raise Conflict."""
    log, now = _read(invocation, agent, mark), invocation.now
    current = log.summary.pause_at(now)
    if current and current.until and current.until < asked.since:
        raise InvalidRequest(
            f"from: {agent.name} is paused until {show_short(current.until, invocation.fleet.tz)}, "
            "and has one pause at a time. Resume it first, or plan this one afterwards."
        )
    if not current and asked.since <= now:
        log.note_change("pause", "it was paused", asked.since)
    # One that begins before the current pause ends continues it.
    log.summary = log.tracker.paused(log.summary, asked.but(since=now) if current else asked)
    log.commit(*also)
    return log.summary


def resume(invocation: Invocation, agent: Agent, *also: Record, mark: str | None = None) -> bool:
    """Ends its pause or calls off a planned one, and says whether it had either.

    Commits `also` with it. May raise Conflict.
    """
    log, now = _read(invocation, agent, mark), invocation.now
    ahead = pause_ahead(log.summary, now)
    is_planned = ahead and ahead.since > now
    log.summary = (
        log.summary.but(pause=None) if is_planned else log.tracker.resumed(log.summary, now)
    )
    log.commit(*also)
    return ahead is not None


def _read(invocation: Invocation, agent: Agent, mark: str | None) -> RunLog:
    log, now = RunLog.as_of_now(invocation, agent), invocation.now
    ahead, slots = pause_ahead(log.summary, now), log.summary.slots
    times = (ahead.since, ahead.until) if ahead else ()
    require_unchanged(agent.name, mark, pause_mark(*times))
    # A summary has only its latest pause, so the slots that an earlier one skipped are settled now.
    if slots and log.summary.pause and log.summary.pause.since <= now:
        log.summary = log.summary.but(slots=slots.but(until=max(slots.until, now)))
    return log
