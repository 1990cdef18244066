"""Running a worker for any transport, and the one place where errors become replies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import BotoCoreError, ClientError

from notion_fleet.base import errors
from notion_fleet.base.observability import failure_details, metrics_of
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Queueable, Worker
from notion_fleet.notion.errors import NotionBlocked, NotionError
from notion_fleet.runtime import OPERATOR, Invocation, Runtime

Event = Mapping[str, Any]

# API Gateway hangs up at 30 seconds, and a cold start counts towards them.
REQUEST_SECONDS = 20

_WARNINGS_SHOWN = 25
STATUSES: dict[type[errors.FleetError], int] = {
    errors.InvalidRequest: 400,
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotSetUp: 409,
    NotionBlocked: 409,
    errors.TooLarge: 413,
    errors.AwsRefused: 500,
    errors.Unavailable: 503,
    NotionError: 503,
}


@dataclass(frozen=True)
class Result:
    status: int
    body: dict[str, Any]


@dataclass(frozen=True)
class Runner:
    runtime: Runtime
    request_id: str
    seconds: float
    agent_id: str | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    is_job: bool = False
    is_scheduled: bool = False
    is_read_only: bool = False

    def run(self, worker: Worker, read_body: Callable[[list[str]], object]) -> Result:
        """`read_body` gives the parsed body, and may add to the warnings that it is handed."""
        warnings: list[str] = []
        counts: dict[str, int] = {}
        try:
            if self.agent_id and not worker.for_agents:
                raise errors.Forbidden(f"{worker.name} takes an operator's key.")
            if self.is_read_only and not worker.read_only:
                raise errors.Forbidden(f"This key only reads, so it cannot call {worker.name}.")
            request = worker.request.read(read_body(warnings), warnings)
            invocation = replace(self._begin(worker, request), warnings=warnings, counts=counts)
            reply = worker.run(request, invocation)
            status = 202 if isinstance(reply, Queueable) and reply.queued else 200
            body = reply.model_dump(mode="json")
        except Exception as error:
            status, message = self.explain(error)
            body = {"success": False, "error": message}
        if status >= 500 or (self.is_job and status >= 400):  # Nobody reads a job's reply.
            counts["Failures"] = 1
        self.report(counts, worker=worker.name, status=status)
        return Result(status, {**body, "warnings": _fewer(warnings)})

    def report(self, counts: Mapping[str, int], **facts: Any) -> None:
        stack = self.runtime.variables.get("STACK_NAME", "notion-fleet")
        who = {"request_id": self.request_id, "caller": self.agent_id or "operator"}
        facts = {**who, **self.facts, **facts}
        if counts:  # Metrics bypass the log, so that a log level cannot hide them from alarms.
            self.runtime.flush(metrics_of(stack, counts, facts))
        self.runtime.log.info("Handled", extra=facts)

    def _begin(self, worker: Worker, request: Input) -> Invocation:
        invocation = self.runtime.begin(self.seconds, self.agent_id)
        if self.is_job:
            return replace(invocation.in_background(), is_scheduled=self.is_scheduled)
        return replace(invocation, go_on_as_job=partial(self._go_on_as_job, worker, request))

    def _go_on_as_job(self, worker: Worker, request: Input) -> bool:
        body = request.model_dump(mode="json", exclude_unset=True)
        try:
            self.runtime.start_job(worker.name, body, requested_by=self.agent_id or OPERATOR)
        except (BotoCoreError, ClientError) as error:
            self.runtime.log.error("Job not started", extra=failure_details(error))
            return False
        return True

    def explain(self, error: Exception) -> tuple[int, str]:
        status = next((s for kind, s in STATUSES.items() if isinstance(error, kind)), 500)
        if status >= 500:
            details = failure_details(error)
            # FaultsAlarm counts the log lines that say "Internal fault".
            message = "Internal fault" if status == 500 else "Failed"
            self.runtime.log.error(message, extra={"request_id": self.request_id, **details})
        if status == 500 and not isinstance(error, errors.AwsRefused):
            return 500, f"notion-fleet met a fault of its own, logged as request {self.request_id}."
        return status, str(error)


def seconds_left(context: LambdaContext) -> float:
    return context.get_remaining_time_in_millis() / 1000 - 1


def _fewer(warnings: list[str]) -> list[str]:
    """A model pays for each warning that it reads."""
    distinct = list(dict.fromkeys(warnings))
    if len(distinct) <= _WARNINGS_SHOWN:
        return distinct
    return [*distinct[:_WARNINGS_SHOWN], f"And {len(distinct) - _WARNINGS_SHOWN} more warnings."]
