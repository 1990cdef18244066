"""OTLP requests, written as the specification's JSON."""

import base64
import copy
import gzip
import json
from datetime import timedelta

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

PROTOBUF, JSON = "application/x-protobuf", "application/json"
_KINDS = {str: "stringValue", int: "intValue", float: "doubleValue", bool: "boolValue"}


def attributes(named):
    return [{"key": key, "value": {_KINDS[type(value)]: value}} for key, value in named.items()]


def span(number, start, seconds=1, *, trace=1, parent=1, name="step", error=None, said=(), **more):
    """Span 1 is the top one."""
    times = (start, start + timedelta(seconds=seconds))
    began, ended = (str(round(each.timestamp() * 1e6) * 1000) for each in times)
    raised = {"exception.type": "builtins.RuntimeError", "exception.message": error}
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": "" if number == parent else f"{parent:016x}",
        "name": name,
        "startTimeUnixNano": began,
        "endTimeUnixNano": ended,
        "attributes": attributes(dict(said)),
        "status": {"code": 2 if error else 0},
        "events": [{"name": "exception", "attributes": attributes(raised)}] if error else [],
        **more,
    }


def chat(number, start, model="gpt-4o", tokens=(100_000, 10_000), said=(), **more):
    """It costs $0.35 by default."""
    usage = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": tokens[0],
        "gen_ai.usage.output_tokens": tokens[1],
    }
    return span(number, start, said=usage | dict(said), **more)


def tool(number, start, **more):
    return span(number, start, said={"gen_ai.operation.name": "execute_tool"}, **more)


def body_of(spans, media_type=PROTOBUF):
    if media_type == JSON:
        return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()
    spans = list(map(copy.copy, spans))
    for each in spans:
        for name in ("traceId", "spanId", "parentSpanId"):
            each[name] = base64.b64encode(bytes.fromhex(each[name])).decode()
    request = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
    return ParseDict(request, ExportTraceServiceRequest()).SerializeToString()


def export(http, key, spans, media_type=PROTOBUF, *, packed=False):
    body = spans if isinstance(spans, bytes) else body_of(spans, media_type)
    headers = {"Authorization": f"Bearer {key}", "Content-Type": media_type}
    if packed:
        body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
    return http.post("/v1/traces", content=body, headers=headers)
