"""A sandbox in this process, and the measuring of one invocation of a built function."""

import io
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from notion_fleet_local.api_events import OPERATOR, http_event
from notion_fleet_local.loopback import HttpResponse
from notion_fleet_sandbox.aws import AwsCall
from notion_fleet_sandbox.sandbox import Sandbox
from notion_fleet_sandbox.standin.calls import Call as NotionCall
from tests.built.build import EVENT_KEY
from tests.built.container import Container


@dataclass(frozen=True)
class Sample:
    seconds: float
    seconds_in_moto: float
    aws_calls: list[AwsCall]
    notion_calls: list[NotionCall]
    items_read: int

    @property
    def table_calls(self) -> list[str]:
        return [call.operation for call in self.aws_calls if call.service == "dynamodb"]


class Rig(Sandbox):
    def __init__(self) -> None:
        super().__init__(EVENT_KEY, logs=io.StringIO())

    def sample(self, container: Container, event: object) -> Sample:
        """Raises unless the invocation succeeds, since a failure can be very quick."""
        exchanges: list[tuple[AwsCall, HttpResponse, float]] = []

        def record(call: AwsCall, forward: Callable[[], HttpResponse]) -> HttpResponse:
            began = time.perf_counter()
            response = forward()
            if call.caller == container.function:
                exchanges.append((call, response, time.perf_counter() - began))
            return response

        self.notion.calls.clear()
        unrecorded, self.aws.intercept = self.aws.intercept, record
        began = time.perf_counter()
        answer = container.invoke(event)
        seconds = time.perf_counter() - began
        self.aws.intercept, notion_calls = unrecorded, list(self.notion.calls)
        self.functions.wait_for_started()
        _require_success(answer)
        return Sample(
            seconds=seconds,
            seconds_in_moto=sum(took for _, _, took in exchanges),
            aws_calls=[call for call, _, _ in exchanges],
            notion_calls=notion_calls,
            items_read=sum(_items_in(r) for call, r, _ in exchanges if call.service == "dynamodb"),
        )

    def call(self, worker: str, body: object) -> None:
        """Runs a worker in this process, to prepare a state."""
        _require_success(self.functions.invoke(worker, request(worker, body)))


def request(worker: str, body: object) -> dict[str, Any]:
    """As API Gateway sends it while it has the authorizer's answer cached."""
    return http_event(f"/{worker}", json.dumps(body).encode(), OPERATOR)


def _require_success(answer: dict[str, Any]) -> None:
    if answer.get("statusCode", 200) != 200 or answer.get("isAuthorized") is False:
        raise RuntimeError(f"The function did not succeed: {answer}")


def _items_in(response: HttpResponse) -> int:
    answer = json.loads(response.body)
    batches = answer.get("Responses", {}).values()
    return ("Item" in answer) + len(answer.get("Items", ())) + sum(map(len, batches))
