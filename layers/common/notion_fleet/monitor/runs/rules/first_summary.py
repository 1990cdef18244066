"""Beginning to track an agent, from whatever an earlier release stored of it."""

from datetime import datetime

from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.schedule import Schedule, Slot
from notion_fleet.fleet.titles import digest_type_in
from notion_fleet.monitor.runs.rules.problems import Incident
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary


def first_summary(
    agent: Agent,
    schedule: Schedule,
    summary: AgentRunSummary,
    watching_since: datetime | None,
    now: datetime,
) -> AgentRunSummary:
    latest, identity = summary.latest, agent.identity
    accounted_for = latest.arrived_at + schedule.early if latest else watching_since
    since = max(filter(None, (accounted_for, identity.scheduled_since)), default=now)
    incidents = []
    if latest and latest.failure:
        typed = latest.but(digest_type=agent.digest_type(digest_type_in(latest.title) or ""))
        failure = Incident.of_run(typed, latest.failure, is_second_part=False)
        # Which client an audit was for was not stored.
        run_id = None if latest.by_audit else latest.id
        incidents.append(failure.but(run_id=run_id, times=max(summary.consecutive_failures, 1)))
    if (at := identity.missed_slot) and (accounted_for is None or accounted_for < at):
        opens, deadline = at - schedule.early, at + schedule.grace
        slot = Slot(at=at, digest_type=None, opens=opens, deadline=deadline, cycle_began=opens)
        incidents.append(Incident.of_slot(slot))
    is_proof = latest is not None and latest.origin != "worker" and not latest.failure
    return summary.but(
        tracked_since=since,
        slots_until=since,
        incidents=tuple(incidents),
        proofs=(latest,) if is_proof else (),
        last_started_at=summary.start and summary.start.last,
        consecutive_failures=0,
    )
