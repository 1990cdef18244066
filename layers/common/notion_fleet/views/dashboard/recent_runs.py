"""Each agent's last few runs, for the first page."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notion_fleet.base.errors import FleetError
from notion_fleet.base.times import HISTORY
from notion_fleet.contract.panel import Ask
from notion_fleet.monitor.runs.workers.get_fleet_status import AgentStatus
from notion_fleet.monitor.runs.workers.get_run_history import Request, get_run_history
from notion_fleet.views.dashboard.presenting import Event, events

RECENT_RUNS = 30

# An old page that is found in Notion may add a run and change no status.
_KEPT_FOR = timedelta(minutes=5)


def read_events(ask: Ask, agent: AgentStatus, limit: int) -> list[Event]:
    request = Request(agent_name=agent.agent_name, days=HISTORY.days, limit=limit)
    return events(ask(get_run_history, request), agent.open_problems, limit)


@dataclass
class RecentRuns:
    """Reads an agent's runs again only when its status has changed, so a refresh is cheap."""

    _kept: dict[str, tuple[AgentStatus, datetime, list[Event]]] = field(default_factory=dict)

    def of(self, ask: Ask, agent: AgentStatus, now: datetime) -> list[Event] | None:
        """Gives None if the runs cannot be read."""
        kept = self._kept.get(agent.agent_name)
        if kept and kept[0] == agent and abs(now - kept[1]) < _KEPT_FOR:
            return kept[2]
        try:
            recent = read_events(ask, agent, RECENT_RUNS)
        except FleetError:
            return None
        self._kept[agent.agent_name] = (agent, now, recent)
        return recent
