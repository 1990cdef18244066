"""The pages and their buttons, for someone who has been let in."""

import hmac
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlencode, urlsplit
from zoneinfo import ZoneInfo

from notion_fleet.base.errors import FleetError
from notion_fleet.base.text import quoted
from notion_fleet.base.times import HISTORY
from notion_fleet.contract.panel import Ask, Json, PanelRequest
from notion_fleet.views.dashboard import agent_actions, rules
from notion_fleet.views.dashboard.panels import PANELS, read_panel
from notion_fleet.views.dashboard.recent_runs import RECENT_RUNS, RecentRuns
from notion_fleet.views.dashboard.rendering import AGENT_PAGE, message, render
from notion_fleet.views.dashboard.web import HOME, Page, Visit, is_loopback

_AGENTS_WITH_RUNS = 25  # on the first page, so that its cost stops growing with the fleet
_LISTED_AT_FIRST = {"runs": RECENT_RUNS}
_LISTED_BY_DEFAULT = 5
_LISTED_AT_MOST = 500
_AT_ONCE = 4  # well under the API's throttle
_ACTIONS = agent_actions.ACTIONS | {
    name: action for panel in PANELS.values() for name, action in panel.actions.items()
}


@dataclass(frozen=True)
class Notice:
    text: str
    status: int = 200


@dataclass(frozen=True)
class Pages:
    visit: Visit
    ask: Ask
    form_token: str
    recent_runs: RecentRuns
    notion_url: str | None  # where Notion's API is, if not at Notion
    can_sign_out: bool

    def answer(self) -> Page:
        """A button posts to the page that it is on, and gets that page as it then stands."""
        if self.visit.path.rstrip("/") not in (HOME, AGENT_PAGE):
            return message(404, "No such page", "The address may be mistyped.")
        notice = self._act() if self.visit.method == "POST" else None
        try:
            return self._page(self.ask("get-fleet-status"), notice)
        except FleetError as error:
            said = f"{notice.text} Then: {error}" if notice else str(error)
            return message(503, "The fleet cannot be reached", said)

    def limit(self, list_name: str) -> int:
        asked = self.visit.query.get(list_name, "")[:4]
        first = _LISTED_AT_FIRST.get(list_name, _LISTED_BY_DEFAULT)
        return min(max(int(asked), first), _LISTED_AT_MOST) if asked.isdecimal() else first

    def with_more(self, list_name: str) -> str | None:
        """This page with more of that list, if it can take more."""
        limit = self.limit(list_name)
        query = urlencode(self.visit.query | {list_name: min(limit * 5, _LISTED_AT_MOST)})
        return f"{self.visit.path}?{query}" if limit < _LISTED_AT_MOST else None

    def _act(self) -> Notice:
        form = self.visit.form
        is_ours = hmac.compare_digest(form.get("token", "").encode(), self.form_token.encode())
        action = _ACTIONS.get(form.get("do", ""))
        if self.visit.is_from_another_site or not is_ours or action is None:
            return Notice("That form is not this page's, so nothing was done. Try again.", 403)
        try:
            return Notice(action(self.ask, form))
        except FleetError as error:
            return Notice(str(error), 422)

    def _page(self, status: Json, notice: Notice | None) -> Page:
        is_home = self.visit.path.rstrip("/") == HOME
        name = None if is_home else self.visit.query.get("name", "")
        agent = next((each for each in status["agents"] if each["agent_name"] == name), None)
        if name is not None and agent is None:
            return message(404, "No such agent", f"No agent is called {quoted(name)}.")
        now = datetime.fromisoformat(status["now"])
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            reading = [
                pool.submit(read_panel, template, PanelRequest(self.ask, name, self.limit(p.name)))
                for template, p in PANELS.items()
            ]
            values = self._agent(agent) if agent else self._fleet(status, now, pool)
            panels = [panel for each in reading if (panel := each.result())]
        is_stand_in = self.notion_url and is_loopback(urlsplit(self.notion_url).netloc)
        return render(
            notice.status if notice else 200,
            "agent.html" if agent else "fleet.html",
            pages=self,
            rules=rules,
            notice=notice,
            status=status,
            now=now,
            zone=ZoneInfo(status["zone"]),
            stand_in_url=self.notion_url if is_stand_in else None,
            panels=sorted(panels, key=lambda panel: not panel.content.urgent),
            **values,
        )

    def _fleet(self, status: Json, now: datetime, pool: ThreadPoolExecutor) -> Json:
        agents = rules.causes_first(status["agents"])
        first = agents[:_AGENTS_WITH_RUNS]
        recent = pool.map(lambda agent: self.recent_runs.of(self.ask, agent, now), first)
        return {
            "agents": agents,
            "troubled": list(filter(rules.needs_person, agents)),
            "recent": {a["agent_name"]: runs for a, runs in zip(first, recent, strict=True)},
        }

    def _agent(self, agent: Json) -> Json:
        limit, name = self.limit("runs"), agent["agent_name"]
        history = self.ask("get-run-history", agent_name=name, days=HISTORY.days, limit=limit + 1)
        past = rules.events(history, limit + 1)
        return {"agent": agent, "past": past[:limit], "has_more": len(past) > limit}
