"""Pausing and resuming an agent, whoever asks for it."""

from collections.abc import Callable

from notion_fleet.base.store.record import Record
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.marks import pause_mark, require_unchanged
from notion_fleet.monitor.runs.rules.pauses import with_pause, without_pauses
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Pause
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation


def pause(
    invocation: Invocation, agent: Agent, asked: Pause, *also: Record, mark: str | None = None
) -> None:
    """Commits `also` with it. May raise Conflict."""
    log, now = _read(invocation, agent, mark), invocation.now
    if asked.since <= now and not log.summary.pause_at(now):
        log.note_change("pause", "it was paused", asked.since)
    log.summary = with_pause(log.summary, asked, now)
    log.commit(*also)


def end_pauses(
    invocation: Invocation, agent: Agent, is_meant: Callable[[Pause], bool], *also: Record
) -> AgentRunSummary:
    """Ends those pauses and no others. Commits `also` with it. May raise Conflict."""
    log = RunLog.as_of_now(invocation, agent)
    log.summary = without_pauses(log.summary, is_meant, invocation.now)
    log.commit(*also)
    return log.summary


def resume(invocation: Invocation, agent: Agent, mark: str | None) -> bool:
    """Ends every pause in force, or else calls off the next one. Says whether there was any."""
    log, now = _read(invocation, agent, mark), invocation.now
    meant = [each for each in log.summary.pauses if each.covers(now)]
    if not meant and (planned := log.summary.planned_pause(now)):
        meant = [planned]
    log.summary = without_pauses(log.summary, lambda each: each in meant, now)
    log.commit()
    return bool(meant)


def _read(invocation: Invocation, agent: Agent, mark: str | None) -> RunLog:
    log, now = RunLog.as_of_now(invocation, agent), invocation.now
    shown = log.summary.pause_at(now) or log.summary.planned_pause(now)
    times = (shown.since, shown.until) if shown else ()
    require_unchanged(agent.name, mark, pause_mark(*times))
    return log
