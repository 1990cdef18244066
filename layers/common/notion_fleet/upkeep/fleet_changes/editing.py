"""Adding, changing and retiring one agent, with no file."""

import secrets
from collections.abc import Callable

from notion_fleet.base.errors import NotSetUp
from notion_fleet.base.text import fingerprint, fold
from notion_fleet.fleet.document import Entry, FleetDocument
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.records import Editor
from notion_fleet.runtime import Invocation, fleet_of
from notion_fleet.upkeep.fleet_changes.rules import awaiting_a_schedule, with_edit
from notion_fleet.upkeep.fleet_changes.saving import StoredFleet

# Given the fleet and the agent's entry as they are stored now, it gives the entry to store.
Change = Callable[[StoredFleet, Entry | None], Entry | None]


def edit_agent(invocation: Invocation, name: str, change: Change, by: Editor) -> Agent | None:
    """Gives the agent as it then is. An agent with no entry is one that is not in the fleet."""
    return invocation.store.until_committed(lambda: _edit(invocation, name, change, by))


def _edit(invocation: Invocation, name: str, change: Change, by: Editor) -> Agent | None:
    stored = StoredFleet.read(invocation)
    if stored.fleet.unreadable:
        raise NotSetUp(stored.fleet.unreadable)
    document, before = FleetDocument(stored.text), stored.fleet.find(name)
    name = before.name if before else name
    old_entry = document.entry(name)
    entry = change(stored, old_entry)
    # Saving a ping's agent unchanged is how a person says that it needs no schedule.
    waiting = awaiting_a_schedule(stored.record.edits, stored.fleet) if stored.record else []
    if entry == old_entry and not (by == "the dashboard" and name in waiting):
        return before
    document.put(name, entry)
    record = stored.successor(invocation, document.text)
    name = entry["name"] if entry else name
    if before is None:
        # The id is new, so that the keys of a retired namesake do not work for the newcomer.
        fresh = f"{fold(name)} {fingerprint(invocation.now, record.last_edit)[:6]}"
        record.identities[name] = record.identities[name].but(id=fresh)
    # The clock keeps the numbers rising after an older backup is restored.
    record.last_edit = max(record.last_edit + 1, int(invocation.now.timestamp()))
    record.edit_series = record.edit_series or secrets.token_hex(4)
    record.edits = with_edit(record.edits, record.last_edit, by, before, name)
    stored.replace_with(invocation, record)
    return fleet_of(record).find(name)
