from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from notion_fleet.contract.fields import AgentName
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, Output, worker
from notion_fleet.monitor.channels.reach import reaches_nobody
from notion_fleet.monitor.runs.absence import Absence
from notion_fleet.monitor.runs.history import Pages, may_read, pages_by_run, runs_at
from notion_fleet.monitor.runs.long_runs import UnfinishedRun
from notion_fleet.monitor.runs.overview import overview, own_problems
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.runs.rules.health import Health, State, describe, what_is_wrong
from notion_fleet.monitor.runs.rules.metrics import RUNS_TO_LEARN
from notion_fleet.monitor.runs.rules.problems import Problem, ProblemKind
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.status import StatusValue
from notion_fleet.monitor.runs.rules.summary import Pause
from notion_fleet.runtime import Invocation


class Request(Input):
    agent_names: list[AgentName] = Field(default_factory=list, description="Default: all.")


class OpenProblem(Output):
    kind: ProblemKind
    description: str
    digest_type: str | None = Field(description="Null if a run of any of its types closes it.")
    client: str | None = Field(description="Set if the work was for one client, and not personal.")
    since: Instant = Field(description="Its first run, slot or start.")
    last_at: Instant
    count: int
    reason: str | None = Field(None, description="In its last run's words. Null if not for you.")
    run_id: str | None = Field(None, description="Of its last run, as get-run-history gives it.")


class Paused(Output):
    since: Instant
    until: Instant | None
    by: str = Field(description="operator, or the part of notion-fleet that paused it.")
    reason: str | None


class Away(Output):
    since: Instant
    until: Instant | None


class AgentStatus(Output):
    agent_name: str
    emoji: str
    state: State
    problem: str | None = Field(description="What is wrong; it stays while the agent runs again.")
    open_problems: list[OpenProblem] = Field(description="Newest first.")
    acknowledged: bool = Field(description="The operator knows, so it counts as healthy.")
    acknowledged_until: Instant | None
    pause: Paused | None = Field(description="Null unless it is paused; fleet.toml may suspend it.")
    planned_pause: Paused | None = Field(None, description="One that is still to begin.")
    progress: str | None = Field(None, description="Of a run that takes several jobs.")
    last_run_at: Instant | None
    last_status: Literal[StatusValue, "unknown"] | None
    last_success_at: Instant | None
    last_digest_url: str | None
    is_heartbeat: bool
    consecutive_failures: int
    next_due_at: Instant | None
    learning: bool = Field(
        False,
        description=f"What is usual for its metrics is known after {RUNS_TO_LEARN} good runs.",
    )
    runs_learned: int = 0
    blocked_by: list[str] = Field(description="Its upstream agents that are unhealthy.")


class Reply(Answer):
    alerts_reach_nobody: bool = Field(description="It has no channel. `healthy` leaves this out.")
    healthy: bool = Field(
        description="notion-fleet has no problem, and the listed agents' are acknowledged."
    )
    problems: list[str] = Field(description="What is wrong with notion-fleet itself.")
    is_over_budget: bool = Field(description="One of those is the fleet's spending or forecast.")
    now: Instant
    zone: str
    last_health_check_at: Instant | None
    waiting_deliveries: int
    away: Away | None = Field(None, description="The pause of the whole fleet, now or planned.")
    agents: list[AgentStatus]


@worker(read_only=True)
def get_fleet_status(request: Request, invocation: Invocation) -> Reply:
    """Each agent's state, last run, last success and next due time."""
    wanted = {invocation.agent(name, "agent_names").id for name in request.agent_names}
    found = invocation.store.get_many([HealthCheckState.at(), Absence.at()])
    seen, absence = overview(invocation, found[HealthCheckState.at()]), found[Absence.at()]
    healths = [health for health in seen.healths if not wanted or health.agent.id in wanted]
    pages = pages_by_run(invocation.store, (health.summary.latest for health in healths))
    blamed = runs_at(
        invocation.store,
        ((h.agent.id, p.last.run) for h in healths for p in h.problems if p.last.run),
    )
    problems = own_problems(invocation, seen)
    progress = {
        each.agent_id: each.progress for each in invocation.store.query(UnfinishedRun.all())
    }
    return Reply(
        alerts_reach_nobody=reaches_nobody(invocation),
        healthy=not problems and all(health.is_healthy for health in healths),
        problems=problems,
        is_over_budget=bool(seen.last_check and seen.last_check.over_budget),
        now=invocation.now,
        zone=invocation.fleet.zone,
        last_health_check_at=seen.last_check.checked_at if seen.last_check else None,
        waiting_deliveries=len(seen.waiting),
        away=(
            Away(since=absence.since, until=absence.until)
            if absence and not absence.is_over(invocation.now)
            else None
        ),
        agents=[
            _status(invocation, health, pages, blamed, progress.get(health.agent.id))
            for health in healths
        ],
    )


def _status(
    invocation: Invocation,
    health: Health,
    pages: Pages,
    blamed: Mapping[str, Run],
    progress: str | None,
) -> AgentStatus:
    run, said = health.summary.latest, health.summary.acknowledgement
    page, learned = pages.get(run.id) if run else None, health.summary.runs_learned
    return AgentStatus(
        agent_name=health.agent.name,
        emoji=health.agent.emoji,
        state=health.state,
        problem=what_is_wrong(health, invocation.fleet, invocation.now),
        open_problems=[
            _problem(invocation, health, each, blamed) for each in reversed(health.problems)
        ],
        acknowledged=health.is_acknowledged,
        acknowledged_until=said.until if said and health.is_acknowledged else None,
        pause=_shown(invocation, health, health.summary.pause_at(invocation.now)),
        planned_pause=_shown(invocation, health, health.summary.planned_pause(invocation.now)),
        progress=progress,
        last_run_at=run.arrived_at if run else None,
        last_status=(run.status or "unknown") if run else None,
        last_success_at=health.summary.last_success_at,
        last_digest_url=page.url if page else None,
        is_heartbeat=run is not None and run.is_heartbeat,
        consecutive_failures=health.failures,
        next_due_at=health.next_due_at,
        learning=learned is not None and learned < RUNS_TO_LEARN,
        runs_learned=learned or 0,
        blocked_by=list(health.blocked_by),
    )


def _shown(invocation: Invocation, health: Health, pause: Pause | None) -> Paused | None:
    if pause is None:
        return None
    reason = pause.reason if invocation.may_read(health.agent.id, pause.since, None) else None
    return Paused(since=pause.since, until=pause.until, by=pause.by, reason=reason)


def _problem(
    invocation: Invocation, health: Health, problem: Problem, blamed: Mapping[str, Run]
) -> OpenProblem:
    run = blamed.get(problem.last.run.id) if problem.last.run else None
    report = run.blamed if run else None
    return OpenProblem(
        kind=problem.kind,
        description=describe(problem, health, invocation.fleet, invocation.now),
        digest_type=problem.last.digest_type,
        client=problem.last.client.public_name if problem.last.client else None,
        since=problem.since,
        last_at=problem.last.at,
        count=max(problem.times, 1),
        reason=report.reason if run and report and may_read(invocation, run, report) else None,
        run_id=run.id if run else None,
    )
