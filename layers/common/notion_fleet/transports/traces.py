"""`POST /v1/traces`, for OpenTelemetry's exporters."""

import base64
from dataclasses import dataclass, field
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from notion_fleet.intake.traces import otlp
from notion_fleet.intake.traces.conventions import read_span
from notion_fleet.intake.traces.recording import record_spans, sender
from notion_fleet.runtime import Invocation, Runtime
from notion_fleet.transports.http import NO_KEY, authorized, raw_body
from notion_fleet.transports.runner import Event


@dataclass(frozen=True)
class TracesFunction:
    runtime: Runtime = field(default_factory=Runtime)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, Any]:
        sent_type = _header(event, "content-type").partition(";")[0].strip()
        reply_type = otlp.JSON if sent_type == otlp.JSON else otlp.PROTOBUF
        runner = authorized(self.runtime, event, context)
        if runner is None:
            return _response(401, reply_type, otlp.failure(reply_type, NO_KEY.body["error"]))
        try:
            invocation = self.runtime.begin(runner.seconds, runner.agent_id)
            rejected = _record(invocation, event, sent_type)
            warning = " ".join(dict.fromkeys(invocation.warnings))[:2000]
            status, body = 200, otlp.success(reply_type, rejected, warning)
        except otlp.UnsupportedBody as error:
            status, body = 415, otlp.failure(reply_type, str(error))
        except Exception as error:
            status, message = runner.explain(error)
            body = otlp.failure(reply_type, message)
        runner.report({"Failures": 1} if status >= 500 else {}, worker="traces", status=status)
        return _response(status, reply_type, body)


def _record(invocation: Invocation, event: Event, media_type: str) -> int:
    """Gives the number of spans that it rejects."""
    agent = sender(invocation)
    sent = otlp.spans_in(raw_body(event), media_type, _header(event, "content-encoding"))
    spans = list(filter(None, map(read_span, sent)))
    if unreadable := len(sent) - len(spans):
        invocation.warn("A span needs a trace id, a span id and a start time.")
    if too_late := record_spans(invocation, agent, spans):
        invocation.warn("Some spans came too long after the rest of their trace to be counted.")
    return unreadable + too_late


def _header(event: Event, name: str) -> str:
    return str((event.get("headers") or {}).get(name, "")).strip().lower()


def _response(status: int, media_type: str, body: bytes) -> dict[str, Any]:
    return {
        "statusCode": status,
        "headers": {"Content-Type": media_type},
        "body": base64.b64encode(body).decode(),
        "isBase64Encoded": True,
    }
