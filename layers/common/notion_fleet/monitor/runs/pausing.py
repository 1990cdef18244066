"""Pausing and resuming an agent, whoever asks for it."""

from collections.abc import Callable

from notion_fleet.base.store.record import Record
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.records import HealthCheckState, StoredRunSummary
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary, Pause
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.runtime import Invocation


def pause(invocation: Invocation, agent: Agent, asked: Pause, *also: Record) -> AgentRunSummary:
    """Commits `also` with it. May raise Conflict."""
    return _change(invocation, agent, lambda tracker, was: tracker.paused(was, asked), *also)


def resume(invocation: Invocation, agent: Agent, *also: Record) -> AgentRunSummary:
    """Commits `also` with it. May raise Conflict."""
    now = invocation.now
    return _change(invocation, agent, lambda tracker, was: tracker.resumed(was, now), *also)


def _change(
    invocation: Invocation,
    agent: Agent,
    change: Callable[[Tracker, AgentRunSummary], AgentRunSummary],
    *also: Record,
) -> AgentRunSummary:
    found = invocation.store.get_many([HealthCheckState.at(), StoredRunSummary.at(agent.id)])
    stored = found[StoredRunSummary.at(agent.id)] or StoredRunSummary(agent_id=agent.id)
    last_check = found[HealthCheckState.at()]
    tracker = Tracker(invocation.fleet, agent, last_check.watching_since if last_check else None)
    summary = change(tracker, stored.summary)
    invocation.store.commit(*stored.becoming(summary, invocation.now), *also)
    return summary
