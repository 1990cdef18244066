"""Comparing how things stand with what the operator has been told, and raising the alert."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from notion_fleet.base.batches import batches
from notion_fleet.base.links import run_link, untitled
from notion_fleet.base.store.record import Record
from notion_fleet.monitor.alerts.records import ToldOfAgent, ToldOfFleet
from notion_fleet.monitor.alerts.rules.agents import AgentAlerts, Change, Item, Told
from notion_fleet.monitor.alerts.rules.conditions import Conditions, ToldCondition
from notion_fleet.monitor.channels.records import UnsentAlert
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.monitor.runs.history import pages_by_run, runs_at
from notion_fleet.monitor.runs.migration.shapes import forget_told, told_of
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.steps import HealthCheck
from notion_fleet.runtime import Invocation

_RECORDS_AT_ONCE = 90  # A transaction takes 100.


@dataclass(frozen=True)
class _Update:
    record: Record
    news: Sequence[tuple[Change, News]]


def raise_alerts(check: HealthCheck) -> None:
    """Raises Conflict if another function has told of the same things meanwhile."""
    invocation, fleet, now = check.invocation, check.invocation.fleet, check.invocation.now
    keys = {agent.id: ToldOfAgent.at(agent.id) for agent in fleet.agents}
    found = invocation.store.get_many([ToldOfFleet.at(), *keys.values()])
    # The agents are read after what was told, or older news could undo newer.
    check.refresh_overview()
    earlier_agents, earlier_conditions = told_of(check.last_check)

    own = found[ToldOfFleet.at()] or ToldOfFleet(
        conditions=[ToldCondition(**each) for each in earlier_conditions]
    )
    told = [
        each for each in own.conditions if not (each.kind == "fault" and each.name in check.gone)
    ]
    conditions, news = _conditions(check).since(told, now)
    is_same = conditions == own.conditions and (own.revision or not conditions)
    own.conditions = conditions
    updates = [] if is_same else [_Update(own, news)]

    changed, healths = [], {health.agent.id: health for health in check.seen.healths}
    for health in (healths[agent.id] for agent in fleet.upstream_first):
        stored = found[keys[health.agent.id]] or ToldOfAgent(agent_id=health.agent.id)
        was = stored.told
        if not stored.revision and (earlier := earlier_agents.get(health.agent.id)):
            was = _as_told(earlier, health)
        after, items = AgentAlerts(fleet, health, now, check.unread.may_hide(health)).since(was)
        if items or after != stored.told:
            stored.told = after
            changed.append((stored, health, items))
    for batch in batches(changed, _RECORDS_AT_ONCE):
        _commit(invocation, [*updates, *_with_words(invocation, batch)])
        updates = []
    _commit(invocation, updates)
    forget_told(check.last_check)


def _as_told(earlier: dict[str, object], health: Health) -> Told:
    """If only a state was kept, each problem up to the last of that kind was told in its time."""
    told = Told.model_validate(earlier)
    times = [each.since for each in health.problems if each.kind == earlier.get("of_kind")]
    ids = {each.id for each in health.problems if times and each.since <= max(times)}
    return told.but(ids=told.ids | ids)


def _conditions(check: HealthCheck) -> Conditions:
    stuck = defaultdict(list)
    for progress in check.seen.stuck:
        stuck[progress.database].append(progress.cause or "No attempt has finished.")
    return Conditions(check.notion_errors, stuck, check.faults)


def _with_words(
    invocation: Invocation, changed: Sequence[tuple[ToldOfAgent, Health, list[Item]]]
) -> list[_Update]:
    """Each item with its run's reason and link, as far as they may leave Notion."""
    fleet, api_url = invocation.fleet, invocation.runtime.variables.get("API_URL")
    keys = [
        (health.agent.id, item.incident.run)
        for _, health, items in changed
        for item in items
        if item.incident and item.incident.run
    ]
    runs: dict[str, Run] = {}
    try:
        runs = runs_at(invocation.store, keys)
        pages = pages_by_run(invocation.store, runs.values())
    except Exception as error:  # An alert without its reason is still worth having.
        invocation.log_fault("Runs not read", error)
        pages = {}

    def news(health: Health, item: Item) -> News:
        agent, key = health.agent, item.incident.run if item.incident else None
        run, page = (runs.get(key.id), pages.get(key.id)) if key else (None, None)
        reason, url = run.blamed.reason if run and run.blamed else None, page.url if page else None
        if run and fleet.is_personal_text(agent.id, run.arrived_at, run.written_in):
            reason, url = None, url and untitled(url)
        return News(
            headline=item.headline,
            line=item.line,
            quotes=(reason,) if reason else (),
            url=url or (run_link(api_url, agent.name, key.id) if api_url and key else None),
            agent_id=agent.id,
            topic=f"agent {agent.id}",
            is_recovery=item.change == "recovered",
        )

    return [
        _Update(stored, [(item.change, news(health, item)) for item in items])
        for stored, health, items in changed
    ]


def _commit(invocation: Invocation, updates: Sequence[_Update]) -> None:
    order, api_url = get_args(Change), invocation.runtime.variables.get("API_URL")
    changes = sorted(
        (e for update in updates for e in update.news), key=lambda e: order.index(e[0])
    )
    records = [update.record for update in updates]
    if changes:
        footer = f"Times are {invocation.fleet.zone}." + (" The dashboard:" if api_url else "")
        dashboard = api_url and f"{api_url.rstrip('/')}/dashboard"
        alerts = Alert.several([news for _, news in changes])
        records += (
            UnsentAlert.of(a.followed_by(footer, dashboard), invocation.now) for a in alerts
        )
    invocation.store.commit(*records)
