"""Storing Notion's sessions as metered runs, and the problems that they open."""

from collections.abc import Sequence
from datetime import timedelta

from notion_fleet.base.store.record import Record
from notion_fleet.base.text import clip
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.notion_agents.rules.models import Session
from notion_fleet.intake.notion_agents.rules.stops import GOING, stop_of_session
from notion_fleet.monitor.costs.records import MeterVersion, StoredMeteredRun
from notion_fleet.monitor.costs.rules.spending import MeteredRun
from notion_fleet.monitor.runs.records import StoredRunSummary
from notion_fleet.monitor.runs.rules.stops import Stop, stopped
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.steps import HealthCheck

AT_ONCE = 50  # a transaction takes 100 items

_STILL_NEWS = timedelta(days=1)


def record_sessions(check: HealthCheck, agent: Agent, sessions: Sequence[Session]) -> bool:
    """Says whether any stopped. One that is read again changes nothing. May raise Conflict."""
    store = check.invocation.store
    keys = {StoredMeteredRun.at(agent.id, s.created_at, s.id): s for s in sessions}
    found = store.get_many([*keys, MeterVersion.at(agent.id)])
    changed, stops = [], []
    for key, session in keys.items():
        was, run = found[key], _metered(session)
        if was and was.run == run:
            continue
        revision = was.revision if was else None
        changed.append(StoredMeteredRun(agent_id=agent.id, run=run, revision=revision))
        stop = stop_of_session(session, is_personal=agent.is_personal)
        stops += [stop] if stop and not (was and was.run.status == run.status) else []
    if changed:
        version = found[MeterVersion.at(agent.id)] or MeterVersion(agent_id=agent.id)
        store.commit(*changed, version, *stop_records(check, agent, stops))
    return bool(stops)


def stop_records(check: HealthCheck, agent: Agent, stops: Sequence[Stop]) -> list[Record]:
    if not stops:
        return []
    invocation = check.invocation
    stored = invocation.store.get(StoredRunSummary.at(agent.id))
    stored = stored or StoredRunSummary(agent_id=agent.id)
    tracker, summary = Tracker(invocation.fleet, agent, check.seen.watching_since), stored.summary
    for stop in stops:
        is_mended = summary.last_success_at is not None and summary.last_success_at > stop.at
        if not (is_mended and invocation.now - stop.at > _STILL_NEWS):
            summary = stopped(tracker, summary, stop)
    return stored.becoming(summary, invocation.now)


def _metered(session: Session) -> MeteredRun:
    return MeteredRun(
        id=session.id,
        began_at=session.created_at,
        updated_at=session.updated_at,
        status=clip(session.status, 50),
        is_over=session.status not in GOING,
        credits=session.credits,
    )
