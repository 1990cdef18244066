"""The first page: what needs a person, and then every agent."""

from concurrent.futures import ThreadPoolExecutor

from notion_fleet.base.text import fold
from notion_fleet.contract.panel import Values
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.monitor.runs.workers.get_fleet_status import Request, get_fleet_status
from notion_fleet.runtime import Invocation
from notion_fleet.upkeep.fleet_changes.rules import awaiting_a_schedule, has_only_a_name
from notion_fleet.views.dashboard import presenting
from notion_fleet.views.dashboard.panels import AT_ONCE, read_panels
from notion_fleet.views.dashboard.view import PageRequest, View

_AGENTS_WITH_RUNS = 25  # With this limit, the page's cost stops growing with the fleet.


def _gather(request: PageRequest) -> Values:
    status, find = request.ask(get_fleet_status, Request()), request.query.get("find", "")
    agents = presenting.causes_first(status.agents)
    listed = [agent for agent in agents if fold(find) in fold(agent.agent_name)]
    first = listed[:_AGENTS_WITH_RUNS]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        runs = pool.map(lambda agent: request.recent_runs.of(request.ask, agent, status.now), first)
        panels = read_panels(request)
        recent = {agent.agent_name: past for agent, past in zip(first, runs, strict=True)}
    return {
        "status": status,
        "agents": agents,
        "listed": listed,
        "find": find,
        "troubled": list(filter(presenting.needs_person, agents)),
        "recent": recent,
        "unscheduled": _unscheduled(request.invocation),
        "has_channel": not status.alerts_reach_nobody,
        **panels,
    }


def _unscheduled(invocation: Invocation) -> list[str]:
    if not any(map(has_only_a_name, invocation.fleet.agents)):
        return []
    record = invocation.store.get(AppliedFleet.at())
    return awaiting_a_schedule(record.edits, invocation.fleet) if record else []


VIEWS = [View("", "fleet.html", _gather, tab="Fleet")]
