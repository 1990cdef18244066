"""`GET /healthz`, for a monitor of the monitor. It takes no key, so it gives no detail."""

from dataclasses import dataclass, field
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from notion_fleet.monitor.runs.overview import stalled_check
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.runtime import Runtime
from notion_fleet.transports.runner import Event, Runner

_SECONDS = 5
_HEADERS = {"Content-Type": "text/plain; charset=utf-8", "Cache-Control": "no-store"}


@dataclass(frozen=True)
class HealthzFunction:
    runtime: Runtime = field(default_factory=Runtime)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, Any]:
        try:
            works = self._works()
        except Exception as error:
            Runner(self.runtime, context.aws_request_id, _SECONDS).explain(error)
            works = False
        status, text = (200, "ok") if works else (503, "not ok")
        return {"statusCode": status, "headers": _HEADERS, "body": text}

    def _works(self) -> bool:
        """Says whether the table works, the fleet is readable and the health check has no fault."""
        invocation = self.runtime.begin(_SECONDS)
        last_check = invocation.store.get(HealthCheckState.at())
        if last_check is None or stalled_check(invocation, last_check):
            return False
        write_fault = self.runtime.platform.write_fault
        return not (write_fault or last_check.faults or invocation.fleet.unreadable)
