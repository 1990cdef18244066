"""Recording a digest as a report of its run, and delivering its page."""

from dataclasses import dataclass, replace
from datetime import timedelta

from notion_fleet.base.store.record import Record
from notion_fleet.base.text import bare, fingerprint
from notion_fleet.base.times import minute_of, show_short
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.digests.rules.digest import Digest, digest_page
from notion_fleet.intake.digests.rules.resends import Earlier, is_new_run
from notion_fleet.monitor.channels.rules.urgent import UrgentItems
from notion_fleet.monitor.channels.urgent import raising_urgent, send_urgent
from notion_fleet.monitor.runs.records import LastRepeat
from notion_fleet.monitor.runs.rules.reports import (
    Report,
    Work,
    in_a_line,
    kept_flags,
    reason_from,
    task_ids,
)
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.status import is_failure
from notion_fleet.monitor.runs.rules.suspicion import failure_words_in
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.monitor.runs.summaries import summary_keys
from notion_fleet.outbox.delivery import Delivery, Outcome, deliver, is_discarded
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.reviews.queue import raising
from notion_fleet.reviews.rules.items import RaisedItems
from notion_fleet.runtime import Invocation
from notion_fleet.wiring import parts

_SAME_DIGEST_FOR = timedelta(days=1)
_SECONDS_FOR_AN_URGENT_PAGE = 8  # Its alert waits this long for the link.


@dataclass(frozen=True)
class Written:
    title: str
    outcome: Outcome


def write_digest(
    invocation: Invocation, digest: Digest, identity: object, audit: Work | None = None
) -> Written:
    """Digests with the same `identity`, within a day, are one, unless a new run has begun.

    `audit` is the work that a worker did in the agent's name, if the digest is of that.
    """
    if digest.urgent:
        invocation = invocation.with_notion_for(_SECONDS_FOR_AN_URGENT_PAGE)
    agent, store, now = digest.agent, invocation.store, invocation.now
    content, page = fingerprint(agent.id, identity), digest_page(digest, invocation.fleet)
    # The day is part of the id, so that the same digest a day later can be a new run. Tomorrow is
    # read too, since a copy of this request may have been saved just after midnight.
    days = [DeliveryRecord.at(f"{content}-{now + n * _SAME_DIGEST_FOR:%Y%m%d}") for n in (0, -1, 1)]

    def accept() -> Delivery | DeliveryRecord:
        found = store.get_many([*days, LastRepeat.at(content), *summary_keys(agent)])
        log, repeat = RunLog.read(invocation, agent, found), found[LastRepeat.at(content)]
        candidates = [repeat and store.get(DeliveryRecord.at(repeat.delivery_id))]
        candidates += [found[key] for key in days]
        recent = (r for r in candidates if r and abs(now - r.accepted_at) <= _SAME_DIGEST_FOR)
        known = max(recent, key=lambda record: record.accepted_at, default=None)
        report = _report(invocation, digest, page.title, f"{content}-{now:%Y%m%d}", audit)
        records: list[Record] = []
        if known:
            owed = log.tracker.slot_owed(log.summary, report.at)
            earlier = Earlier(known.id, known.accepted_at)
            if audit or not is_new_run(digest, report, earlier, log.summary, owed):
                if not is_discarded(known):
                    return known
                again = Delivery.new(invocation, known.id, page, agent, discarded=known)
                store.commit(*again.records)
                return again
            report = report.but(id=fingerprint(known.id, report.at))
            revision = repeat.revision if repeat else None
            records.append(
                LastRepeat(content=content, delivery_id=report.id, at_time=now, revision=revision)
            )

        noticed = _with_notice(digest, log.run_of_report(report))
        whole = digest_page(noticed, invocation.fleet) if noticed else page
        delivery = Delivery.new(invocation, report.id, whole, agent)
        report = report.but(delivery_id=report.id, at=delivery.record.accepted_at)
        earlier_id, log.stored.last_delivery_id = log.stored.last_delivery_id, report.id
        if audit and audit.role == "part" and not log.summary.running:
            log.start("worker", report.at)  # So the run times out if its overview never comes.
        run = log.report(report)
        raised = RaisedItems.by_run(report.id, agent, report.at, digest.needs_review)
        records += raising(store, raised.but(delivery_id=report.id))
        records += _escalation_records(invocation, digest, report)
        if digest.urgent:
            items = UrgentItems.of(digest.urgent, is_personal=agent.is_personal)
            records += raising_urgent(
                invocation, agent, report.id, items.but(delivery_id=report.id)
            )
        delivery.commit_after(earlier_id, *records, commit=log.commit)
        if noticed:
            invocation.warn(
                "start-agent-run said degraded, and the digest lacks its notice, so it was added."
            )
        invocation.warn(*_left_open(log, run, report))
        return delivery

    outcome = deliver(invocation, store.until_committed(accept))
    if digest.urgent:
        send_urgent(invocation)
    return Written(page.title, outcome)


def _escalation_records(invocation: Invocation, digest: Digest, report: Report) -> list[Record]:
    targets = [each.to for each in digest.escalations]
    checks = parts("escalation_check") if targets else ()
    return [r for each in checks for r in each.records(invocation, digest.agent, report, targets)]


def is_workers_alone(invocation: Invocation, agent: Agent) -> bool:
    """Says whether a schedule or the operator made this call, with no model behind it."""
    return invocation.caller is None or agent.run_on_schedule


def _with_notice(digest: Digest, run: Run | None) -> Digest | None:
    """Gives None if the run was told of no degraded data, or mentions that itself."""
    notice = run.notice if run else None
    said = (digest.input_versions, digest.summary, *(flag.description for flag in digest.flagged))
    if notice is None or any(bare(notice) in bare(text) for text in said):
        return None
    return replace(digest, input_versions=f"{digest.input_versions} {notice}")


def _left_open(log: RunLog, run: Run, report: Report) -> list[str]:
    """Says why a good digest did not close a problem of its own work."""
    if report.failure or not run.has_ended:
        return []
    if run.failure:
        return ["The other part of this run went wrong, so the run is not a success."]
    summary, result = log.summary, run.results()[-1]
    own = (each for each in summary.open_incidents if each.is_work_of(result.work, log.agent))
    needed = [*(each.ran_at for each in own), *(slot.cycle_began for slot in summary.due)]
    if not any(result.ran_at < minute_of(at) <= report.at for at in needed):
        return []
    ran = show_short(result.ran_at, log.invocation.fleet.tz)
    return [
        f"The run time, {ran}, is old, so this digest closes no problem and meets no slot. "
        "If the run was just now, send its real time."
    ]


def _report(
    invocation: Invocation, digest: Digest, title: str, report_id: str, audit: Work | None
) -> Report:
    agent, urgent = digest.agent, set(digest.urgent)
    flags = sorted((flag.description for flag in digest.flagged), key=lambda f: f not in urgent)
    return Report(
        id=report_id,
        source="worker" if audit else "digest",
        at=invocation.clock.now(),
        run_time=digest.run_time,
        states_day_only=digest.states_day_only,
        work=audit or Work(digest_type=digest.digest_type or agent.digest_types[0]),
        used_no_model=audit is not None and is_workers_alone(invocation, agent),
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
        task_ids=task_ids(task.url for task in digest.created_tasks),
        usage=digest.usage,
        metrics=dict(digest.metrics),
        version=digest.version,
        words_found=failure_words_in(agent, digest.summary),
    )
