"""OTLP over HTTP: the bodies of its requests and replies, as protobuf or JSON."""

import gzip
import json
import zlib
from collections.abc import Iterator
from io import BytesIO
from itertools import count, islice
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1 import trace_pb2

from notion_fleet.base.errors import InvalidRequest, TooLarge

PROTOBUF, JSON = "application/x-protobuf", "application/json"

MOST_BYTES = 20 * 2**20  # The Collector has the same limit.
MOST_SPANS = 10_000  # An SDK sends 512 at a time, and the Collector 8,192.

_MOST_JSON_OBJECTS = 50 * MOST_SPANS  # Each attribute takes two.
_MOST_FIELDS = 7 * MOST_SPANS  # Each span may come with a resource and a scope of its own.
_SPANS_FIELDS = (1, 2, 2)  # These lead through resource_spans and scope_spans to spans.
_FIXED_WIDTHS = {1: 8, 5: 4}  # These are by wire type.
_TOO_MANY = f"The request has over {MOST_SPANS:,} spans, or too many attributes. Send fewer."


class UnsupportedBody(InvalidRequest):
    pass


def spans_in(body: bytes, media_type: str, encoding: str) -> list[trace_pb2.Span]:
    if media_type not in (PROTOBUF, JSON) or encoding not in ("", "identity", "gzip"):
        raise UnsupportedBody(f"Send {PROTOBUF} or {JSON}, either plain or with gzip.")
    if encoding == "gzip":
        body = _unpacked(body)
    if len(body) > MOST_BYTES:
        raise TooLarge(f"The request is over {MOST_BYTES >> 20} MB unpacked. Send fewer spans.")
    try:
        request = _from_json(body) if media_type == JSON else _from_protobuf(body)
    except (DecodeError, json_format.Error, ValueError, TypeError, IndexError, RecursionError):
        # The decoder's own words can quote a prompt.
        raise InvalidRequest(f"The body is no ExportTraceServiceRequest in {media_type}.") from None
    scopes = (scope for resource in request.resource_spans for scope in resource.scope_spans)
    spans = list(islice((span for scope in scopes for span in scope.spans), MOST_SPANS + 1))
    if len(spans) > MOST_SPANS:
        raise TooLarge(_TOO_MANY)
    return spans


def success(media_type: str, rejected: int, warning: str) -> bytes:
    partly = ExportTracePartialSuccess(rejected_spans=rejected, error_message=warning)
    return _encoded(
        ExportTraceServiceResponse(partial_success=partly if warning else None), media_type
    )


def failure(media_type: str, message: str) -> bytes:
    """OTLP asks for a google.rpc.Status. A span's Status has its message in the same field."""
    return _encoded(trace_pb2.Status(message=message), media_type)


def _encoded(message: Message, media_type: str) -> bytes:
    if media_type == JSON:
        return json_format.MessageToJson(message, indent=None).encode()
    return message.SerializeToString()


def _unpacked(body: bytes) -> bytes:
    try:
        return gzip.GzipFile(fileobj=BytesIO(body)).read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InvalidRequest("The body is not gzip, though Content-Encoding says so.") from None


def _from_json(body: bytes) -> ExportTraceServiceRequest:
    objects, spans = count(1), count(1)

    def counting(each: dict[str, Any]) -> dict[str, Any]:
        each.pop("links", None)  # They have ids of their own, and say nothing of the run.
        is_span = "startTimeUnixNano" in each
        if next(objects) > _MOST_JSON_OBJECTS or (is_span and next(spans) > MOST_SPANS):
            raise TooLarge(_TOO_MANY)
        if isinstance(text := each.get("stringValue"), str):
            # JavaScript cuts long text in the middle of a character, which protobuf refuses.
            each["stringValue"] = text.encode(errors="replace").decode()
        return each

    parsed = json.loads(body or b"{}", object_hook=counting)
    if not isinstance(parsed, dict):
        raise ValueError
    return json_format.ParseDict(parsed, ExportTraceServiceRequest(), ignore_unknown_fields=True)


def _from_protobuf(body: bytes) -> ExportTraceServiceRequest:
    """Spans are counted first, since a decoded one can take a hundred times its bytes."""
    if list(islice(_fields(memoryview(body), _SPANS_FIELDS), _MOST_FIELDS, _MOST_FIELDS + 1)):
        raise TooLarge(_TOO_MANY)
    return ExportTraceServiceRequest.FromString(body)


def _fields(message: memoryview, path: tuple[int, ...]) -> Iterator[int]:
    """Gives the number of each field of the message, and of the messages along the path."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, wire_type = divmod(tag, 8)
        yield number
        if wire_type in _FIXED_WIDTHS:
            at += _FIXED_WIDTHS[wire_type]
            continue
        value, at = _varint(message, at)
        if wire_type == 2:
            if number == path[0] and path[1:]:
                yield from _fields(message[at : at + value], path[1:])
            at += value


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for index in range(10):
        value |= (data[at + index] & 0x7F) << 7 * index
        if data[at + index] < 0x80:
            return value, at + index + 1
    raise ValueError
