"""Adding, editing and retiring an agent."""

from dataclasses import replace

from notion_fleet.base.errors import InvalidFleet, InvalidRequest
from notion_fleet.base.text import one_line, quoted
from notion_fleet.contract.panel import Action, BadField, Done, OutOfDate, Press
from notion_fleet.fleet.document import Entry
from notion_fleet.fleet.model import Agent
from notion_fleet.upkeep.fleet_changes.editing import Change, edit_agent
from notion_fleet.upkeep.fleet_changes.rules import entry_mark
from notion_fleet.upkeep.fleet_changes.saving import StoredFleet
from notion_fleet.views.dashboard.actions.keys import new_secret
from notion_fleet.views.dashboard.agent_fields import LABELS, changed_in, fields_of, with_fields
from notion_fleet.views.dashboard.view import agent_page


def _add(press: Press) -> Done:
    new = with_fields({}, press.form)

    def change(stored: StoredFleet, entry: Entry | None) -> Entry:
        _check_name(stored, new, None)
        return new

    agent = _edit(press, new["name"], change)
    assert agent
    kind = "key" if press.form["kind"] == "key" else "ping"
    invocation = press.invocation
    with_it = replace(invocation, fleet=invocation.fleet.but(agents=(agent,)))
    secret = new_secret(with_it, kind, agent)
    return Done(f"{agent.name} is added.", secret=secret, next_page=agent_page(agent.name))


def _save(press: Press) -> Done:
    form = press.form

    def change(stored: StoredFleet, entry: Entry | None) -> Entry:
        if entry is None:
            raise OutOfDate("That agent has been retired, so nothing was saved.")
        current = fields_of(entry)
        for name in changed_in(form):
            if current[name].strip() not in (form[f"was_{name}"].strip(), form[name].strip()):
                raise BadField(
                    name,
                    f"{LABELS[name]} was changed to {quoted(current[name])} after this page was "
                    "drawn. Save again to replace that.",
                )
        new = with_fields(entry, form)
        _check_name(stored, new, stored.fleet.find(form["agent"]))
        return new

    agent = _edit(press, form["agent"], change)
    assert agent
    return Done(f"{agent.name} is saved.", next_page=agent_page(agent.name))


def _retire(press: Press) -> Done:
    name = press.form["agent"]

    def change(stored: StoredFleet, entry: Entry | None) -> None:
        fleet, agent = stored.fleet, stored.fleet.find(name)
        if agent is None or entry_mark(agent) != press.form["seen"]:
            raise OutOfDate("That agent has changed since this page was drawn. Look again first.")
        if needing := [each.name for each in fleet.agents if agent in fleet.upstream_of(each)]:
            raise InvalidRequest(
                f"{agent.name} cannot be retired while these depend on it: {', '.join(needing)}."
            )

    _edit(press, name, change)
    return Done(f"{name} is retired.", next_page="")


def _check_name(stored: StoredFleet, entry: Entry, own: Agent | None) -> None:
    if (other := stored.fleet.find(entry["name"])) and other is not own:
        raise BadField("name", f"Name is taken by {other.name}. Choose another.")


def _edit(press: Press, name: str, change: Change) -> Agent | None:
    try:
        return edit_agent(press.invocation, name, change, "the dashboard")
    except InvalidFleet as error:  # The entry is sound by itself, so it clashes with another.
        clash = one_line(str(error).partition("\n")[2])
        raise BadField("name", f"Name does not fit the fleet: {clash}.") from None


ACTIONS: dict[str, Action] = {"add-agent": _add, "save-agent": _save, "retire-agent": _retire}
