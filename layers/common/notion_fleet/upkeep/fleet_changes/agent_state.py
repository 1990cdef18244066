"""What a change of the fleet asks of the agents' stored runs and problems."""

from collections.abc import Sequence
from functools import partial

from notion_fleet.fleet.keys import ApiKey
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.overview import overview, store_incidents
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.monitor.runs.summaries import read_summaries
from notion_fleet.runtime import Invocation


def agents_in_use(invocation: Invocation, keys: Sequence[ApiKey]) -> list[Agent]:
    """Gives the agents that have a key or a run. Nobody would miss the default fleet's others."""
    summaries, _ = read_summaries(invocation)
    ids = {key.agent_id for key in keys} | {id_ for id_, each in summaries.items() if each.latest}
    return [agent for agent in invocation.fleet.agents if agent.id in ids]


def before_change(invocation: Invocation, new: Fleet) -> None:
    """Stores incidents under the fleet that is about to go, so that no slot is forgotten.

    A change that only adds agents reads and writes nothing, so a ping needs no rights for it.
    """
    touched = {agent.id for agent in _touched(invocation.fleet, new)}
    if not touched:
        return
    seen = overview(invocation, invocation.store.get(HealthCheckState.at()))
    for health in seen.healths:
        is_watched = (
            seen.last_check or health.summary.latest or health.agent.identity.scheduled_since
        )
        if health.agent.id in touched and is_watched and not health.fault:
            store_incidents(invocation, health.agent, seen.watching_since)


def _touched(old: Fleet, new: Fleet) -> list[Agent]:
    """Gives the old agents that are changed or removed. A fleet-wide setting touches all."""
    if old.model_dump(exclude={"agents"}) != new.model_dump(exclude={"agents"}):
        return list(old.agents)
    entries = {agent.id: agent.model_dump() for agent in new.agents}
    return [agent for agent in old.agents if entries.get(agent.id) != agent.model_dump()]


def after_change(invocation: Invocation, old: Fleet) -> None:
    """Puts the change on the timeline of each agent whose own entry it touched."""

    def note(agent: Agent, keys: list[str]) -> None:
        log = RunLog.read(invocation, agent)
        if log.summary.latest:  # Before its first run there is nothing to compare with.
            log.note_change("apply", f"its entry changed ({', '.join(keys)})")
            log.commit()

    for agent in invocation.fleet.agents:
        was = old.by_id(agent.id) or agent
        if keys := [key for key in Agent.model_fields if getattr(was, key) != getattr(agent, key)]:
            invocation.store.until_committed(partial(note, agent, keys))
