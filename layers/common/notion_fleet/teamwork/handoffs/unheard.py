"""Warning of a target that will not see its handoff. The caller reads the records for this."""

from notion_fleet.base.store.record import Found, Key
from notion_fleet.monitor.runs.records import StoredRunSummary
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.rules.targets import why_unheard


def keys_about(invocation: Invocation, *targets: str) -> list[Key[StoredRunSummary]]:
    return [StoredRunSummary.at(agent.id) for agent in map(invocation.fleet.find, targets) if agent]


def warning_about(invocation: Invocation, target: str, found: Found) -> str | None:
    """`found` must hold the records that `keys_about` names."""
    try:
        stored = next((found[key] for key in keys_about(invocation, target)), None)
    except Exception as error:  # another agent's fault must not cost the sender its write
        invocation.log_fault("Summary not read", error)
        stored = None
    pause = stored.summary.pause_at(invocation.now) if stored else None
    return why_unheard(target, pause, invocation.fleet, invocation.now)
