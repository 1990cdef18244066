from datetime import timedelta
from typing import Literal
from uuid import UUID

from pydantic import Field

from notion_fleet.base.text import fold
from notion_fleet.base.times import HISTORY
from notion_fleet.contract.fields import AgentName
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, Output, worker
from notion_fleet.monitor.runs.history import (
    Pages,
    changes_since,
    may_read,
    missed_slots,
    newest_runs,
    pages_by_run,
)
from notion_fleet.monitor.runs.prices import with_prices
from notion_fleet.monitor.runs.rules.health import assess
from notion_fleet.monitor.runs.rules.metrics import BUILT_IN, metrics_of
from notion_fleet.monitor.runs.rules.rates import Rates
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.runs import Evidence, Outcome, Run
from notion_fleet.monitor.runs.rules.spending import cost_by_model
from notion_fleet.monitor.runs.rules.status import StatusValue
from notion_fleet.monitor.runs.rules.timeline import ChangeKind
from notion_fleet.monitor.runs.rules.usage import CostBasis, Usage
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation

Origin = Literal["worker", "typed", "imported", "ping", "trace", "meter"]

_OUTPUTS = 50


class Request(Input):
    agent_name: AgentName
    days: int = Field(30, ge=1, le=HISTORY.days, description="How far back. Default 30.")
    limit: int = Field(2000, ge=1, le=5000, description="The most runs to list. Default 2000.")


class PastRun(Output):
    id: str
    arrived_at: Instant = Field(description="When it ended or timed out.")
    started_at: Instant | None = Field(description="Null unless it sent a start.")
    title: str
    digest_type: str | None
    status: Literal[StatusValue, "unknown"]
    outcome: Outcome
    is_heartbeat: bool
    origin: Origin
    duration_seconds: int | None = Field(description="Known if it had a start and an end.")
    flagged_count: int
    tasks_created: int
    cost_dollars: float | None = Field(description="Null if it is unpriced, which is not free.")
    cost_basis: CostBasis
    cost_by_model: dict[str, float | None] = Field(description="If its cost is from tokens.")
    usage: Usage | None = Field(description="As its digest or its trace stated it.")
    page_url: str | None
    delivery_id: str | None = Field(description="With no page_url, the dashboard has its text.")
    summary: str | None = Field(description="In a line. Null if it is personal.")
    reason: str | None = Field(description="Why it failed or was partial.")
    metrics: dict[str, float] = Field(description="Its own, and duration, cost and so on.")
    version: str | None
    missing_tasks: int = Field(description="Links to created tasks that lead nowhere.")
    unverified_tasks: int = Field(description="Those that we may not read, or could not look up.")
    exit_status: int | None
    rid: str | None = Field(description="The id that its pings gave it.")
    trace_id: str | None = Field(description="To find it in a trace viewer.")
    output: str | None = Field(
        description=f"The end of its pings' bodies, for the newest {_OUTPUTS} that have any. "
        "Only the operator and the job itself get it."
    )


class PastChange(Output):
    at: Instant
    kind: ChangeKind
    text: str


class Reply(Answer):
    agent_name: str
    zone: str
    runs: list[PastRun] = Field(description="Newest first.")
    missed_slots: list[Instant] = Field(description="Newest first.")
    changes: list[PastChange] = Field(description="Its timeline, newest first.")
    has_more: bool = Field(description="The period has more runs than limit.")


@worker(read_only=True)
def get_run_history(request: Request, invocation: Invocation) -> Reply:
    """One agent's runs with their costs, and its missed slots, up to 400 days back."""
    fleet, store, now = invocation.fleet, invocation.store, invocation.now
    name, since = fold(request.agent_name), now - timedelta(days=request.days)
    retired = (each for each in fleet.retired if fold(each.name) == name)
    agent = fleet.find(name) or next(retired, None) or invocation.agent(request.agent_name)
    log = RunLog.as_of_now(invocation, agent)
    health = assess(log.tracker, log.summary, now)
    newest_first = newest_runs(store, health, since, request.limit + 1)
    listed = [with_prices(run, fleet) for run in newest_first[: request.limit]]
    pages, rates = pages_by_run(store, listed), Rates.of(fleet, agent)
    with_output = {run.id for run in [run for run in listed if run.output][:_OUTPUTS]}
    return Reply(
        agent_name=agent.name,
        zone=fleet.zone,
        runs=[_past(invocation, r, pages, rates, has_output=r.id in with_output) for r in listed],
        missed_slots=missed_slots(store, health, since, now, request.limit),
        changes=[
            PastChange(at=e.at, kind=e.kind, text=e.public_text if invocation.caller else e.text)
            for e in changes_since(store, health, since, request.limit)
        ],
        has_more=len(newest_first) > request.limit,
    )


def _past(
    invocation: Invocation, run: Run, pages: Pages, rates: Rates, *, has_output: bool
) -> PastRun:
    main, blamed, page, cost = run.main, run.blamed, pages.get(run.id), rates.cost_of(run)
    printed = next((each for each in run.reports if each.output), None)
    exits = [each.exit_status for each in run.reports if each.exit_status is not None]
    by_model = cost_by_model(run)
    evidence = run.evidence or Evidence(unverified_tasks=len(run.task_ids))
    metrics = metrics_of(run, cost.dollars) if run.has_ended else {}
    if not invocation.may_read(run.agent_id, run.arrived_at, run.written_in):
        metrics = {name: number for name, number in metrics.items() if name in BUILT_IN}
    assert run.outcome
    return PastRun(
        id=run.id,
        arrived_at=run.arrived_at,
        started_at=run.started_at,
        title=main.title if main else "No report",
        digest_type=run.work.digest_type or rates.agent.digest_types[0],
        status=run.status or "unknown",
        outcome=run.outcome,
        is_heartbeat=run.is_heartbeat,
        origin=_origin(run),
        duration_seconds=None if run.seconds is None else round(run.seconds),
        flagged_count=run.flagged_count,
        tasks_created=run.tasks_created,
        cost_dollars=None if cost.dollars is None else round(cost.dollars, 6),
        cost_basis=cost.basis,
        cost_by_model={model: cost and round(cost, 6) for model, cost in by_model.items()},
        usage=next((r.usage for r in run.reports if r.usage and r.source != "meter"), None),
        page_url=page.url if page else None,
        delivery_id=main.delivery_id if main else None,
        summary=main.summary if main and may_read(invocation, run, main) else None,
        reason=blamed.reason if blamed and may_read(invocation, run, blamed) else None,
        metrics=metrics,
        version=next((each.version for each in run.reports if each.version), run.version),
        missing_tasks=evidence.missing_tasks or 0,
        unverified_tasks=evidence.unverified_tasks,
        exit_status=max(exits, key=bool, default=None),
        rid=str(UUID(run.ids["rid"])) if "rid" in run.ids else None,
        trace_id=run.ids.get("trace"),
        output=run.output if has_output and may_read(invocation, run, printed) else None,
    )


def _origin(run: Run) -> Origin:
    match run.main:
        case Report(source="page", is_imported=is_imported):
            return "imported" if is_imported else "typed"
        case Report(source="ping" | "trace" | "meter" as source):
            return source
        case None if "agent" not in run.starts:
            return "trace" if "trace" in run.starts else "ping"
    return "worker"
