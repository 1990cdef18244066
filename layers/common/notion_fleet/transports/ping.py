"""`/ping/<secret>`, for tools that speak the Healthchecks ping protocol."""

from dataclasses import dataclass, field, replace
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from notion_fleet.intake.pings.output import OUTPUT_BYTES, read_output
from notion_fleet.intake.pings.recording import record_ping
from notion_fleet.intake.pings.rules import TooManyPings, UnknownAddress, read_ping
from notion_fleet.runtime import Runtime
from notion_fleet.transports.http import raw_body
from notion_fleet.transports.runner import Event, Runner

_SECONDS = 8  # clients give up after about ten, and send again
_HEADERS = {
    "Content-Type": "text/plain; charset=utf-8",
    "Cache-Control": "no-store",
    "Ping-Body-Limit": str(OUTPUT_BYTES),
}


@dataclass(frozen=True)
class PingFunction:
    runtime: Runtime = field(default_factory=Runtime)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, Any]:
        runner = Runner(self.runtime, context.aws_request_id, _SECONDS, facts={"caller": None})
        try:
            query, headers = event.get("queryStringParameters") or {}, event.get("headers") or {}
            ping = read_ping(event["pathParameters"]["proxy"], query, headers)
            if body := raw_body(event):
                output = read_output(body, headers.get("content-type", ""), ping.secret)
                ping = replace(ping, output=output)
            record_ping(self.runtime.begin(_SECONDS), ping)
            status, text = 200, "OK"
        except UnknownAddress:
            status, text = 404, "not found"
        except TooManyPings as error:
            status, text = 429, str(error)
        except Exception as error:
            status, text = runner.explain(error)
        if status != 200:  # the history has the others. Never the path, which is the secret
            runner.report({"Failures": 1} if status >= 500 else {}, worker="ping", status=status)
        return {"statusCode": status, "headers": _HEADERS, "body": text}
