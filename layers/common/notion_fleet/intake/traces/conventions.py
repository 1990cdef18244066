"""What a span says of a run, in the words of each library. Prompts and replies are never read."""

import base64
import json
import re
from collections.abc import Mapping
from contextlib import suppress

from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from notion_fleet.intake.traces.rules import Call, Place, Span
from notion_fleet.monitor.runs.prices import is_local
from notion_fleet.monitor.runs.rules.reports import in_a_line
from notion_fleet.monitor.runs.rules.usage import Calls

Attributes = Mapping[str, AnyValue]

_MODEL_OPERATIONS = {"chat", "generate_content", "text_completion", "embeddings"}
_MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "model")
_PROVIDER = ("langsmith.metadata.ls_provider", "gen_ai.provider.name", "gen_ai.system")
# Each count has its current name, its former ones, and OpenInference's.
_TOKENS = {
    "input_tokens": (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
    ),
    "output_tokens": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
    ),
    "cache_read_tokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
    ),
    "cache_write_tokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
}
_MOST_TOKENS = 10**10

_CLAUDE_TURN, _CLAUDE_MODEL = "claude_code.interaction", "claude_code.llm_request"


def read_span(span: trace_pb2.Span) -> Span | None:
    """Gives None if the span lacks an id or its times."""
    trace_id, span_id = _hex(span.trace_id, 16), _hex(span.span_id, 8)
    start, end = span.start_time_unix_nano // 1000, span.end_time_unix_nano // 1000
    if not (trace_id and span_id and start):
        return None
    attributes = {each.key: each.value for each in span.attributes}
    parent, tokens = _hex(span.parent_span_id, 8), _tokens(span.name, attributes)
    place, has_failed = _place(span, parent, attributes), _has_failed(span, attributes)
    operation = _text(attributes, "gen_ai.operation.name", "openinference.span.kind").lower()
    call, end = None, max(start, end)
    if operation in ("execute_tool", "tool") or span.name == "claude_code.tool":
        call = Call(is_tool=True, parent=parent, end=end, has_failed=has_failed)
    elif operation in (*_MODEL_OPERATIONS, "llm") or (tokens and not operation):
        call = Call(parent=parent, end=end, has_failed=has_failed, tokens=tokens)
    return Span(
        trace_id,
        span_id,
        start,
        end,
        place,
        has_failed,
        reason=_reason(span, attributes) if has_failed and place != "inner" else None,
        call=call,
        total=None if call else tokens,
        hides_failure=span.name == _CLAUDE_TURN,
        is_plain_request=span.kind == span.SPAN_KIND_CLIENT and not (operation or call),
    )


def _hex(raw: bytes, size: int) -> str | None:
    """OTLP's JSON has ids in hex, which protobuf reads as base64, so that is undone here."""
    text = raw.hex() if len(raw) == size else base64.b64encode(raw).decode().lower()
    return text if re.fullmatch(f"[0-9a-f]{{{2 * size}}}", text) and text.strip("0") else None


def _place(span: trace_pb2.Span, parent: str | None, attributes: Attributes) -> Place:
    if parent is None:
        return "root"
    if span.flags & trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK:
        return "entry"
    # Older SDKs do not say that a parent is remote, so these programs' top spans go by name.
    is_workflow = span.name == "workflow.execute"
    is_called = _text(attributes, "n8n.execution.mode") == "integrated"
    return "entry" if span.name == _CLAUDE_TURN or (is_workflow and not is_called) else "inner"


def _has_failed(span: trace_pb2.Span, attributes: Attributes) -> bool:
    return (
        span.status.code == span.status.STATUS_CODE_ERROR
        or _text(attributes, "n8n.execution.status") in ("error", "crashed")
        or (span.name == _CLAUDE_MODEL and _text(attributes, "success").lower() == "false")
    )


def _reason(span: trace_pb2.Span, attributes: Attributes) -> str | None:
    """Only the first line is kept, since the rest of an error often quotes a model's reply."""
    raised = next((each for each in reversed(span.events) if each.name == "exception"), None)
    details = {each.key: each.value for each in raised.attributes} if raised else {}
    kind = _text(details, "exception.type") or _text(
        attributes, "error.type", "n8n.execution.error_type"
    )
    message = _text(details, "exception.message") or span.status.message
    # LangSmith calls every error an Exception, and appends its traceback with no line break.
    kind = "" if kind == "Exception" and message else kind.rpartition(".")[2]
    line = re.split(r"\n|Traceback \(most recent|, body:", message.strip(), maxsplit=1)[0]
    return in_a_line(line if line.startswith(kind) else ": ".join(filter(None, (kind, line))))


def _tokens(name: str, attributes: Attributes) -> Calls | None:
    if name == _CLAUDE_MODEL:  # Its input leaves out the cached tokens.
        names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens")
        fresh, output, read, written = (_count(_text(attributes, each)) for each in names)
        counts = dict(zip(_TOKENS, (fresh + read + written, output, read, written), strict=True))
    else:
        counts = {key: _count(_text(attributes, *names)) for key, names in _TOKENS.items()}
    if not any(counts.values()):
        return None
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        usage = json.loads(_text(attributes, "langsmith.metadata.usage_metadata"))
        cached = usage["input_token_details"]  # LangSmith has cached tokens only here.
        counts["cache_read_tokens"] = _count(cached.get("cache_read"))
        counts["cache_write_tokens"] = _count(cached.get("cache_creation"))
    model, provider = _text(attributes, *_MODEL), _text(attributes, *_PROVIDER)
    if model and is_local(f"{provider}/") and not is_local(model):
        model = f"{provider}/{model}"
    return Calls(model=model, **counts).consistent()


def _text(attributes: Attributes, *names: str) -> str:
    """Gives the first of these attributes that the span has, as text."""
    for value in (attributes[name] for name in names if name in attributes):
        kind = value.WhichOneof("value")
        if kind in ("string_value", "int_value", "double_value", "bool_value") and (
            text := str(getattr(value, kind))
        ):
            return text
    return ""


def _count(sent: object) -> int:
    with suppress(ValueError, OverflowError):
        if sent and 0 <= (count := int(float(str(sent)))) <= _MOST_TOKENS:
            return count
    return 0
