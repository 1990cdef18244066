from contextlib import suppress
from datetime import datetime, timedelta

from notion_fleet.base.store.table import Conflict
from notion_fleet.base.times import start_of
from notion_fleet.contract.worker import RunRequest, worker
from notion_fleet.extras.audits.audit import Audit
from notion_fleet.extras.audits.reply import AuditReply
from notion_fleet.extras.consultancy.records import TimeLogAudited
from notion_fleet.extras.consultancy.rules import time_log
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.runtime import Invocation


@worker()
def audit_time_log(request: RunRequest, invocation: Invocation) -> AuditReply:
    """Check the time log since the last audit for missing days, retainers running out, unbilled
    tasks and odd entries. Publishes the hours snapshot.
    """
    audit = Audit.begin(invocation, time_log.WORKER_NAME, request.agent_name, apply=request.apply)
    last = invocation.store.get(TimeLogAudited.at(audit.agent.id))
    # Today's audits are left aside, so that a repeat finds what the first one found.
    midnight = start_of(invocation.today, invocation.fleet.tz)
    since = last.before(midnight) if last else _last_run(invocation, audit.agent, midnight)
    period = time_log.Period.after(since, invocation.today, invocation.fleet.tz)

    evidence = audit.read(time_log.sources(period), main="time_log")
    concluded = audit.conclude(time_log.audit(evidence, period))
    if concluded.applied:
        unread_from = since or start_of(period.first, invocation.fleet.tz) - timedelta(minutes=1)
        record = TimeLogAudited(
            agent_id=audit.agent.id,
            until=invocation.now if time_log.is_read_whole(evidence) else unread_from,
            since=since,
            revision=last and last.revision,
        )
        with suppress(Conflict):  # Another call has audited the same days.
            invocation.store.commit(record)
    return AuditReply.of(invocation, concluded)


def _last_run(invocation: Invocation, agent: Agent, before: datetime) -> datetime | None:
    """Stands in for the last applied audit, for an agent that writes its own digests."""
    earlier = StoredRun.of(agent.id, before - time_log.LONGEST_PERIOD, before)
    runs = (each.run for each in invocation.store.query(earlier, newest_first=True, page_size=10))
    return next((run.data_time for run in runs if not run.failure), None)
