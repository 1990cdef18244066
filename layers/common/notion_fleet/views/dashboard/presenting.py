"""The order of agents on a page, how their past is shown, and the state that buttons carry."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from notion_fleet.fleet.metrics import shown
from notion_fleet.monitor.runs import marks
from notion_fleet.monitor.runs.rules.metrics import COST, DURATION, TASKS_CREATED
from notion_fleet.monitor.runs.workers.get_fleet_status import (
    AgentStatus,
    Away,
    OpenProblem,
    Paused,
)
from notion_fleet.monitor.runs.workers.get_run_history import PastRun
from notion_fleet.monitor.runs.workers.get_run_history import Reply as History


@dataclass(frozen=True)
class Event:
    """A run, or a slot that had none."""

    id: str
    kind: str
    at: datetime
    run: PastRun | None = None


def events(history: History, problems: Sequence[OpenProblem], limit: int) -> list[Event]:
    """Gives runs and missed slots, newest first."""
    runs = (Event(run.id, _kind(run, problems), run.arrived_at, run) for run in history.runs)
    missed = (Event(f"missed-{at:%Y%m%d%H%M}", "missed", at) for at in history.missed_slots)
    return sorted([*runs, *missed], key=lambda event: event.at, reverse=True)[:limit]


def _kind(run: PastRun, problems: Sequence[OpenProblem]) -> str:
    if run.outcome == "success" and any(_doubts(each, run) for each in problems):
        return "suspect"
    is_quiet = run.is_heartbeat and not run.summary and run.origin != "ping"
    return "heartbeat" if is_quiet and run.outcome == "success" else run.outcome


def _doubts(problem: OpenProblem, run: PastRun) -> bool:
    is_its_work = problem.digest_type in (None, run.digest_type)
    is_within = problem.since <= run.arrived_at <= problem.last_at
    return problem.kind == "suspect" and is_its_work and is_within


def output_of(problem: OpenProblem, past: Sequence[Event]) -> str | None:
    """Gives what the last run behind the problem printed."""
    return next((e.run.output for e in past if e.run and e.id == problem.run_id), None)


def shown_state(agent: AgentStatus) -> str:
    """An agent whose own runs are fine is still not well while another blocks it."""
    if agent.pause:
        return "paused"
    return "blocked" if agent.blocked_by and agent.state in ("ok", "new") else agent.state


def pause_mark(pause: Paused | Away | None) -> str:
    return marks.pause_mark(pause.since, pause.until) if pause else marks.pause_mark()


def problems_mark(agent: AgentStatus) -> str:
    problems = ((each.kind, each.since) for each in agent.open_problems)
    return marks.problems_mark(problems, agent.acknowledged_until)


def own_metrics(run: PastRun) -> list[str]:
    """A run's row has other places for the metrics that are left out here."""
    shown_apart = (DURATION, COST, TASKS_CREATED)
    metrics = ((name, n) for name, n in run.metrics.items() if name not in shown_apart)
    return [f"{name.replace('_', ' ')}: {shown(number)}" for name, number in metrics]


def causes_first(agents: Sequence[AgentStatus]) -> list[AgentStatus]:
    """Orders agents with a problem first, then the blocked, and each below all that block it."""
    by_name = {agent.agent_name: agent for agent in agents}
    placed: dict[str, AgentStatus] = {}
    met: set[str] = set()

    def place(agent: AgentStatus) -> None:
        if agent.agent_name not in met:
            met.add(agent.agent_name)
            for cause in agent.blocked_by:
                place(by_name[cause])
            placed[agent.agent_name] = agent

    for agent in sorted(
        agents, key=lambda a: (not needs_person(a), not a.problem, not a.blocked_by)
    ):
        place(agent)
    return list(placed.values())


def needs_person(agent: AgentStatus) -> bool:
    return bool(agent.problem) and not agent.acknowledged


def blocked_by(cause: AgentStatus, agents: Sequence[AgentStatus]) -> list[str]:
    return [each.agent_name for each in agents if cause.agent_name in each.blocked_by]
