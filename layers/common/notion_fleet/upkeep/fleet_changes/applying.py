"""Putting a fleet.toml in force."""

from dataclasses import dataclass, replace

from notion_fleet import wiring
from notion_fleet.base.errors import InvalidFleet, Unavailable
from notion_fleet.base.store.table import Conflict
from notion_fleet.fleet.keys import ApiKey
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.runtime import Runtime, fleet_of
from notion_fleet.upkeep.fleet_changes import differences
from notion_fleet.upkeep.fleet_changes.agent_state import agents_in_use
from notion_fleet.upkeep.fleet_changes.checking import check_fleet
from notion_fleet.upkeep.fleet_changes.keys import list_keys
from notion_fleet.upkeep.fleet_changes.rules import Merged, merge
from notion_fleet.upkeep.fleet_changes.saving import StoredFleet

_SECONDS = 30
_SECONDS_FOR_ALL_AGENTS = 300
_HOW_TO_SETTLE = (
    "`notion-fleet pull` takes the fleet's side, and `notion-fleet apply --overwrite` the file's."
)


class EditConflict(InvalidFleet):
    """The file and the dashboard, or a ping, have both changed one agent."""


@dataclass(frozen=True)
class Plan:
    stored: StoredFleet
    record: AppliedFleet
    changes: list[str]
    kept: list[str]  # The file lacks these edits, and they stay in force.
    removed: list[str]  # These agents' keys stop working.
    orphaned_keys: list[ApiKey]  # These are the keys of agents that were removed earlier.
    warnings: list[str]


def plan_fleet(runtime: Runtime, text: str, *, overwrite: bool = False) -> Plan:
    """With `overwrite`, the file wins each conflict. Edits that it does not contradict stay."""
    invocation = runtime.begin(_SECONDS)
    # The keys are read first, so that none belongs to an agent newer than the fleet.
    keys, stored = list_keys(invocation.store), StoredFleet.read(invocation)
    merged = _merged(text, stored, overwrite)
    record = stored.successor(invocation, merged.text)
    record.edits = tuple(merged.edits)
    old, new = stored.fleet, fleet_of(record)
    known = old.agents if stored.record else agents_in_use(replace(invocation, fleet=old), keys)
    removed = [agent.name for agent in known if not new.by_id(agent.id)]
    changes = [*differences.changes(old, new), *(f"- {name}: removed" for name in removed)]
    changes += differences.likely_renames(old, new) if stored.record else ()
    changes += ["~ the stored fleet.toml, which cannot be read, is replaced"] * bool(old.unreadable)
    orphaned = [k for k in keys if k.agent_id and not k.revoked_at and not old.by_id(k.agent_id)]
    advice = wiring.parts("advice")
    warnings = [each for part in advice for each in part.warnings(new, runtime.variables)]
    return Plan(stored, record, changes, merged.kept, removed, orphaned, warnings)


def commit_plan(runtime: Runtime, plan: Plan) -> None:
    invocation = runtime.begin(_SECONDS_FOR_ALL_AGENTS)
    try:
        # A newcomer may get the name, and so the id, of an agent that was removed earlier.
        for key in plan.orphaned_keys:
            key.revoked_at = invocation.now
            invocation.store.commit(key)
        plan.stored.replace_with(invocation, plan.record)
    except Conflict:
        raise Unavailable("The fleet was changed meanwhile. Run apply again.") from None


def _merged(text: str, stored: StoredFleet, overwrite: bool) -> Merged:
    in_file = check_fleet(text)
    if stored.record is None:
        return Merged(text)
    merged = merge(text, in_file, stored.record, stored.fleet)
    if merged.conflicts and not overwrite:
        conflicts = "\n".join(merged.conflicts)
        raise EditConflict(
            f"fleet.toml is in conflict with the fleet:\n{conflicts}\n{_HOW_TO_SETTLE}"
        )
    try:
        if merged.kept:
            check_fleet(merged.text)
    except InvalidFleet as error:
        kept = "\n".join(merged.kept)
        raise EditConflict(
            f"fleet.toml is in conflict with these edits. Run `notion-fleet pull`.\n{kept}\n"
            f"With them, {error}"
        ) from None
    return merged
