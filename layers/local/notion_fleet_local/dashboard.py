"""`notion-fleet dashboard`: the fleet's own pages, served from the operator's machine."""

import secrets
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import urlsplit

import httpx
from botocore.exceptions import BotoCoreError, ClientError

from notion_fleet.contract.worker import ReplyT, RequestT, Worker
from notion_fleet.runtime import Invocation, Runtime
from notion_fleet.transports.dashboard import InProcess
from notion_fleet.views.dashboard.dashboard import Dashboard
from notion_fleet.views.dashboard.recent_runs import RecentRuns
from notion_fleet.views.dashboard.rendering import message
from notion_fleet.views.dashboard.sessions import SESSION_LIFE, SIGN_IN, Sessions, Visitor
from notion_fleet.views.dashboard.sign_in import NEW_LINK
from notion_fleet.views.dashboard.view import Backend
from notion_fleet.views.dashboard.web import HOME, Page, Visit
from notion_fleet_local.embedded.fleet import log_to_stderr
from notion_fleet_local.loopback import HttpRequest, HttpResponse
from notion_fleet_local.setup.keys import create_key
from notion_fleet_local.target import Target

_SECONDS = 30
_NOT_RELAYED = {
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "connection",
    "set-cookie",
    "date",
    "server",
}


@dataclass(frozen=True)
class LocalDashboard:
    target: Target
    visitor: Visitor = field(default_factory=lambda: Visitor(secrets.token_urlsafe()))
    recent_runs: RecentRuns = field(default_factory=RecentRuns)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = HOME if request.path == "/" else request.path
        visit = Visit(request.method, path, request.raw_query, request.headers, request.body)
        # It takes no key, so no other site may post, nor point its own name at 127.0.0.1.
        if not visit.is_to_loopback or (visit.method != "GET" and visit.is_from_another_site):
            return HttpResponse(403)
        try:
            page = self._relayed(visit, self.target.url) if self.target.url else self._drawn(visit)
        except (BotoCoreError, ClientError, httpx.HTTPError) as error:
            page = message(visit, 503, "The fleet cannot be reached", str(error))
        return HttpResponse.html(page.status, page.body, page.headers)

    def _drawn(self, visit: Visit) -> Page:
        target, backend = self.target, self._backend()
        return Dashboard(visit, self.visitor, backend, target.stack.url, self.recent_runs).answer()

    def _backend(self) -> Backend:
        if self.target.data:
            return _ThroughTheServer(self.target)
        return InProcess(self._quiet_runtime, "dashboard", _SECONDS)

    @cached_property
    def _quiet_runtime(self) -> Runtime:
        runtime = self.target.stack.runtime
        return replace(runtime, log=log_to_stderr("ERROR"), flush=lambda metrics: None)

    def _relayed(self, visit: Visit, url: str) -> Page:
        """A key cannot reach the table, so the fleet's own dashboard draws the page."""
        url = url.rstrip("/")
        path = visit.path.removeprefix(urlsplit(url).path + HOME).removeprefix(HOME)
        page_url = f"{url}{HOME}{path}?{visit.raw_query}".removesuffix("?")
        reply = self._http.request(visit.method, page_url, content=visit.body)
        if reply.status_code in (303, 401):
            self._http.post(url + SIGN_IN, data={"key": self.target.key})
            reply = self._http.request(visit.method, page_url, content=visit.body)
        headers = {k.title(): v for k, v in reply.headers.items() if k not in _NOT_RELAYED}
        return Page(reply.status_code, reply.text, headers)

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(timeout=_SECONDS)


@dataclass(frozen=True)
class _ThroughTheServer:
    """A folder's server has secrets that this shell may lack, so it runs the workers."""

    target: Target

    def begin(self) -> Invocation:
        return self.target.stack.runtime.begin(_SECONDS)

    def ask(self, worker: Worker[RequestT, ReplyT], request: RequestT, /) -> ReplyT:
        body = request.model_dump(mode="json", exclude_unset=True)
        return worker.reply.model_validate(self.target.ask(worker.name, **body))


def sign_in_link(target: Target) -> str:
    if target.url:
        return f"{target.url.rstrip('/')}{target.ask(NEW_LINK.lstrip('/'))['path']}"
    return target.stack.url + sign_in_path(target.stack.runtime)


def sign_in_path(runtime: Runtime) -> str:
    """A command that has no key makes one for the link, so that its session can be revoked."""
    key, _ = create_key(runtime, None, "dashboard link", SESSION_LIFE)
    return Sessions(runtime.store(_SECONDS), runtime.clock.now()).new_link(key)
