from functools import partial

from notion_fleet.fleet.mistakes import mistakes_in_settings, settings_kinds
from notion_fleet.monitor.runs.overview import store_incidents
from notion_fleet.monitor.steps import HealthCheck, Phase, Step


def _store_deadlines(check: HealthCheck) -> None:
    seen = check.seen
    for health in seen.healths:
        agent, stored = health.agent, seen.as_stored.get(health.agent.id)
        if health.fault and not agent.identity.is_unreadable:
            check.faults[agent.name] = f"{agent.name}: {health.fault}."
        is_stored = stored and stored.tracked_since and stored.incidents == health.summary.incidents
        # A digest that we cannot read may yet meet the slot.
        if not (is_stored or health.fault or check.unread.hides(agent)):
            step = partial(store_incidents, check.invocation, agent, seen.watching_since)
            check.guarded(agent.name, step)


def _check_settings(check: HealthCheck) -> None:
    fleet = check.invocation.fleet
    if fleet.unreadable:
        check.faults["fleet.toml"] = fleet.unreadable
    elif mistake := next(mistakes_in_settings(fleet, settings_kinds()), None):
        check.faults["fleet.toml"] = (
            f"The stored fleet.toml has a setting that is ignored ({mistake}). "
            "Correct it and run `notion-fleet apply`."
        )


STEPS = [
    Step(Phase.DEADLINES, "deadlines", _store_deadlines),
    Step(Phase.JUDGE, "fleet.toml", _check_settings),
]
