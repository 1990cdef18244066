"""Asking how the GitHub sync went."""

from collections.abc import Iterator
from datetime import timedelta

from notion_fleet.extras.audits.reading import with_share
from notion_fleet.extras.audits.rules.evidence import Evidence
from notion_fleet.extras.audits.rules.github_sync import (
    SYNC_WORKER,
    Sync,
    as_observed,
    as_reported,
    is_of_this_cycle,
    syncing_agent,
)
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.upstream.checking import check_upstream

_SHARE_FOR_ASKING = 0.4
_LOOK_BACK = timedelta(days=30)


def reported_sync(invocation: Invocation) -> Sync:
    """Gives the state of the sync as check-upstream-status reports it."""
    agent = syncing_agent(invocation.fleet)
    if agent is None:
        return Sync()
    return as_reported(check_upstream(with_share(invocation, _SHARE_FOR_ASKING), agent))


def observed_sync(invocation: Invocation, evidence: Evidence, *, this_cycle: bool = False) -> Sync:
    """Gives the state of the sync, ignoring digests that an audit wrote in that agent's name."""
    agent = syncing_agent(invocation.fleet)
    if agent is None:
        return Sync()
    verdict = check_upstream(with_share(invocation, _SHARE_FOR_ASKING), agent)
    if verdict.run is None and verdict.status == "unknown":
        return as_reported(verdict)
    own, before = verdict.run, None
    if own and _is_an_audits(own) and agent.worker != SYNC_WORKER:
        own = next((run for run in _history(invocation, agent) if not _is_an_audits(run)), None)
    if this_cycle:
        earlier = (
            r for r in _history(invocation, agent) if not is_of_this_cycle(evidence, agent, r)
        )
        before = next(earlier, None)
    return as_observed(evidence, agent, own, before)


def _history(invocation: Invocation, agent: Agent) -> Iterator[Run]:
    """Yields the agent's recent runs, newest first."""
    recent = StoredRun.of(agent.id, since=invocation.now - _LOOK_BACK)
    return (
        stored.run for stored in invocation.store.query(recent, newest_first=True, page_size=10)
    )


def _is_an_audits(run: Run) -> bool:
    return all(each.source == "worker" for each in run.verdicts)
