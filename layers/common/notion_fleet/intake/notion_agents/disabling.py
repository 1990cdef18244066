"""Disables a paused agent in Notion, where fleet.toml asks, and enables only what it disabled."""

from contextlib import suppress
from datetime import datetime, timedelta

from notion_fleet.base.store.table import Conflict
from notion_fleet.intake.notion_agents.api import AgentsApi, Unknown
from notion_fleet.intake.notion_agents.records import NotionAgentsState
from notion_fleet.intake.notion_agents.rules.stops import DISABLED_BY_API
from notion_fleet.intake.notion_agents.unknowns import Unknowns
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.steps import HealthCheck

_SECONDS = 15
_TIME_TO_ENABLE = timedelta(minutes=15)


def run(check: HealthCheck) -> None:
    linked = {i: h for h in check.seen.healths if (i := h.agent.notion_agent_id) and not h.fault}
    state = check.invocation.store.get(NotionAgentsState.at()) if linked else None
    if state is None:
        return
    if state.read_at == check.invocation.now:
        # Otherwise we do not know how the agents stand in Notion.
        with suppress(Conflict):  # The schedule fired twice.
            for id_ in linked.keys() & state.statuses.keys():
                _follow_pause(Unknowns(check, state), id_, linked[id_])
    for health in (linked[id_] for id_ in sorted(linked.keys() & state.disabled.keys())):
        if _should_be_back(health, check.invocation.now):
            name = health.agent.name
            check.faults[f"{name} in Notion"] = (
                f"{name} was disabled in Notion for its pause, and could not be enabled again. "
                "Enable it there."
            )


def _should_be_back(health: Health, now: datetime) -> bool:
    """An agent with no schedule misses nothing, so one left disabled would seem well for good."""
    pause, latest = health.summary.last_pause(now), health.summary.latest
    if health.state == "suspended" or not (pause and pause.until):
        return False
    return now - pause.until >= _TIME_TO_ENABLE and not (latest and latest.arrived_at > pause.until)


def _follow_pause(unknowns: Unknowns, id_: str, health: Health) -> None:
    state, agent = unknowns.state, health.agent
    status, ours = state.statuses[id_], state.disabled.get(id_)
    is_wanted = agent.pause_in_notion and health.summary.pause_at(unknowns.check.invocation.now)
    if is_wanted and status == "active" and ours != "done":
        # If ours is "done", a person has enabled the agent again.
        state.disabled[id_] = "asked"
        unknowns.commit_with_state()
        if _set_enabled(unknowns, id_, agent.name, enabled=False):
            state.disabled[id_] = "done"
    elif ours and not is_wanted:
        if status != DISABLED_BY_API or _set_enabled(unknowns, id_, agent.name, enabled=True):
            del state.disabled[id_]
    else:
        return
    unknowns.commit_with_state()


def _set_enabled(unknowns: Unknowns, id_: str, name: str, *, enabled: bool) -> bool:
    word = "enabled" if enabled else "disabled"
    try:
        AgentsApi.of(unknowns.check.invocation, _SECONDS).set_enabled(id_, enabled=enabled)
    except Unknown as why:
        what = f"whether {name} can be {word} in Notion"
        unknowns.note(f"{word} {id_}", what, f"{why} Each check tries again.")
        return False
    unknowns.known(f"{word} {id_}")
    return True
