"""A failure that an agent's platform reports, since the agent itself no longer can."""

from dataclasses import dataclass
from datetime import datetime

from notion_fleet.base.times import minute_of
from notion_fleet.monitor.runs.rules.problems import Incident, bounded
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker


@dataclass(frozen=True)
class Stop:
    source: str  # stops from one source are one problem
    run_began_at: datetime | None  # none if it is the agent that was stopped, and not a run
    at: datetime
    cause: str  # of a run, the words after "its run of 08:00"


def stopped(tracker: Tracker, summary: AgentRunSummary, stop: Stop) -> AgentRunSummary:
    """With its incident, in place of the timeout and the missed slot that would have followed."""
    summary, began, latest = tracker.at(summary, stop.at), stop.run_began_at, summary.latest
    written = latest if latest and began and began <= latest.arrived_at else None
    its_slots = (s for s in summary.due if began and s.opens <= began <= s.deadline)
    slot = None if written else next(its_slots, None)
    work = slot or (written if written and written.arrived_at <= stop.at else None)
    incident = Incident(
        kind="failed",
        digest_type=work.digest_type if work else None,
        at=began or stop.at,
        known_at=stop.at,
        ran_at=(began or stop.at) - tracker.schedule.early,
        source=stop.source,
        cause=stop.cause,
        times=1 if began else 0,
    )
    if latest and incident.is_closed_by(latest, tracker.agent, summary.last_started_at):
        incident = incident.but(closed_by=latest.id)
    elif began:
        start, due = summary.start, tuple(each for each in summary.due if each is not slot)
        is_its_start = start and all(minute_of(began) <= at <= stop.at for at in start.times)
        summary = summary.but(start=None if is_its_start else start, due=due)
    return summary.but(incidents=bounded([*summary.incidents, incident]))
