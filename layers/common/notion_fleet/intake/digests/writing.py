"""Recording a run, and delivering its digest."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from notion_fleet.base.store.record import Record
from notion_fleet.base.text import bare, fingerprint
from notion_fleet.base.times import show_short
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.digests.rules.digest import Digest, digest_page
from notion_fleet.intake.digests.rules.resends import is_new_run
from notion_fleet.monitor.channels.rules.urgent import UrgentItems
from notion_fleet.monitor.channels.urgent import raising_urgent, send_urgent
from notion_fleet.monitor.runs.records import LastRepeat, StoredRun, StoredRunSummary
from notion_fleet.monitor.runs.rules.runs import Client, Run, in_a_line, kept_flags, reason_from
from notion_fleet.monitor.runs.rules.status import is_failure
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.outbox.delivery import Delivery, Outcome, deliver, is_discarded
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.reviews.queue import raising
from notion_fleet.reviews.rules.items import RaisedItems
from notion_fleet.runtime import Invocation

_SAME_DIGEST_FOR = timedelta(days=1)
_SECONDS_FOR_AN_URGENT_PAGE = 8  # its alert waits for the link, but no longer


@dataclass(frozen=True)
class Written:
    title: str
    outcome: Outcome


@dataclass(frozen=True)
class AuditWork:
    """What an audit did in its agent's name."""

    client: Client | None
    is_scheduled_work: bool
    is_overview: bool


def write_digest(
    invocation: Invocation, digest: Digest, identity: object, audit: AuditWork | None = None
) -> Written:
    """Digests with the same `identity`, within a day, are one run, unless a new one has begun."""
    if digest.urgent:
        invocation = invocation.with_notion_for(_SECONDS_FOR_AN_URGENT_PAGE)
    agent, store, now = digest.agent, invocation.store, invocation.now
    content, page = fingerprint(agent.id, identity), digest_page(digest, invocation.fleet)
    # The day is part of the id, so that the same digest a day later can be a new run. Tomorrow's
    # is that of a rival just past midnight.
    days = [DeliveryRecord.at(f"{content}-{now + n * _SAME_DIGEST_FOR:%Y%m%d}") for n in (0, -1, 1)]
    tracker = Tracker(invocation.fleet, agent)

    def accept() -> Delivery | DeliveryRecord:
        found = store.get_many([*days, LastRepeat.at(content), StoredRunSummary.at(agent.id)])
        stored = found[StoredRunSummary.at(agent.id)] or StoredRunSummary(agent_id=agent.id)
        summary, repeat = stored.summary, found[LastRepeat.at(content)]
        candidates = [repeat and store.get(DeliveryRecord.at(repeat.delivery_id))]
        candidates += [found[key] for key in days]
        recent = (r for r in candidates if r and abs(now - r.accepted_at) <= _SAME_DIGEST_FOR)
        known = max(recent, key=lambda record: record.accepted_at, default=None)
        run = _run(digest, page.title, f"{content}-{now:%Y%m%d}", invocation.clock.now(), audit)
        records: list[Record] = []
        if known:
            owed = tracker.slot_owed(summary, run.arrived_at)
            if audit or not is_new_run(
                run,
                known.id,
                known.accepted_at,
                summary,
                owed,
                states_no_time=digest.states_no_time,
            ):
                if not is_discarded(known):
                    return known
                again = Delivery.new(invocation, known.id, page, agent, discarded=known)
                store.commit(*again.records)
                return again
            run = run.but(id=fingerprint(known.id, run.arrived_at))
            revision = repeat.revision if repeat else None
            records.append(
                LastRepeat(content=content, delivery_id=run.id, at_time=now, revision=revision)
            )
        noticed = _with_notice(digest, summary)
        whole = digest_page(noticed, invocation.fleet) if noticed else page
        delivery = Delivery.new(invocation, run.id, whole, agent)
        run = run.but(delivery_id=run.id, arrived_at=delivery.record.accepted_at)
        earlier_id, stored.last_delivery_id = stored.last_delivery_id, run.id
        records += run_records(invocation, agent, stored, run)
        raised = RaisedItems.by_run(run.id, agent, run.arrived_at, digest.needs_review)
        records += raising(store, raised.but(delivery_id=run.id))
        if digest.urgent:
            items = UrgentItems.of(digest.urgent, is_personal=agent.is_personal)
            records += raising_urgent(invocation, agent, run.id, items.but(delivery_id=run.id))
        delivery.commit_after(earlier_id, *records)
        if noticed:
            invocation.warn(
                "start-agent-run said degraded, and the digest lacks its notice, so it was added."
            )
        invocation.warn(*_left_open(invocation, agent, stored.summary, run))
        return delivery

    outcome = deliver(invocation, store.until_committed(accept))
    if digest.urgent:
        send_urgent(invocation)
    return Written(page.title, outcome)


def run_records(
    invocation: Invocation, agent: Agent, stored: StoredRunSummary | None, run: Run
) -> list[Record]:
    """What to commit for a run that has arrived just now."""
    stored = stored or StoredRunSummary(agent_id=agent.id)
    tracker = Tracker(invocation.fleet, agent)
    summary, run = tracker.ran(stored.summary, run, by_schedule=invocation.is_scheduled)
    return [*stored.becoming(summary, invocation.now), StoredRun(run=run)]


def _with_notice(digest: Digest, summary: AgentRunSummary) -> Digest | None:
    """None if the run was told of no degraded data, or says so itself."""
    notice = summary.start.notice if summary.start else None
    said = (digest.input_versions, digest.summary, *(flag.description for flag in digest.flagged))
    if notice is None or any(bare(notice) in bare(text) for text in said):
        return None
    return replace(digest, input_versions=f"{digest.input_versions} {notice}")


def _left_open(
    invocation: Invocation, agent: Agent, summary: AgentRunSummary, run: Run
) -> list[str]:
    """Why a good run did not close a problem of its own work."""
    own = [each for each in summary.open_incidents if each.is_work_of(run, agent)]
    is_unmet = any(run.ran_at < slot.cycle_began <= run.arrived_at for slot in summary.due)
    if run.failure or not (own or is_unmet):
        return []
    if own and all(each.is_part_of(run, summary.last_started_at) for each in own):
        return ["The other part of this run went wrong, so the run is not a success."]
    ran = show_short(run.ran_at, invocation.fleet.tz)
    return [
        f"The run time, {ran}, is old, so this digest closes no problem and meets no slot. "
        "If the run was just now, send its real time."
    ]


def _run(digest: Digest, title: str, run_id: str, now: datetime, audit: AuditWork | None) -> Run:
    urgent = set(digest.urgent)
    flags = sorted((flag.description for flag in digest.flagged), key=lambda f: f not in urgent)
    return Run(
        id=run_id,
        agent_id=digest.agent.id,
        origin="worker",
        arrived_at=now,
        run_time=digest.run_time,
        states_day_only=digest.states_day_only,
        digest_type=digest.digest_type or digest.agent.digest_types[0],
        by_audit=audit is not None,
        client=audit.client if audit else None,
        is_scheduled_work=audit is None or audit.is_scheduled_work,
        is_overview=audit is not None and audit.is_overview,
        written_in=digest.agent.database,
        title=title,
        status_type=digest.status_type,
        status=digest.status_value,
        is_heartbeat=digest.is_heartbeat,
        flagged=kept_flags(flags),
        urgent_count=len(digest.urgent),
        summary=in_a_line(digest.summary),
        reason=reason_from(digest.summary, flags) if is_failure(digest.status_value) else None,
        flagged_count=len(digest.flagged),
        review_count=len(digest.needs_review),
        escalation_count=len(digest.escalations),
        tasks_created=len(digest.created_tasks),
        usage=digest.usage,
    )
