"""What a run's outcome does to its agent's summary: its incidents, and which run is the latest."""

from collections.abc import Iterable

from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.rules.problems import Incident, bounded
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary


def judged(
    agent: Agent, summary: AgentRunSummary, run: Run, *, is_second_part: bool = False
) -> AgentRunSummary:
    """With the incident that a run opens, or without those that it closes."""
    if not (run.failure or summary.open_incidents):
        return _with_latest(summary, run)
    incidents, started = list(summary.incidents), summary.last_started_at
    if run.by_ping:
        incidents = [
            each.but(ping_id=run.id)
            if each.at <= run.arrived_at and each.is_part_of(run, started)
            else each
            for each in incidents
        ]
    if run.failure is None:
        incidents = [
            each.but(closed_by=run.id)
            if not each.closed_by and each.is_closed_by(run, agent, started)
            else each
            for each in incidents
        ]
    else:
        incident = Incident.of_run(run, run.failure, is_second_part=is_second_part)
        earlier = (each for each in summary.open_incidents if each.at <= run.arrived_at)
        is_counted = any(e.is_part_of(run, started) and e.client == run.client for e in earlier)
        incidents.append(incident.but(times=0) if is_counted else incident)
    return _with_latest(summary.but(incidents=bounded(incidents)), run)


def rejudged(
    agent: Agent, summary: AgentRunSummary, run_id: str, runs: Iterable[Run]
) -> AgentRunSummary:
    """After that run was found late, edited or withdrawn. `runs` are the recent ones now."""
    incidents = (
        each.but(closed_by=None) if each.closed_by == run_id else each
        for each in summary.incidents
        if each.run_id != run_id or each.times > 1
    )
    summary = summary.but(
        incidents=tuple(incidents),
        latest=None,
        last_success_at=None,
        last_scheduled=None,
        proofs=tuple(each for each in summary.proofs if each.id != run_id),
    )
    for run in sorted(runs, key=lambda each: each.arrival_order):
        is_judged = run.failure and run.id != run_id
        summary = _with_latest(summary, run) if is_judged else judged(agent, summary, run)
    return summary


def with_handoffs_seen(summary: AgentRunSummary, run: Run) -> AgentRunSummary:
    """Only up to its start, and not if it failed or nothing showed them to a model."""
    reads_them_in_notion = not (run.by_audit or run.by_ping or summary.calls_start)
    shown_at = run.start.shown_at if run.start else None
    shown_at = shown_at or (run.began_at if reads_them_in_notion else None)
    if run.failure == "failed" or not shown_at:
        return summary
    seen = max(filter(None, (shown_at, summary.handoffs_seen_until)))
    return summary.but(handoffs_seen_until=seen)


def _with_latest(summary: AgentRunSummary, run: Run) -> AgentRunSummary:
    is_success = not (run.failure or run.is_exit)
    if is_success and run.arrived_at >= (summary.last_success_at or run.arrived_at):
        others = tuple(each for each in summary.proofs if each.digest_type != run.digest_type)
        proofs = others if run.origin == "worker" else (*others, run.brief)
        is_whole = run.client is None
        summary = summary.but(
            last_success_at=run.arrived_at, proofs=proofs if is_whole else summary.proofs
        )
    if summary.latest and run.arrival_order < summary.latest.arrival_order:
        return summary
    kept = None if run.is_scheduled_work else summary.latest_scheduled
    return summary.but(latest=run.brief, last_scheduled=kept)
