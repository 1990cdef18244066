"""Every call that a function makes, in process: delayed, failed, or the function's last."""

from collections import Counter
from dataclasses import dataclass
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx
from botocore.awsrequest import AWSResponse
from botocore.exceptions import ReadTimeoutError

from notion_fleet.base.store.table import StoreUnavailable
from notion_fleet_local.loopback import DropConnection, HttpRequest, HttpResponse
from notion_fleet_sandbox.standin.faults import Fault

# What the stand-in cannot do by itself: be out of reach, or save a write after we hung up.
UNREACHABLE, SAVED_LATE = "UNREACHABLE", "SAVED_LATE"
NOTION_FAULTS = (*Fault, UNREACHABLE, SAVED_LATE)
_LEAVE_DOUBT = (Fault.SAVED_THEN_503, Fault.SAVED_THEN_DROPPED, Fault.DROPPED, SAVED_LATE)

_THROTTLED = {"__type": "ThrottlingException"}
_CONFLICTS = {
    "PutItem": {"__type": "TransactionConflictException"},
    "TransactWriteItems": {
        "__type": "TransactionCanceledException",
        "CancellationReasons": [{"Code": "None"}, {"Code": "TransactionConflict"}],
    },
}


class Killed(BaseException):
    """No `except Exception` catches it, so the function gets to clean up nothing."""


@dataclass(frozen=True)
class Weather:
    """The chance of each misfortune, for one call."""

    notion: float = 0
    table: float = 0
    kill: float = 0


class Network(httpx.BaseTransport):
    def __init__(self, sandbox):
        self.sandbox, self.clock = sandbox, sandbox.clock
        self.weather, self.random, self.tally = Weather(), None, Counter()
        for runtime in sandbox.functions.runtimes.values():
            runtime.transport = lambda: self
            runtime.platform.aws = self._rerouted(runtime.platform.aws)
            if sandbox.database:
                runtime.platform.database = self._on_a_failing_disk(sandbox.database)

    def handle_request(self, request):
        is_for_github = str(request.url).startswith(f"{self.sandbox.github.url}/")
        arrive = self._to_github if is_for_github else self._to_notion
        return self._travel(0.15, lambda: arrive(request))

    def _rerouted(self, clients):
        def client(service):
            found = clients(service)
            found.meta.events.register("before-send", self._send_to_aws, unique_id="simulation")
            return found

        return client

    def _on_a_failing_disk(self, table):
        def write(changes, revision):
            if self.random.random() >= self.weather.table:
                return table.write(changes, revision)
            fault = self.random.choice(["disk full", "written but not synced"])
            self.tally[f"SQLite {fault}"] += 1
            if fault == "written but not synced":
                table.write(changes, revision)
            raise StoreUnavailable

        def travelling(operation):
            return lambda *arguments: self._travel(0.01, lambda: operation(*arguments))

        return SimpleNamespace(
            get=travelling(table.get),
            get_many=lambda keys: filter(None, map(travelling(table.get), keys)),
            query=travelling(table.query),
            write=travelling(write),
        )

    def _send_to_aws(self, request, event_name, **_):
        _, service, operation = event_name.split(".")
        sent = _as_received(request.method, request.url, request.headers, request.body)
        if service == "dynamodb":
            answer = self._travel(0.01, lambda: self._to_table(operation, sent))
        else:
            answer = self._travel(0.01, lambda: self.sandbox.aws(sent))
        body = SimpleNamespace(stream=lambda: [answer.body])
        return AWSResponse(request.url, answer.status, answer.headers, body)

    def _travel(self, seconds, arrive):
        """Other functions run while a call is on its way there, and on its way back."""
        self._maybe_kill("killed before a call")
        self.clock.sleep(self.random.uniform(0, seconds))
        try:
            return arrive()
        finally:
            self.clock.sleep(self.random.uniform(0, seconds))
            self._maybe_kill("killed after a call")

    def _maybe_kill(self, when):
        if self.random.random() < self.weather.kill:
            self.tally[when] += 1
            raise Killed

    def _to_notion(self, request):
        sent = _as_received(request.method, str(request.url), request.headers, request.read())
        fault = None
        if self.random.random() < self.weather.notion:
            fault = self.random.choice(self.random.choice([NOTION_FAULTS, _LEAVE_DOUBT]))
            if fault is Fault.INCOMPLETE and not sent.path.endswith("/query"):
                fault = Fault.CONFLICT
            self.tally[f"Notion {getattr(fault, 'name', fault)}"] += 1
        if fault == UNREACHABLE:
            raise httpx.ConnectError("refused")
        if fault == SAVED_LATE:
            self.clock.spawn(lambda: self.sandbox.notion(sent), after=self.random.uniform(1, 59))
            self.clock.sleep(request.extensions["timeout"]["read"])
            raise httpx.ReadTimeout("no answer")
        if fault:
            self.sandbox.notion.inject(fault)
        try:
            answer = self.sandbox.notion(sent)
        except DropConnection:
            raise httpx.RemoteProtocolError("dropped") from None
        return httpx.Response(answer.status, headers=answer.headers, content=answer.body)

    def _to_github(self, request):
        """It is as unwell as Notion."""
        if self.random.random() < self.weather.notion:
            fault = self.random.choice([UNREACHABLE, 403, 429, 502])
            self.tally[f"GitHub {fault}"] += 1
            if fault == UNREACHABLE:
                raise httpx.ConnectError("refused")
            return httpx.Response(fault, headers={"Retry-After": "3"} if fault == 429 else {})
        sent = _as_received(request.method, str(request.url), request.headers, request.read())
        answer = self.sandbox.github(sent)
        return httpx.Response(answer.status, headers=answer.headers, content=answer.body)

    def _to_table(self, operation, sent):
        if self.random.random() >= self.weather.table:
            return self.sandbox.aws(sent)
        fault = self.random.choice(["throttled", "in conflict", "unanswered"])
        if fault == "in conflict" and operation in _CONFLICTS:
            self.tally["DynamoDB TransactionConflict"] += 1
            return HttpResponse.json(400, _CONFLICTS[operation])
        if fault == "unanswered":
            self.tally["DynamoDB done but unanswered"] += 1
            self.sandbox.aws(sent)
            self.clock.sleep(1)
            raise ReadTimeoutError(endpoint_url="the table")
        self.tally["DynamoDB throttled"] += 1
        return HttpResponse.json(400, _THROTTLED)


def _as_received(method, url, headers, body):
    url = urlsplit(url)
    headers = {k.lower(): v.decode() if isinstance(v, bytes) else v for k, v in headers.items()}
    body = body.encode() if isinstance(body, str) else body or b""
    return HttpRequest(method, url.path, parse_qs(url.query), headers, body)
