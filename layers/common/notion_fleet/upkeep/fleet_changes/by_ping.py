"""Adding the agent that a ping with `?create=1` names."""

from notion_fleet.base.errors import Forbidden, InvalidFleet, NotSetUp
from notion_fleet.fleet.document import Entry
from notion_fleet.intake.pings.settings import PingSettings
from notion_fleet.runtime import Invocation
from notion_fleet.upkeep.fleet_changes.editing import edit_agent
from notion_fleet.upkeep.fleet_changes.rules import awaiting_a_schedule
from notion_fleet.upkeep.fleet_changes.saving import StoredFleet


def create_agent(invocation: Invocation, slug: str) -> bool:
    """Gives False if another ping has just made the agent."""
    is_new = False

    def change(stored: StoredFleet, entry: Entry | None) -> Entry:
        nonlocal is_new
        is_new = entry is None
        made = awaiting_a_schedule(stored.record.edits, stored.fleet) if stored.record else []
        if is_new and len(made) >= stored.fleet.settings(PingSettings).max_created:
            raise Forbidden(f"pings have made {len(made)} agents that still need a schedule")
        return entry or {"name": slug}

    try:
        edit_agent(invocation, slug, change, "a ping")
    except InvalidFleet:
        raise NotSetUp("another agent writes digests of that name; choose another slug") from None
    return is_new
