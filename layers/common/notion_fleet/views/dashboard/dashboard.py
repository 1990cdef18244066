"""Answering someone who has been let in: do what a button asks, and then draw a page."""

import hmac
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from pydantic import ValidationError

from notion_fleet.base.errors import FleetError
from notion_fleet.contract.panel import Action, BadField, Done, OutOfDate, Press
from notion_fleet.views.dashboard.actions import agent_entry, agent_state, channels, keys
from notion_fleet.views.dashboard.forms import Forms, Refusal
from notion_fleet.views.dashboard.pages import (
    agent,
    agent_form,
    first_page,
    kept_page,
    reviews,
    settings,
    trace,
)
from notion_fleet.views.dashboard.panels import PANELS
from notion_fleet.views.dashboard.recent_runs import RecentRuns
from notion_fleet.views.dashboard.rendering import message, render
from notion_fleet.views.dashboard.sessions import Visitor
from notion_fleet.views.dashboard.view import Backend, NotFound, PageRequest, View
from notion_fleet.views.dashboard.web import HOME, Page, Visit, is_loopback

_VIEWS = {
    view.path: view
    for module in (first_page, agent, agent_form, kept_page, reviews, trace, settings)
    for view in module.VIEWS
}
_ACTIONS: dict[str, Action] = {
    **{
        n: a for each in (agent_entry, agent_state, channels, keys) for n, a in each.ACTIONS.items()
    },
    **{name: action for each in PANELS for name, action in each.panel.actions.items()},
}
_NOT_OURS = "That form is not this page's, so nothing was done. Try again."


@dataclass(frozen=True)
class Dashboard:
    visit: Visit
    visitor: Visitor
    backend: Backend
    api_url: str  # Agents call this address.
    recent_runs: RecentRuns

    def answer(self) -> Page:
        """A button posts to the page that it is on, and gets that page as it then stands."""
        visit = self.visit
        view = _VIEWS.get(visit.path.removeprefix(HOME).rstrip("/"))
        if view is None or not visit.path.startswith(HOME):
            return message(visit, 404, "No such page", "The address may be mistyped.")
        outcome, query = self._act() if visit.method == "POST" else None, visit.raw_query
        if isinstance(outcome, Done) and outcome.next_page is not None:
            path, _, query = outcome.next_page.partition("?")
            view = _VIEWS[path]
        try:
            return self._draw(view, query, outcome)
        except FleetError as error:
            is_missing = isinstance(error, NotFound)
            heading = (
                error.heading if isinstance(error, NotFound) else "The fleet cannot be reached"
            )
            said = outcome.notice if outcome else ""
            return message(visit, 404 if is_missing else 503, heading, f"{said} {error}".strip())

    def _act(self) -> Done | Refusal:
        form = self.visit.form
        is_ours = hmac.compare_digest(form["token"].encode(), self.visitor.form_token.encode())
        action = _ACTIONS.get(form["do"])
        if self.visit.is_from_another_site or not is_ours or action is None:
            return Refusal(403, _NOT_OURS, form)
        if self.visitor.is_read_only:
            return Refusal(403, "Your key only reads, so nothing was done.", form)
        try:
            return action(Press(form, self.backend.ask, self.backend.begin()))
        except BadField as error:
            return Refusal(422, str(error), form, error.name)
        except FleetError as error:
            return Refusal(409 if isinstance(error, OutOfDate) else 422, str(error), form)
        except ValidationError:
            # Actions check what a person types, so a hidden field must be wrong.
            return Refusal(422, _NOT_OURS, form)

    def _draw(self, view: View, query: str, outcome: Done | Refusal | None) -> Page:
        invocation = self.backend.begin()
        request = PageRequest(
            dict(parse_qsl(query)), self.backend.ask, invocation, self.recent_runs
        )
        refusal = outcome if isinstance(outcome, Refusal) else None
        address = f"{self.visit.home}{view.path}?{query}".removesuffix("?")
        notion_url = invocation.runtime.variables.get("NOTION_BASE_URL", "")
        return render(
            self.visit,
            refusal.status if refusal else 200,
            view.template,
            view=view,
            tabs=[each for each in _VIEWS.values() if each.tab],
            request=request,
            address=address,
            visitor=self.visitor,
            posted=Forms(refusal),
            refusal=refusal,
            done=None if refusal else outcome,
            now=invocation.now,
            zone=invocation.fleet.tz,
            api_url=self.api_url,
            stand_in_url=notion_url if is_loopback(urlsplit(notion_url).netloc) else None,
            **view.gather(request),
        )
