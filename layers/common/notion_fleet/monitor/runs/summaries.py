"""Reading agents' summaries. Everything that reads one comes here."""

from collections.abc import Iterable

from notion_fleet.base.store.record import Found, Key, Record
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.migration import shapes
from notion_fleet.monitor.runs.records import StoredRunSummary
from notion_fleet.monitor.runs.rules.future_times import without_future
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.runtime import Invocation


def summary_keys(*agents: Agent) -> list[Key[Record]]:
    """Gives the keys to read for `stored_summary`, perhaps with other keys."""
    return [kind.at(a.id) for a in agents for kind in (StoredRunSummary, shapes.OldSummary)]


def stored_summary(invocation: Invocation, agent: Agent, found: Found) -> StoredRunSummary:
    stored = found[StoredRunSummary.at(agent.id)]
    if stored is None:
        old = found[shapes.OldSummary.at(agent.id)]
        stored = StoredRunSummary(**shapes.summary_of(old, invocation.fleet, agent, invocation.now))
    summary, identity = stored.summary, agent.identity
    if summary.pauses and (added_at := identity.added_at):
        # An older pause was of an earlier agent with this name.
        summary = summary.but(pauses=tuple(p for p in summary.pauses if p.since >= added_at))
    stored.summary = without_future(summary, invocation.fleet, agent, invocation.clock.now())
    return stored


def read_summary(invocation: Invocation, agent: Agent) -> AgentRunSummary:
    found = invocation.store.get_many(summary_keys(agent))
    return stored_summary(invocation, agent, found).summary


def read_summaries(
    invocation: Invocation, agents: Iterable[Agent] | None = None
) -> tuple[dict[str, AgentRunSummary], dict[str, str]]:
    """Gives each summary that opens, and the cause for each that does not, by agent id."""
    agents = list(invocation.fleet.agents if agents is None else agents)
    found, summaries, faults = invocation.store.get_many(summary_keys(*agents)), {}, {}
    for agent in agents:
        try:
            summaries[agent.id] = stored_summary(invocation, agent, found).summary
        except Exception as error:
            faults[agent.id] = invocation.log_fault("Summary not read", error)
    return summaries, faults
