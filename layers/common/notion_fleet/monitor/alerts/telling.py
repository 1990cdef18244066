"""Comparing how things stand with what the operator has been told, and raising the alert."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from notion_fleet.base.batches import batches
from notion_fleet.base.links import run_link, untitled
from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import Conflict
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.alerts.records import ToldOfAgent, ToldOfFleet
from notion_fleet.monitor.alerts.rules.agents import AgentAlerts, Change, Item, Told
from notion_fleet.monitor.alerts.rules.conditions import Conditions, ToldCondition
from notion_fleet.monitor.channels.records import UnsentAlert
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.monitor.runs.history import pages_by_run, runs_at
from notion_fleet.monitor.runs.migration.shapes import forget_told, told_of
from notion_fleet.monitor.runs.overview import overview
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.steps import HealthCheck, Unread
from notion_fleet.runtime import Invocation

_RECORDS_AT_ONCE = 90  # A transaction takes 100.


@dataclass(frozen=True)
class Update:
    record: Record
    news: Sequence[tuple[Change, News]]


def raise_alerts(check: HealthCheck) -> None:
    """Raises Conflict if another check has told of notion-fleet's own troubles meanwhile."""
    invocation, store = check.invocation, check.invocation.store
    own = _fleet_updates(check)
    read_as = own[0].record.revision if own else None

    def attempt() -> bool:
        """An agent's news may be told at once meanwhile, and this then starts again."""
        latest = store.get(ToldOfFleet.at()) if own else None
        if latest and latest.revision != own[0].record.revision:
            return False
        agents = agent_updates(invocation, check.last_check, check.awake_agents(), check.unread)
        unsaved = [each for each in own if each.record.revision == read_as]
        commit_updates(invocation, [*unsaved, *agents])
        return True

    if not store.until_committed(attempt):
        raise Conflict
    forget_told(check.last_check)


def agent_updates(
    invocation: Invocation,
    last_check: HealthCheckState | None,
    agents: Sequence[Agent],
    unread: Unread,
) -> list[Update]:
    """Gives the news of these agents, root causes first."""
    fleet, now = invocation.fleet, invocation.now
    found = invocation.store.get_many(ToldOfAgent.at(agent.id) for agent in agents)
    # The agents are read after what was told, or older news could undo newer.
    healths = {each.agent.id: each for each in overview(invocation, last_check, agents).healths}
    earlier_agents = told_of(last_check)[0] if last_check else {}
    changed = []
    for health in (healths[agent.id] for agent in fleet.upstream_first if agent.id in healths):
        stored = found[ToldOfAgent.at(health.agent.id)] or ToldOfAgent(agent_id=health.agent.id)
        was = stored.told
        if not stored.revision and (earlier := earlier_agents.get(health.agent.id)):
            was = _as_told(earlier, health)
        alerts = AgentAlerts(fleet, health, now, unread.may_hide(health), unread.is_at_once)
        after, items = alerts.since(was)
        if items or after != stored.told:
            stored.told = after
            changed.append((stored, health, items))
    return _with_words(invocation, changed)


def commit_updates(invocation: Invocation, updates: Sequence[Update]) -> None:
    """Each record is committed with the alert that tells its news. May raise Conflict."""
    for batch in batches(updates, _RECORDS_AT_ONCE):
        _commit(invocation, batch)


def _fleet_updates(check: HealthCheck) -> list[Update]:
    invocation, gaps = check.invocation, check.last_check.gaps
    own = invocation.store.get(ToldOfFleet.at()) or ToldOfFleet(
        conditions=[ToldCondition(**each) for each in told_of(check.last_check)[1]]
    )
    told = [
        each for each in own.conditions if not (each.kind == "fault" and each.name in check.gone)
    ]
    conditions, news = _conditions(check).since(told, invocation.now)
    for gap in (gap for gap in gaps if gap.until not in own.gaps_until):
        line = f"❔ {gap.describe(invocation.fleet.tz)}, because {gap.cause}."
        line += " Reports that were sent then may be lost."
        news.append(("unwatched", News(headline="not watching for a while", line=line)))
    if not news and conditions == own.conditions and (own.revision or not conditions):
        return []
    own.conditions, own.gaps_until = conditions, tuple(gap.until for gap in gaps)
    return [Update(own, news)]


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
) -> list[Update]:
    """Adds to each item its run's reason and link, as far as they may leave Notion."""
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
        Update(stored, [(item.change, news(health, item)) for item in items])
        for stored, health, items in changed
    ]


def _commit(invocation: Invocation, updates: Sequence[Update]) -> None:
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
