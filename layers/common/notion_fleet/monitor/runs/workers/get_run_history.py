from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from pydantic import Field

from notion_fleet.base.times import HISTORY
from notion_fleet.contract.fields import AgentName
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, Output, worker
from notion_fleet.monitor.runs.overview import (
    missed_slots,
    newest_runs,
    with_pages,
)
from notion_fleet.monitor.runs.records import HealthCheckState, StoredRunSummary
from notion_fleet.monitor.runs.rules.health import Health, assess
from notion_fleet.monitor.runs.rules.runs import Failure, Run
from notion_fleet.monitor.runs.rules.status import StatusValue
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.runs.rules.usage import UNPRICED, Cost, CostBasis, Usage
from notion_fleet.runtime import Invocation
from notion_fleet.wiring import parts

_OUTPUTS = 50


class Request(Input):
    agent_name: AgentName
    days: int = Field(30, ge=1, le=HISTORY.days, description="How far back. Default 30.")
    limit: int = Field(2000, ge=1, le=5000, description="The most runs to list. Default 2000.")


class PastRun(Output):
    arrived_at: Instant
    title: str
    digest_type: str | None
    status: Literal[StatusValue, "unknown"]
    outcome: Literal["success", Failure]
    is_heartbeat: bool
    origin: Literal["worker", "typed", "imported", "ping"]
    duration_seconds: int | None = Field(description="Known if it called start-agent-run.")
    flagged_count: int
    tasks_created: int
    cost_dollars: float | None = Field(description="Null if it is unpriced, which is not free.")
    cost_basis: CostBasis
    usage: Usage | None = Field(description="As its digest stated it.")
    page_url: str | None
    output: str | None = Field(
        description=f"The end of a failed ping's, for the newest {_OUTPUTS}. Null if personal."
    )


class Reply(Answer):
    agent_name: str
    zone: str
    runs: list[PastRun] = Field(description="Newest first.")
    missed_slots: list[Instant] = Field(description="Newest first.")
    has_more: bool = Field(description="The period has more runs than limit.")


@worker(read_only=True)
def get_run_history(request: Request, invocation: Invocation) -> Reply:
    """One agent's runs with their costs, and its missed slots, up to 400 days back."""
    agent, since = (
        invocation.agent(request.agent_name),
        invocation.now - timedelta(days=request.days),
    )
    found = invocation.store.get_many([HealthCheckState.at(), StoredRunSummary.at(agent.id)])
    last_check, stored = found[HealthCheckState.at()], found[StoredRunSummary.at(agent.id)]
    tracker = Tracker(invocation.fleet, agent, last_check.watching_since if last_check else None)
    health = assess(tracker, stored.summary if stored else AgentRunSummary(), invocation.now)
    newest_first = newest_runs(invocation.store, health, since, request.limit + 1)
    missed = missed_slots(invocation.store, health, since, request.limit)
    missed += islice(_missed_before_tracking(tracker, health, newest_first), request.limit)
    listed = with_pages(invocation.store, newest_first[: request.limit]).values()
    readable = (r for r in listed if invocation.may_read(agent.id, r.arrived_at, r.written_in))
    outputs = dict(islice(((run.id, run.output) for run in readable if run.output), _OUTPUTS))
    costs: dict[str, Cost] = {}
    for part in parts("run_costs"):
        costs |= part.by_run_id(invocation, agent, newest_first[::-1])
    return Reply(
        agent_name=agent.name,
        zone=invocation.fleet.zone,
        runs=[_past(run, outputs.get(run.id), costs.get(run.id, UNPRICED)) for run in listed],
        missed_slots=sorted(set(missed), reverse=True)[: request.limit],
        has_more=len(newest_first) > request.limit,
    )


def _missed_before_tracking(
    tracker: Tracker, health: Health, newest_first: Sequence[Run]
) -> Iterator[datetime]:
    """No slots were stored then, so the gaps between its runs stand for them."""
    schedule, until = tracker.schedule, health.summary.tracked_since
    applied_at = health.agent.identity.scheduled_since
    if until is None or not newest_first or health.agent.suspended:
        return
    signs = sorted(at for run in newest_first for at in (run.began_at, run.arrived_at))
    slot = schedule.slot_before(until + timedelta(seconds=1))
    while slot and slot > max(signs[0], applied_at or signs[0]):
        first = bisect_left(signs, schedule.opens(slot))
        if first == len(signs) or signs[first] > schedule.deadline(slot):
            yield slot
        slot = schedule.slot_before(slot)


def _past(run: Run, output: str | None, cost: Cost) -> PastRun:
    duration = max(run.arrived_at - run.start.last, timedelta()) if run.start else None
    return PastRun(
        arrived_at=run.arrived_at,
        title=run.title,
        digest_type=run.digest_type,
        status=run.status or "unknown",
        outcome=run.failure or "success",
        is_heartbeat=run.is_heartbeat,
        origin="ping" if run.by_ping else run.origin,
        output=output,
        duration_seconds=None if duration is None else round(duration.total_seconds()),
        flagged_count=run.flagged_count,
        tasks_created=run.tasks_created,
        cost_dollars=None if cost.dollars is None else round(cost.dollars, 6),
        cost_basis=cost.basis,
        usage=run.usage,
        page_url=run.page.url if run.page else None,
    )
