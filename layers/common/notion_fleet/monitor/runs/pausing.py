"""Pausing and resuming an agent, whoever asks for it."""

from notion_fleet.base.store.record import Record
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Pause
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation


def pause(invocation: Invocation, agent: Agent, asked: Pause, *also: Record) -> AgentRunSummary:
    """Commits `also` with it. May raise Conflict."""
    log = RunLog.as_of_now(invocation, agent)
    if not log.summary.pause_at(asked.since):
        log.note_change("pause", "it was paused", asked.since)
    log.summary = log.tracker.paused(log.summary, asked)
    log.commit(*also)
    return log.summary


def resume(invocation: Invocation, agent: Agent, *also: Record) -> AgentRunSummary:
    """Commits `also` with it. May raise Conflict."""
    log = RunLog.as_of_now(invocation, agent)
    log.summary = log.tracker.resumed(log.summary, invocation.now)
    log.commit(*also)
    return log.summary
