"""Applying a fleet.toml in one step, with no question asked."""

from notion_fleet.runtime import Runtime
from notion_fleet.upkeep.fleet_changes.applying import Plan, commit_plan, plan_fleet


def apply_fleet(runtime: Runtime, text: str) -> Plan:
    plan = plan_fleet(runtime, text)
    commit_plan(runtime, plan)
    return plan
