"""The dashboard as a Lambda function. It runs the workers that it asks in its own process."""

import time
from dataclasses import dataclass, field
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from notion_fleet.base.errors import FleetError, Unavailable
from notion_fleet.base.observability import failure_details
from notion_fleet.contract.catalog import WORKERS
from notion_fleet.contract.panel import Ask, Json
from notion_fleet.runtime import Runtime
from notion_fleet.transports.http import raw_body
from notion_fleet.transports.runner import REQUEST_SECONDS, Event, Runner, seconds_left
from notion_fleet.views.dashboard.pages import Pages
from notion_fleet.views.dashboard.recent_runs import RecentRuns
from notion_fleet.views.dashboard.rendering import message
from notion_fleet.views.dashboard.sessions import Sessions
from notion_fleet.views.dashboard.sign_in import SignIn
from notion_fleet.views.dashboard.web import Page, Visit

_SECONDS_TO_SIGN_IN = 5
_SECONDS_A_WORKER = 14  # so that a slow action leaves time for the page that reports it


@dataclass(frozen=True)
class DashboardFunction:
    runtime: Runtime = field(default_factory=Runtime)
    recent_runs: RecentRuns = field(default_factory=RecentRuns, init=False)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, Any]:
        visit = Visit(
            event["requestContext"]["http"]["method"],
            event["rawPath"],
            event.get("rawQueryString", ""),
            event.get("headers", {}),
            raw_body(event),
            event.get("cookies", ()),
        )
        page = self._answer(visit, self._asking(context))
        return {
            "statusCode": page.status,
            "headers": dict(page.headers),
            "cookies": list(page.cookies),
            "body": page.body,
        }

    def _answer(self, visit: Visit, ask: Ask) -> Page:
        runtime = self.runtime
        notion_url = runtime.variables.get("NOTION_BASE_URL")

        def pages(token: str) -> Page:
            return Pages(
                visit, ask, token, self.recent_runs, notion_url, can_sign_out=True
            ).answer()

        try:
            sessions = Sessions(runtime.store(_SECONDS_TO_SIGN_IN), runtime.clock.now())
            return SignIn(sessions, visit).guard(pages)
        except FleetError as error:
            runtime.log.error("Failed", extra=failure_details(error))
            return message(503, "The fleet cannot be reached", "Its table did not answer.")

    def _asking(self, context: LambdaContext) -> Ask:
        ends = time.monotonic() + min(REQUEST_SECONDS, seconds_left(context))

        def ask(worker: str, /, **body: object) -> Json:
            seconds = min(ends - time.monotonic(), _SECONDS_A_WORKER)
            if seconds <= 0:
                raise Unavailable("There was no time left to read this.")
            runner = Runner(
                self.runtime, context.aws_request_id, seconds, facts={"by": "dashboard"}
            )
            result = runner.run(WORKERS[worker], lambda _: body)
            if result.status >= 400:
                raise FleetError(result.body["error"])
            return result.body

        return ask
