"""Recording a ping as a start or a run. It takes no call to Notion."""

import secrets
from datetime import datetime

from notion_fleet.base.store.record import Record
from notion_fleet.base.text import clip
from notion_fleet.fleet.keys import PingKey
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.pings.records import PingRate
from notion_fleet.intake.pings.rules import (
    Ping,
    TooManyPings,
    UnknownAddress,
    refilled_after_one_more,
)
from notion_fleet.intake.pings.settings import PingSettings
from notion_fleet.monitor.runs.records import StoredRun, StoredRunSummary
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.runtime import Invocation

_RESENDS_KNOWN = 40
_REASON_LENGTH = 300


def record_ping(invocation: Invocation, ping: Ping) -> None:
    store = invocation.store
    key = store.get(PingKey.at(PingKey.hash_of(ping.secret)))
    agent = invocation.fleet.by_id(key.agent_id) if key and key.works_at(invocation.now) else None
    if key is None or agent is None:
        raise UnknownAddress
    tracker, settings = Tracker(invocation.fleet, agent), invocation.fleet.settings(PingSettings)
    rate_key, summary_key = PingRate.at(key.id), StoredRunSummary.at(agent.id)

    def commit() -> None:
        found = store.get_many([rate_key, summary_key])
        now = invocation.clock.now()
        rate = found[rate_key] or PingRate(key_id=key.id, refilled_at=now)
        if ping.run_id and ping.signal != "log":
            last = rate.last_signals.pop(ping.run_id, None)
            if last and ping.repeats(*last, now):
                return
            signals = [*rate.last_signals.items(), (ping.run_id, (ping.signal, now))]
            rate.last_signals = dict(signals[-_RESENDS_KNOWN:])
        stored = found[summary_key] or StoredRunSummary(agent_id=agent.id)
        try:
            rate.refilled_at = refilled_after_one_more(rate.refilled_at, settings, now)
        except TooManyPings:
            # Bad news always counts. It takes a success to be news again, so it cannot flood.
            latest = stored.summary.latest
            if ping.signal != "fail" or (latest and latest.failure):
                raise
        store.commit(rate, *_changes(tracker, stored, ping, now))

    store.until_committed(commit)


def _changes(tracker: Tracker, stored: StoredRunSummary, ping: Ping, now: datetime) -> list[Record]:
    summary = stored.summary
    if ping.signal == "log":
        return []
    if ping.signal == "start":
        return stored.becoming(tracker.started(summary, now, ping.run_id, by_ping=True), now)
    # A ping cannot name its digest type, so it is of the one that is owed.
    names_types = any(line.digest_type for line in tracker.agent.schedule)
    owed = tracker.slot_owed(summary, now) if names_types else None
    digest_type = owed.digest_type if owed else None
    run = _run(tracker.agent, ping, digest_type, now)
    if stood_down := tracker.stood_down(summary, run):
        return stored.becoming(stood_down, now)
    summary, run = tracker.ran(summary, run)
    return [*stored.becoming(summary, now), StoredRun(run=run)]


def _run(agent: Agent, ping: Ping, digest_type: str | None, now: datetime) -> Run:
    is_good = ping.signal == "success"
    return Run(
        id=secrets.token_hex(16),
        agent_id=agent.id,
        origin="worker",
        by_ping=True,
        start_id=ping.run_id,
        arrived_at=now,
        run_time=now,
        digest_type=digest_type or agent.digest_types[0],
        written_in=agent.database,
        title="Ping",
        status_type="sync",
        status="complete" if is_good else "failed",
        is_heartbeat=is_good,
        output=ping.output or None,
        reason=None if is_good else clip(ping.reason, _REASON_LENGTH) or None,
    )
