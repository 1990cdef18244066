"""The dashboard as a Lambda function. It runs the workers that it asks in its own process."""

import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from aws_lambda_powertools.utilities.typing import LambdaContext

from notion_fleet.base.errors import FleetError, Unavailable
from notion_fleet.base.observability import failure_details
from notion_fleet.contract.worker import ReplyT, RequestT, Worker
from notion_fleet.runtime import Invocation, Runtime
from notion_fleet.transports.http import raw_body
from notion_fleet.transports.runner import REQUEST_SECONDS, Event, Runner, seconds_left
from notion_fleet.views.dashboard.dashboard import Dashboard
from notion_fleet.views.dashboard.recent_runs import RecentRuns
from notion_fleet.views.dashboard.rendering import message
from notion_fleet.views.dashboard.sessions import Sessions, Visitor
from notion_fleet.views.dashboard.sign_in import SignIn
from notion_fleet.views.dashboard.web import Page, Visit

_SECONDS_TO_SIGN_IN = 5
_SECONDS_A_STEP = 14  # A slow action must leave time for the page that reports it.


class InProcess:
    """The dashboard's backend for one visit."""

    def __init__(self, runtime: Runtime, request_id: str, seconds: float) -> None:
        self._runtime, self._request_id = runtime, request_id
        self._ends = time.monotonic() + seconds
        runtime.expire_fleet()  # Another container may have saved an edit a moment ago.

    def begin(self) -> Invocation:
        return self._runtime.begin(self._seconds())

    def ask(self, worker: Worker[RequestT, ReplyT], request: RequestT, /) -> ReplyT:
        runner = Runner(self._runtime, self._request_id, self._seconds(), facts={"by": "dashboard"})
        result = runner.run(worker, lambda _: request.model_dump(mode="json", exclude_unset=True))
        if result.status >= 400:
            raise FleetError(result.body["error"])
        return worker.reply.model_validate(result.body)

    def _seconds(self) -> float:
        if (left := self._ends - time.monotonic()) <= 0:
            raise Unavailable("There was no time left to read this.")
        return min(left, _SECONDS_A_STEP)


@dataclass(frozen=True)
class DashboardFunction:
    runtime: Runtime = field(default_factory=Runtime)
    recent_runs: RecentRuns = field(default_factory=RecentRuns, init=False)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, Any]:
        # On AWS the function cannot be told its API's address, which depends on the function.
        request = event["requestContext"]
        api_url = self.runtime.variables.get("API_URL") or f"https://{request['domainName']}"
        visit = Visit(
            request["http"]["method"],
            event["rawPath"],
            event.get("rawQueryString", ""),
            event.get("headers", {}),
            raw_body(event),
            event.get("cookies", ()),
            prefix=urlsplit(api_url).path,
        )
        page = self._answer(visit, api_url, context)
        return {
            "statusCode": page.status,
            "headers": dict(page.headers),
            "cookies": list(page.cookies),
            "body": page.body,
        }

    def _answer(self, visit: Visit, api_url: str, context: LambdaContext) -> Page:
        runtime = self.runtime

        def signed_in(visitor: Visitor) -> Page:
            seconds = min(REQUEST_SECONDS, seconds_left(context))
            backend = InProcess(runtime, context.aws_request_id, seconds)
            return Dashboard(visit, visitor, backend, api_url, self.recent_runs).answer()

        try:
            sessions = Sessions(runtime.store(_SECONDS_TO_SIGN_IN), runtime.clock.now())
            return SignIn(sessions, visit).guard(signed_in)
        except FleetError as error:
            runtime.log.error("Failed", extra=failure_details(error))
            return message(visit, 503, "The fleet cannot be reached", "Its table did not answer.")
