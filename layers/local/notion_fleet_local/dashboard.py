"""`notion-fleet dashboard`: the stack's own pages, served from the operator's machine."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from botocore.exceptions import BotoCoreError, ClientError

from notion_fleet.base.errors import FleetError, Unavailable
from notion_fleet.views.dashboard.pages import Pages
from notion_fleet.views.dashboard.recent_runs import RecentRuns
from notion_fleet.views.dashboard.sessions import SESSION_LIFE, Sessions
from notion_fleet.views.dashboard.sign_in import NEW_LINK
from notion_fleet.views.dashboard.web import HOME, Visit
from notion_fleet_local.loopback import HttpRequest, HttpResponse
from notion_fleet_local.setup.keys import create_key
from notion_fleet_local.target import Json, Target

_SECONDS = 30


@dataclass(frozen=True)
class LocalDashboard:
    target: Target
    form_token: str = field(default_factory=secrets.token_urlsafe)
    recent_runs: RecentRuns = field(default_factory=RecentRuns)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = HOME if request.path == "/" else request.path
        visit = Visit(request.method, path, request.raw_query, request.headers, request.body)
        # It takes no key, so a web page that has pointed its own name at 127.0.0.1 must not get in.
        if not visit.is_to_loopback:
            return HttpResponse(403)
        page = Pages(
            visit, self._ask, self.form_token, self.recent_runs, self._notion_url, False
        ).answer()
        return HttpResponse.html(page.status, page.body, page.headers)

    def _ask(self, worker: str, /, **body: object) -> Json:
        try:
            return self.target.ask(worker, **body)
        except (BotoCoreError, ClientError) as error:
            raise Unavailable(str(error)) from error

    @cached_property
    def _notion_url(self) -> str | None:
        with suppress(FleetError, BotoCoreError, ClientError):  # only a sandbox must tell
            return self.target.stack.runtime.variables.get("NOTION_BASE_URL")
        return None


def sign_in_link(target: Target) -> str:
    """A command that has no key makes one for the link, so that its session can be revoked."""
    if target.url:
        return f"{target.url.rstrip('/')}{target.ask(NEW_LINK.lstrip('/'))['path']}"
    runtime = target.stack.runtime
    key, _ = create_key(runtime, None, "dashboard link", SESSION_LIFE)
    return target.stack.url + Sessions(runtime.store(_SECONDS), runtime.clock.now()).new_link(key)
