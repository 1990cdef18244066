"""Putting a fleet.toml in force."""

from dataclasses import dataclass, replace

from notion_fleet import wiring
from notion_fleet.base.errors import Unavailable
from notion_fleet.base.store.table import Conflict
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.runtime import Runtime, fleet_of
from notion_fleet.upkeep.fleet_changes import differences
from notion_fleet.upkeep.fleet_changes.agent_state import agents_in_use
from notion_fleet.upkeep.fleet_changes.checking import check_fleet
from notion_fleet.upkeep.fleet_changes.saving import StoredFleet

_SECONDS = 30
_SECONDS_FOR_ALL_AGENTS = 300


@dataclass(frozen=True)
class Plan:
    stored: StoredFleet
    record: AppliedFleet
    changes: list[str]
    removed: list[str]  # the agents whose keys stop working
    warnings: list[str]


def plan_fleet(runtime: Runtime, text: str) -> Plan:
    check_fleet(text)
    invocation = runtime.begin(_SECONDS)
    stored = StoredFleet.read(invocation)
    record = stored.successor(invocation, text)
    old, new = stored.fleet, fleet_of(record)
    known = (
        old.agents if stored.record else agents_in_use(replace(invocation, fleet=old), stored.keys)
    )
    removed = [agent.name for agent in known if not new.by_id(agent.id)]
    changes = [*differences.changes(old, new), *(f"- {name}: removed" for name in removed)]
    changes += differences.likely_renames(old, new) if stored.record else ()
    changes += ["~ the stored fleet.toml, which cannot be read, is replaced"] * bool(old.unreadable)
    advice = wiring.parts("advice")
    warnings = [each for part in advice for each in part.warnings(new, runtime.variables)]
    return Plan(stored, record, changes, removed, warnings)


def commit_plan(runtime: Runtime, plan: Plan) -> None:
    try:
        plan.stored.replace_with(runtime.begin(_SECONDS_FOR_ALL_AGENTS), plan.record)
    except Conflict:
        raise Unavailable("The fleet was changed meanwhile. Run apply again.") from None
