"""The forms that add and edit an agent, and the preview of a schedule that is being typed."""

from notion_fleet.base.errors import NotSetUp
from notion_fleet.contract.panel import BadField, Form, Values
from notion_fleet.fleet.document import FleetDocument
from notion_fleet.upkeep.fleet_changes.rules import entry_mark
from notion_fleet.upkeep.fleet_changes.saving import StoredFleet
from notion_fleet.views.dashboard.agent_fields import agent_of, fields_of, next_runs, with_fields
from notion_fleet.views.dashboard.pages.agent import named_agent
from notion_fleet.views.dashboard.view import PageRequest, View


def _edit(request: PageRequest) -> Values:
    agent, invocation = named_agent(request), request.invocation
    if invocation.fleet.unreadable:
        raise NotSetUp(invocation.fleet.unreadable)
    entry = FleetDocument(StoredFleet.read(invocation).text).entry(agent.name)
    return {
        "agent": agent,
        "stored": fields_of(entry or {}),
        "seen": entry_mark(agent),
        "next_runs": next_runs(invocation.fleet, agent, invocation.now),
    }


def _preview(request: PageRequest) -> Values:
    typed = Form(name="Preview", schedule=request.query.get("schedule", ""))
    try:
        agent = agent_of(with_fields({}, typed))
    except BadField as error:
        return {"next_runs": [], "problem": str(error)}
    invocation = request.invocation
    return {"next_runs": next_runs(invocation.fleet, agent, invocation.now), "problem": None}


VIEWS = [
    View("/add", "add_agent.html", lambda request: {}, is_live=False),
    View("/edit", "edit_agent.html", _edit, is_live=False),
    View("/next-runs", "next_runs.html", _preview, is_live=False),
]
