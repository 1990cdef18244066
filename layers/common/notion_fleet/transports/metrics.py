"""`GET /metrics`, for Prometheus."""

from dataclasses import dataclass, field
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from notion_fleet.monitor.runs.workers.get_fleet_status import Reply, get_fleet_status
from notion_fleet.runtime import Runtime
from notion_fleet.transports.http import NO_KEY, authorized, response
from notion_fleet.transports.runner import Event, Result
from notion_fleet.views.prometheus import CONTENT_TYPE, exposition

_NOT_FOR_AGENTS = Result(403, {"success": False, "error": "This takes a read-only key."})


@dataclass(frozen=True)
class MetricsFunction:
    runtime: Runtime = field(default_factory=Runtime)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, Any]:
        runner = authorized(self.runtime, event, context)
        if runner is None or runner.agent_id:
            return response(_NOT_FOR_AGENTS if runner else NO_KEY)
        result = runner.run(get_fleet_status, lambda _: {})
        if result.status >= 400:
            return response(result)
        return {
            "statusCode": 200,
            "headers": {"Content-Type": CONTENT_TYPE, "Cache-Control": "no-store"},
            "body": exposition(Reply.model_validate(result.body)),
        }
