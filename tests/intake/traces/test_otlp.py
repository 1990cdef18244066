"""What `/v1/traces` takes, and how it refuses the rest."""

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from notion_fleet.intake.traces.otlp import MOST_BYTES, MOST_SPANS
from tests.support.box import KEY
from tests.support.traces import JSON, PROTOBUF, body_of, chat, export, span


def message_of(response):
    if response.headers["content-type"] == JSON:
        return response.json()["message"]
    return Status.FromString(response.content).message


@pytest.mark.parametrize("media_type", [PROTOBUF, JSON])
def test_an_empty_request_succeeds(scout, box, media_type):
    assert export(box.http, scout.key, b"", media_type).status_code == 200
    assert scout.runs == []


def test_it_takes_only_an_agents_key(scout, box):
    spans = [span(1, scout.ago(9))]
    by_operator = export(box.http, KEY, spans)

    assert (by_operator.status_code, "keys create" in message_of(by_operator)) == (403, True)
    assert export(box.http, "wrong", spans).status_code == 403
    assert box.http.post("/v1/traces", content=body_of(spans)).status_code == 401
    assert scout.runs == []


def test_the_header_may_keep_the_variables_escaped_space(scout, box):
    headers = {"Authorization": f"Bearer%20{scout.key}", "Content-Type": PROTOBUF}

    assert box.http.post("/v1/traces", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("body", "media_type", "status"),
    [
        (b"\x0a\xffPRIVATE", PROTOBUF, 400),
        (b"\xff" * 40, PROTOBUF, 400),
        (b"PRIVATE", JSON, 400),
        (b"[]", JSON, 400),
        (b'{"resourceSpans": "PRIVATE"}', JSON, 400),
        (b'{"resourceSpans": [{"scopeSpans": [{"spans": [7]}]}]}', JSON, 400),
        (b"[" * 100_000, JSON, 400),
        (b"{}", "text/plain", 415),
    ],
    ids=range(8),
)
def test_a_body_that_cannot_be_read_is_refused_for_good(scout, box, body, media_type, status):
    response = export(box.http, scout.key, body, media_type)

    assert response.status_code == status
    assert "application/" in message_of(response)
    assert "PRIVATE" not in message_of(response) + box.logs


@pytest.mark.parametrize(("encoding", "status"), [("gzip", 400), ("zstd", 415)])
def test_a_packing_that_cannot_be_read_is_refused(scout, box, encoding, status):
    headers = {"Authorization": f"Bearer {scout.key}", "Content-Type": JSON}
    headers["Content-Encoding"] = encoding

    assert box.http.post("/v1/traces", content=b"{}", headers=headers).status_code == status


def test_requests_past_the_limits_are_refused(scout, box):
    one = span(1, scout.ago(9))
    too_much = [
        (b" " * (MOST_BYTES + 1), JSON),
        (body_of([one] * (MOST_SPANS + 1), JSON), JSON),
        (body_of([one]) * (MOST_SPANS + 1), PROTOBUF),
        (b"\x0a\x00" * (MOST_BYTES // 2), PROTOBUF),
    ]

    replies = [export(box.http, scout.key, *each, packed=True) for each in too_much]

    assert [each.status_code for each in replies] == [413] * 4
    assert scout.runs == []


def test_a_bad_span_is_rejected_alone_and_odd_values_lose_nothing(scout):
    odd = {"gen_ai.usage.input_tokens": "100000", "gen_ai.usage.output_tokens": 1e4}
    good = chat(1, scout.ago(9), said=odd | {"gen_ai.prompt": "cut \ud83d"}, trace=0xAB, later=1)
    good["traceId"] = good["traceId"].upper()
    good["startTimeUnixNano"] = int(good["startTimeUnixNano"])

    reply = scout.send(good, span(2, scout.ago(9), trace=0), media_type=JSON)

    assert reply.json()["partialSuccess"]["rejectedSpans"] == "1"
    assert [(run["trace_id"][-2:], run["cost_dollars"]) for run in scout.runs] == [("ab", 0.35)]


@pytest.mark.dynamodb
def test_a_table_that_is_out_of_reach_asks_for_a_retry(scout, box):
    spans = [chat(1, scout.ago(9))]
    error = {"__type": "InternalServerError"}
    box.fail_aws(error, 200, lambda call: call.operation == "TransactWriteItems", status=500)

    assert export(box.http, scout.key, spans).status_code == 503

    box.heal_aws()
    scout.send(*spans)
    assert scout.month == (1, 0.35)
