"""The order of agents on a page, how their past is shown, and the state that buttons carry."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from notion_fleet.base.text import fingerprint
from notion_fleet.monitor.runs.workers.get_fleet_status import AgentStatus
from notion_fleet.monitor.runs.workers.get_run_history import PastRun
from notion_fleet.monitor.runs.workers.get_run_history import Reply as History


@dataclass(frozen=True)
class Event:
    """A run, or a slot that had none."""

    id: str
    kind: str
    at: datetime
    run: PastRun | None = None


def events(history: History, limit: int) -> list[Event]:
    """Newest first."""
    runs = (Event(fingerprint(run), _kind(run), run.arrived_at, run) for run in history.runs)
    missed = (Event(f"missed-{at:%Y%m%d%H%M}", "missed", at) for at in history.missed_slots)
    return sorted([*runs, *missed], key=lambda event: event.at, reverse=True)[:limit]


def _kind(run: PastRun) -> str:
    is_quiet = run.is_heartbeat and run.outcome == "success" and run.origin != "ping"
    return "heartbeat" if is_quiet else run.outcome


def run_behind(agent: AgentStatus, past: Sequence[Event]) -> Event | None:
    """The newest run that has left a problem open."""
    times = {problem.last_at for problem in agent.open_problems}
    bad = (each for each in past if each.run and each.run.outcome != "success")
    return next((each for each in bad if each.at in times), None)


def shown_state(agent: AgentStatus) -> str:
    """An agent whose own runs are fine is still not well while another blocks it."""
    if agent.pause:
        return "paused"
    return "blocked" if agent.blocked_by and agent.state in ("ok", "new") else agent.state


def choices_mark(agent: AgentStatus) -> str:
    """Changes whenever the agent is paused, resumed or acknowledged, or that runs out."""
    return fingerprint(agent.pause, agent.acknowledged_until)


def problems_mark(agent: AgentStatus) -> str:
    """Changes when a problem opens or closes, but not when one only happens again."""
    return fingerprint([(each.kind, each.since) for each in agent.open_problems])


def causes_first(agents: Sequence[AgentStatus]) -> list[AgentStatus]:
    """Those with a problem, then the blocked, then the rest; each below all that block it."""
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
