"""One agent: how it stands, and its runs."""

from notion_fleet.base.text import quoted
from notion_fleet.contract.panel import Values
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.slugs import slug_of
from notion_fleet.monitor.runs.workers.get_fleet_status import Request, get_fleet_status
from notion_fleet.views.dashboard.agent_fields import next_runs
from notion_fleet.views.dashboard.panels import read_panels
from notion_fleet.views.dashboard.recent_runs import read_events
from notion_fleet.views.dashboard.view import NotFound, PageRequest, View


def named_agent(request: PageRequest) -> Agent:
    """An old name finds it too, so that a link in an alert outlives a rename."""
    name = request.query.get("name", "")
    if agent := request.invocation.fleet.find(name):
        return agent
    raise NotFound(f"No agent is called {quoted(name)}.")


def _gather(request: PageRequest) -> Values:
    entry, invocation, limit = named_agent(request), request.invocation, request.limit("runs")
    status = request.ask(get_fleet_status, Request())
    agent = next((each for each in status.agents if each.agent_name == entry.name), None)
    if agent is None:
        raise NotFound(f"{entry.name} has just been renamed or retired.")
    due_at = agent.next_due_at
    past = read_events(request.ask, agent, limit + 1)
    return {
        "status": status,
        "agent": agent,
        "later_runs": next_runs(invocation.fleet, entry, due_at)[:2] if due_at else [],
        "is_scheduled": entry.is_scheduled,
        "slug": slug_of(entry.name),
        "past": past[:limit],
        "has_more": len(past) > limit,
        "has_channel": not status.alerts_reach_nobody,
        **read_panels(request, entry.name),
    }


VIEWS = [View("/agent", "agent.html", _gather)]
