"""Leaving alone the agents of a large fleet until they report or something of theirs is due.

An agent that is awake has a `Wake` that has come, which stays until the agent may rest. A resting
agent has a later one, and `RunLog` gives it one for now with any change to its summary.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from notion_fleet.base.batches import batches
from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import Conflict
from notion_fleet.base.times import start_of
from notion_fleet.monitor.alerts.records import ToldOfAgent
from notion_fleet.monitor.alerts.rules.agents import Told
from notion_fleet.monitor.runs.records import Wake
from notion_fleet.monitor.runs.rules.changes import next_change_at
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.runs.summaries import stored_summary, summary_keys
from notion_fleet.monitor.steps import HealthCheck

_AT_ONCE = 15  # Each agent takes up to six of a transaction's 100 items.
_WAKES_DELETED = 4


def let_agents_rest(check: HealthCheck) -> bool:
    """Call it after a check's alerts. Says whether every agent that it judged now has a `Wake`."""
    invocation, is_whole = check.invocation, True
    wakes = defaultdict(list)
    for wake in invocation.store.query(Wake.until(invocation.now)):
        wakes[wake.agent_id].append(wake)
    for batch in batches(check.first_seen.healths, _AT_ONCE):
        if invocation.deadline.remaining <= 0:
            return False
        try:
            _rest(check, batch, wakes)
        except Conflict:
            is_whole = False
    removed = [w for id_, its in wakes.items() if not invocation.fleet.by_id(id_) for w in its]
    for each in batches(removed, _AT_ONCE):
        with suppress(Conflict):
            invocation.store.commit(delete=each)
    return is_whole


def _rest(check: HealthCheck, healths: Sequence[Health], wakes: dict[str, list[Wake]]) -> None:
    invocation, agents = check.invocation, [health.agent for health in healths]
    told_keys = [ToldOfAgent.at(agent.id) for agent in agents]
    next_wakes = {health.agent.id: _next_wake(check, health) for health in healths}
    wake_keys = [wake.key for wake in next_wakes.values() if wake]
    found = invocation.store.get_many([*summary_keys(*agents), *told_keys, *wake_keys])
    saved, deleted = list[Record](), list[Record]()
    for health, key in zip(healths, told_keys, strict=True):
        agent, told, come = health.agent, found[key], wakes[health.agent.id]
        stored = None if health.fault else stored_summary(invocation, agent, found)
        # The steps have not all seen a summary that changed during this check.
        is_seen = stored and stored.summary == check.first_seen.as_stored[agent.id]
        if stored and is_seen and _is_quiet(health, told.told if told else Told()):
            if not stored.is_resting:
                stored.is_resting = True
                saved.append(stored)
            if (wake := next_wakes[agent.id]) and not found.item(wake.key):
                saved.append(wake)
            # A deadline that is this very instant has come, but has not passed.
            deleted += [w for w in come if not (wake and w.key == wake.key)][:_WAKES_DELETED]
        else:
            saved += [] if come else [Wake(agent_id=agent.id)]
            deleted += come[1:_WAKES_DELETED]
    invocation.store.commit(*saved, delete=deleted)


def _is_quiet(health: Health, told: Told) -> bool:
    """Says whether no step or alert has work to do for it. Spending is judged every time."""
    agent, summary = health.agent, health.summary
    spends = agent.credits_per_run or agent.monthly_budget_dollars or summary.reports_usage
    is_unheard = any(each.id not in told.ids for each in summary.incidents)
    is_owed_news = is_unheard or told.is_down or told.recurrences or health.problems
    return not (
        spends
        or summary.unlearned_since
        or summary.page_runs
        or agent.notion_agent_id
        or health.forced_pause
        or is_owed_news
    )


def _next_wake(check: HealthCheck, health: Health) -> Wake | None:
    """Gives None if nothing is due today, since each day's first check judges every agent."""
    invocation = check.invocation
    if health.fault:
        return None
    at = next_change_at(Tracker(invocation.fleet, health.agent), health.summary, invocation.now)
    tomorrow = start_of(invocation.today + timedelta(days=1), invocation.fleet.tz)
    return Wake(agent_id=health.agent.id, due_at=at, id="") if at and at < tomorrow else None
