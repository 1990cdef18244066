"""Whether the GitHub Items database is as new as GitHub."""

from datetime import datetime, timedelta
from typing import NamedTuple

from notion_fleet.base.times import INSTANT, show_time
from notion_fleet.extras.audits.rules.evidence import Evidence
from notion_fleet.extras.audits.rules.repos import ITEMS, updated_at
from notion_fleet.extras.audits.settings import EvidenceSettings
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.rules.reports import Failure
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.teamwork.upstream.rules import Question, Verdict, judge

WORKER_NAME, SYNC_WORKER = "audit-github-items", "sync-github"


class Sync(NamedTuple):
    failure: Failure | None = None
    doubt: str | None = None
    # This is the time of the syncing agent's digest, if one was used.
    data_time: datetime | None = None
    is_own: bool = False  # sync-github has just done it


def syncing_agent(fleet: Fleet) -> Agent | None:
    """Finds the agent that keeps GitHub Items up to date.

    It is the agent of sync-github, or else an auditing agent that others depend on and that
    depends on none.
    """
    for agent in fleet.agents_with(SYNC_WORKER):
        return agent
    relied_on = {upstream.id for agent in fleet.agents for upstream in fleet.upstream_of(agent)}
    able = fleet.agents_with(WORKER_NAME)
    return next((agent for agent in able if agent.id in relied_on and not agent.depends_on), None)


def as_reported(verdict: Verdict) -> Sync:
    """Judges the sync by the syncing agent's latest digest. A stale failure is still a failure."""
    if verdict.status == "failed" or (verdict.run and verdict.run.failure == "failed"):
        return Sync("failed", verdict.doubt)
    return Sync("partial" if verdict.doubt else None, verdict.doubt)


def is_of_this_cycle(evidence: Evidence, agent: Agent, run: Run) -> bool:
    """Says whether the run counts for the same slot as a digest written now would."""
    schedule = evidence.fleet.schedule_of(agent)
    return schedule.owed_after(run.data_time) == schedule.owed_after(evidence.now)


def as_observed(
    evidence: Evidence, agent: Agent, own_run: Run | None, cycle_before: Run | None
) -> Sync:
    """Judges the sync by signs that an audit cannot produce: the agent's own digest, or new rows.

    `cycle_before` is the last digest of an earlier cycle. Only later signs count.
    """
    hours = evidence.fleet.settings(EvidenceSettings).sync_silence_hours
    since, span = evidence.now - timedelta(hours=hours), f"in {hours:g} hours"
    if cycle_before and cycle_before.arrived_at >= since:
        since = cycle_before.arrived_at + INSTANT
        span = f"since {show_time(since, evidence.zone)}"
    is_spent = own_run and cycle_before and not is_of_this_cycle(evidence, agent, own_run)
    if own_run and not is_spent and own_run.data_time >= evidence.now - timedelta(hours=hours):
        verdict = judge(Question(evidence.fleet, agent, evidence.now, hours), own_run)
        return as_reported(verdict)._replace(data_time=own_run.data_time)

    signs = (at for row in evidence[ITEMS] for at in (row.created_at, updated_at(evidence, row)))
    if any(at and since <= at <= evidence.now for at in signs):
        return Sync()
    silent = f"no digest of {agent.name} and no GitHub item shows a sync {span}"
    if own_run and own_run.failure == "failed":
        return Sync("failed", f"{silent}, and the last one failed")
    return Sync("partial", f"{silent}, so the items may be out of date")
