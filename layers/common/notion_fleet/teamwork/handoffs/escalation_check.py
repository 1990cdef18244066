"""An escalation in a digest is only text. It is the handoff that reaches the other agent."""

from collections.abc import Iterator, Sequence

from notion_fleet.fleet.model import Agent
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.records import HopLog
from notion_fleet.teamwork.handoffs.rules.caps import remembered
from notion_fleet.teamwork.handoffs.unheard import keys_about, warning_about

_TARGETS_CHECKED = 50  # each is compared with every name in the fleet


def warnings(invocation: Invocation, source: Agent, targets: Sequence[str]) -> Iterator[str]:
    fleet, now = invocation.fleet, invocation.now
    names, key = list(dict.fromkeys(targets))[:_TARGETS_CHECKED], HopLog.of_source(source.id).key
    found = invocation.store.get_many([key, *keys_about(invocation, *names)])
    log = found[key]
    handed_to = {hop.target for hop in remembered(log.hops if log else [], fleet, now)}
    for name in names:
        agent = fleet.find(name)
        if agent and agent.id not in {*handed_to, source.id}:
            yield (
                f"escalations: {agent.name} has had no handoff from you, and will not see this. "
                "Call create-handoff-marker."
            )
        if why := warning_about(invocation, name, found):
            yield f"escalations: {why}"
