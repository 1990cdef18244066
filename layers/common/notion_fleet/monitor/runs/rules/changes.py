"""Which changes to a summary are worth an alert, and when time alone can next change one."""

from collections.abc import Iterable
from datetime import datetime

from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.rules.problems import Incident, grouped
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker


def is_bad_run(incident: Incident) -> bool:
    """Says whether `alert_after_failures` counts it."""
    return not incident.topic and (incident.is_silence or incident.kind in ("failed", "partial"))


def has_enough_bad_runs(incidents: Iterable[Incident], agent: Agent) -> bool:
    """A run that failed for several clients counts once."""
    times = {each.run or each.id: each.times for each in incidents if is_bad_run(each)}
    return sum(times.values()) >= agent.alert_after_failures


def changes_problems(before: AgentRunSummary, after: AgentRunSummary, agent: Agent) -> bool:
    """Says whether a problem has opened or closed, or has now lasted long enough to be told."""
    if before.incidents == after.incidents:
        return False
    known = {each.id for each in before.incidents}
    new = (each for each in after.incidents if each.id not in known and not each.is_history)
    has_passed = any(each.closed_by for each in new)
    return has_passed or _standing(before, agent) != _standing(after, agent)


def next_change_at(tracker: Tracker, summary: AgentRunSummary, now: datetime) -> datetime | None:
    """Gives the next slot, deadline, timeout or edge of a pause. `summary` must be as of `now`."""
    timeout = tracker.fleet.timeout_of(tracker.agent)
    times = (
        tracker.slots(summary).next_due_at(),
        tracker.fleet.resumes_at(tracker.agent),
        *(at for pause in summary.pauses for at in (pause.since, pause.until)),
        *(slot.deadline for slot in summary.due),
        *(run.began_at + timeout for run in summary.running),
    )
    return min((at for at in times if at and at >= now), default=None)


def _standing(summary: AgentRunSummary, agent: Agent) -> tuple[set[str], bool]:
    incidents = [each for each in summary.open_incidents if not each.is_history]
    return {problem.id for problem in grouped(incidents)}, has_enough_bad_runs(incidents, agent)
