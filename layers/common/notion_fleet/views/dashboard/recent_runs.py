"""Each agent's last few runs, for the first page."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notion_fleet.base.errors import FleetError
from notion_fleet.base.times import HISTORY
from notion_fleet.contract.panel import Ask, Json
from notion_fleet.views.dashboard.rules import Event, events

RECENT_RUNS = 30

_KEPT_FOR = timedelta(minutes=5)  # an old page found in Notion may change no status


@dataclass
class RecentRuns:
    """Reads an agent's runs again only when its status has changed, so a refresh is cheap."""

    _kept: dict[str, tuple[Json, datetime, list[Event]]] = field(default_factory=dict)

    def of(self, ask: Ask, agent: Json, now: datetime) -> list[Event] | None:
        """None if they cannot be read."""
        name = agent["agent_name"]
        kept = self._kept.get(name)
        if kept and kept[0] == agent and abs(now - kept[1]) < _KEPT_FOR:
            return kept[2]
        try:
            history = ask("get-run-history", agent_name=name, days=HISTORY.days, limit=RECENT_RUNS)
        except FleetError:
            return None
        recent = events(history, RECENT_RUNS)
        self._kept[name] = (agent, now, recent)
        return recent
