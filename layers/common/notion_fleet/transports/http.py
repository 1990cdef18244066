"""A worker as a Lambda function: behind the HTTP API, or started by the job dispatcher."""

import base64
import json
from dataclasses import dataclass, field
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.contract.json_input import check_size, read_json
from notion_fleet.contract.worker import Worker
from notion_fleet.runtime import OPERATOR, Runtime
from notion_fleet.transports.runner import REQUEST_SECONDS, Event, Result, Runner, seconds_left

NO_KEY = Result(401, {"success": False, "error": "Send a key: Authorization: Bearer <key>."})


class JobFailed(Exception):
    """This is raised so that Lambda tries the job again and counts the error."""


@dataclass(frozen=True)
class WorkerFunction:
    worker: Worker
    runtime: Runtime = field(default_factory=Runtime)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, Any]:
        if "job" in event:
            return self._job(event, context)
        runner = authorized(self.runtime, event, context)
        if runner is None:
            return response(NO_KEY)
        return response(runner.run(self.worker, lambda warnings: _body(event, warnings)))

    def _job(self, event: Event, context: LambdaContext) -> dict[str, Any]:
        requested_by = event.get("requested_by")
        runner = Runner(
            self.runtime,
            context.aws_request_id,
            seconds_left(context),
            agent_id=None if requested_by == OPERATOR else requested_by,
            is_job=True,
            is_scheduled=requested_by is None,
        )
        result = runner.run(self.worker, lambda _: event["job"])
        if result.status >= 400:
            raise JobFailed(f"{self.worker.name} answered {result.status}")
        return result.body


def authorized(runtime: Runtime, event: Event, context: LambdaContext) -> Runner | None:
    """Gives None unless the authorizer vouched for it, so a route left open by mistake is shut."""
    request = event.get("requestContext", {})
    key = request.get("authorizer", {}).get("lambda") or {}
    if key.get("role") not in ("operator", "reader") and not key.get("agent_id"):
        return None
    return Runner(
        runtime,
        context.aws_request_id,
        min(REQUEST_SECONDS, seconds_left(context)),
        key.get("agent_id") or None,
        {"api_request_id": request.get("requestId"), "key_id": key.get("key_id")},
        is_read_only=key.get("role") == "reader",
    )


def raw_body(event: Event) -> bytes:
    body: str = event.get("body") or ""
    if event.get("isBase64Encoded"):
        return base64.b64decode(body)
    return body.encode(errors="surrogatepass")


def response(result: Result) -> dict[str, Any]:
    return {
        "statusCode": result.status,
        "headers": {"Content-Type": "application/json"},
        "body": json.dumps(result.body, ensure_ascii=False),
    }


def _body(event: Event, warnings: list[str]) -> object:
    body = raw_body(event)
    check_size(len(body))
    try:
        return read_json(body or b"{}", warnings)
    except ValueError as error:
        raise InvalidRequest(f"The body is not JSON. {error}. Send one JSON object.") from None
