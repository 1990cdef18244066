"""Warning of a target that will not see its handoff. The caller reads the records for this."""

from notion_fleet.base.store.record import Found, Key, Record
from notion_fleet.monitor.runs.summaries import stored_summary, summary_keys
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.rules.targets import why_unheard


def keys_about(invocation: Invocation, *targets: str) -> list[Key[Record]]:
    return summary_keys(*filter(None, map(invocation.fleet.find, targets)))


def warning_about(invocation: Invocation, target: str, found: Found) -> str | None:
    """`found` has the keys about it."""
    pause = None
    try:
        if agent := invocation.fleet.find(target):
            pause = stored_summary(invocation, agent, found).summary.pause_at(invocation.now)
    except Exception as error:  # Another agent's fault must not cost the sender its write.
        invocation.log_fault("Summary not read", error)
    return why_unheard(target, pause, invocation.fleet, invocation.now)
