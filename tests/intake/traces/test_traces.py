"""A trace is one run."""

import json
from datetime import datetime, timedelta
from functools import partial
from itertools import permutations

import pytest

from notion_fleet.intake.traces import rules
from notion_fleet.intake.traces.records import StoredTrace
from notion_fleet.monitor.runs.records import StoredRun
from tests.support.dashboard import signed_in
from tests.support.traces import JSON, PROTOBUF, chat, span, tool

REMOTE = {"parent": 999, "flags": 0x300}


def a_trace(scout, trace=1, error=None, ago=40):
    start = scout.ago(ago)
    later = start + timedelta(seconds=5)
    return [
        chat(2, later, trace=trace),
        tool(3, later, trace=trace, error="No such file"),
        span(1, start, 30, trace=trace, error=error),
    ]


def stored(scout, kind=StoredRun):
    store = scout.box.sandbox.operator.store(5)
    if kind is StoredTrace:
        return store.get(StoredTrace.at("scout", f"{1:032x}"))
    return [each.run for each in store.query(StoredRun.of("scout"))]


def facts(run):
    return run["outcome"], run["duration_seconds"], run["cost_dollars"]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("media_type", [PROTOBUF, JSON])
def test_a_trace_is_a_run_with_its_cost_and_metrics(scout, media_type, packed):
    reply = scout.send(*a_trace(scout, 0xABC), media_type=media_type, packed=packed)

    assert reply.headers["content-type"] == media_type
    assert reply.content == (b"{}" if media_type == JSON else b"")
    (run,) = scout.runs
    assert facts(run) == ("success", 30, 0.35)
    assert abs(datetime.fromisoformat(run["started_at"]) - scout.ago(40)) < timedelta(seconds=2)
    assert (run["origin"], run["trace_id"]) == ("trace", f"{0xABC:032x}")
    assert run["cost_by_model"] == {"gpt-4o": 0.35}
    metrics = stored(scout)[0].reports[0].metrics
    assert metrics == {"model_calls": 1, "tool_calls": 1, "tool_errors": 1}


def test_the_top_spans_exception_is_the_reason_and_is_alerted(scout, box):
    scout.send(*a_trace(scout, error="Mailbox locked, password=hunter2\nThe model said PRIVATE"))
    box.tick()

    assert scout.runs[0]["reason"] == "RuntimeError: Mailbox locked, password=***"
    assert scout.state == "failed"
    assert "Mailbox locked" in json.dumps(box.alerts)


def test_spans_come_in_any_order_and_again(scout):
    for trace, order in enumerate(permutations(range(3)), start=1):
        spans = a_trace(scout, trace)
        for index in (*order, *order):
            scout.send(spans[index])

    assert list(map(facts, scout.runs)) == [("success", 30, 0.35)] * 6
    assert scout.month == (6, 2.1)
    assert len({run["started_at"][:16] for run in scout.runs}) == 1


def test_a_trace_with_no_top_span_times_out_and_is_costed(scout, box):
    scout.send(*a_trace(scout)[:2])
    assert scout.state == "running"

    box.tick("2027-01-13 09:10")

    assert list(map(facts, scout.runs)) == [("timed_out", None, 0.35)]
    assert "Scout" in json.dumps(box.alerts)


def test_a_top_span_that_was_only_held_up_takes_back_the_timeout(scout, box):
    *parts, top = a_trace(scout)
    scout.send(*parts)
    box.tick("2027-01-13 09:10")

    scout.send(top)

    assert list(map(facts, scout.runs)) == [("success", 30, 0.35)]
    assert scout.state == "ok"


def test_overlapping_traces_are_each_a_run(scout, box):
    traces = [a_trace(scout, n, error="Broke" if n == 7 else None) for n in range(1, 21)]

    scout.send(*(each for spans in traces for each in spans[:2]))
    box.at_once([partial(scout.send, spans[2]) for spans in traces[1:]])
    box.tick("2027-01-13 09:10")

    outcomes = {int(run["trace_id"], 16): run["outcome"] for run in scout.runs}
    assert outcomes == dict.fromkeys(range(1, 21), "success") | {1: "timed_out", 7: "failed"}
    assert scout.month == (20, 7)


@pytest.mark.parametrize("order", list(permutations(["parts", "top", "digest"])), ids="-".join)
@pytest.mark.parametrize("starts", [False, True])
def test_a_digest_joins_the_run_and_is_not_costed_twice(scout, box, order, starts):
    if starts:
        box.ok("start-agent-run", scout.key)
    box.clock.advance(seconds=45)
    *parts, top = a_trace(scout)
    usage = {"model": "gpt-4o", "input_tokens": 100_000, "output_tokens": 10_000}
    digest = {"status_value": "partial", "summary": "Half done", "usage": usage}
    steps = {
        "parts": partial(scout.send, *parts),
        "top": partial(scout.send, top),
        "digest": partial(box.ok, "write-agent-digest", scout.key, **digest),
    }

    for name in order:
        steps[name]()

    (run,) = scout.runs
    assert (run["outcome"], run["summary"], run["cost_dollars"]) == ("partial", "Half done", 0.35)
    assert run["trace_id"]
    assert scout.month == (1, 0.35)


@pytest.mark.parametrize("hours", [-24 * 365 * 50, -6, 0.1, 6, 24 * 365 * 200])
def test_a_wrong_clock_changes_nothing(scout, box, hours):
    *parts, top = a_trace(scout, ago=40 - 3600 * hours)
    scout.send(*parts)
    assert scout.state == "running"
    box.clock.advance(seconds=25)

    scout.send(top)

    (run,) = scout.runs
    assert facts(run) == ("success", 30, 0.35)
    assert abs(datetime.fromisoformat(run["arrived_at"]) - box.clock.now()) < timedelta(minutes=1)


def test_a_success_that_comes_late_does_not_clear_a_later_failure(scout):
    scout.send(*a_trace(scout, 2, error="Broke"))
    scout.send(*a_trace(scout, 1, ago=300))

    assert scout.state == "failed"


def test_each_call_has_its_own_price_and_totals_are_not_added(scout):
    at, total = scout.ago(9), {"gen_ai.operation.name": "invoke_agent"}
    cached = {"gen_ai.usage.cache_read.input_tokens": 90_000}

    scout.send(
        *(chat(n, at, "claude-sonnet-4-5", (50_000, 500)) for n in range(10, 50)),
        chat(2, at, tokens=(100_000, 1000), said=cached),
        chat(3, at, tokens=(100_000, 1000), said=cached, parent=2),
        chat(4, at, "deepseek-r1", said={"gen_ai.provider.name": "ollama"}),
        chat(1, at, tokens=(2_200_000, 31_000), said=total),
    )

    (run,) = scout.runs
    assert run["cost_by_model"] == {
        "claude-sonnet-4-5": 6.3,
        "gpt-4o": 0.1475,
        "ollama/deepseek-r1": 0,
    }
    assert stored(scout)[0].reports[0].metrics["model_calls"] == 42


def test_a_total_stands_in_until_its_parts_come(scout):
    at = scout.ago(9)
    scout.send(chat(1, at, said={"gen_ai.operation.name": "invoke_agent"}))
    assert scout.month == (1, 0.35)

    scout.send(*(chat(n, at, tokens=(50_000, 5000)) for n in (2, 3)))
    assert scout.month == (1, 0.35)


def test_a_model_with_no_price_is_a_warning(scout):
    reply = scout.send(chat(1, scout.ago(9), "house-model"), media_type=JSON)

    assert "house-model" in reply.json()["partialSuccess"]["errorMessage"]
    assert scout.runs[0]["cost_by_model"] == {"house-model": None}


def test_prompts_and_replies_are_neither_stored_nor_logged(scout, box):
    said = dict.fromkeys(("gen_ai.input.messages", "gen_ai.completion"), "PRIVATE")
    error = "Bad output, body:\nPRIVATE"
    scout.send(chat(1, scout.ago(9), said=said, name="PRIVATE", error=error))

    items = box.sandbox.operator.store(5).table.snapshot()
    assert "PRIVATE" not in "".join(str(item.json) for item in items) + box.logs
    assert scout.runs[0]["reason"] == "RuntimeError: Bad output"


def test_a_long_trace_has_a_bounded_record_and_counts_each_call_once(scout, monkeypatch):
    monkeypatch.setattr(rules, "CALLS_KEPT", 5)
    start, second = scout.ago(100), timedelta(seconds=1)
    batches = [
        [
            chat(2 * n, start + n * second, seconds=3),
            chat(2 * n + 1, start + n * second, parent=2 * n),
        ]
        for n in range(1, 11)
    ]

    replies = [scout.send(*each, media_type=JSON).json() for each in (*batches, *batches)]
    scout.send(span(1, start, 60))

    assert scout.month == (1, 3.5)
    assert len(stored(scout, StoredTrace).trace.calls) == 5
    assert replies[10]["partialSuccess"]["rejectedSpans"] == "2"


def test_spans_that_come_again_after_their_ids_have_expired_change_nothing(scout, box):
    spans = a_trace(scout)
    scout.send(*spans)
    box.sandbox.operator.store(5).commit(delete=[stored(scout, StoredTrace)])

    scout.send(spans[1])

    assert list(map(facts, scout.runs)) == [("success", 30, 0.35)]


def test_a_top_span_can_have_its_parent_in_another_process(scout):
    scout.send(chat(2, scout.ago(8)), span(1, scout.ago(9), 5, **REMOTE))

    assert list(map(facts, scout.runs)) == [("success", 5, 0.35)]


@pytest.mark.parametrize("step", [1, -1])
def test_a_service_that_the_run_called_does_not_end_it(scout, box, step):
    for each in [chat(2, scout.ago(9)), span(3, scout.ago(5), **REMOTE)][::step]:
        scout.send(each)
    box.tick("2027-01-13 09:10")

    assert [run["outcome"] for run in scout.runs] == ["timed_out"]


def test_a_stray_http_request_is_no_run_that_clears_a_failure(scout):
    scout.send(*a_trace(scout, error="Broke"))
    scout.send(span(1, scout.ago(2), trace=2, name="POST", kind=3))

    assert (scout.state, len(scout.runs)) == ("failed", 1)


def test_n8n_states_its_outcome_in_attributes(scout):
    said = {"n8n.execution.status": "crashed", "n8n.execution.error_type": "OutOfMemory"}
    scout.send(span(1, scout.ago(9), name="workflow.execute", parent=999, said=said))

    assert [(run["outcome"], run["reason"]) for run in scout.runs] == [("failed", "OutOfMemory")]


@pytest.mark.parametrize(("is_good", "outcome"), [(True, "success"), (False, "failed")])
def test_claude_code_has_its_own_names(scout, is_good, outcome):
    tokens = {"input_tokens": 10, "cache_creation_tokens": 40_000, "cache_read_tokens": 150_000}
    said = {"model": "claude-sonnet-4-5", "output_tokens": 500, "success": is_good, **tokens}

    scout.send(
        span(2, scout.ago(8), name="claude_code.llm_request", said=said),
        span(1, scout.ago(9), 5, name="claude_code.interaction"),
    )

    assert list(map(facts, scout.runs)) == [(outcome, 5, 0.20253)]


def test_the_dashboard_shows_the_cost_by_model_and_the_traces_id(scout, box):
    scout.send(*a_trace(scout, 0xABC), chat(9, scout.ago(20), "<b>own</b>", trace=0xABC))
    signed_in(box)

    page = box.http.get("/dashboard/agent?name=Scout").text

    assert f"<code>{0xABC:032x}</code>" in page
    assert "<bdi>gpt-4o</bdi> $0.35" in page
    assert "&lt;b&gt;own&lt;/b&gt;</bdi> unpriced" in page


def test_traces_meet_the_slots_of_a_schedule(scout, box):
    box.apply('zone = "America/Chicago"\n[[agents]]\nname = "Scout"\nschedule = "0 9,10 * * *"')
    box.tick()
    for trace, hour in enumerate(("09", "10"), start=1):
        box.tick(f"2027-01-13 {hour}:01")
        scout.send(*a_trace(scout, trace))
    box.tick("2027-01-13 12:00")

    assert (scout.state, len(scout.runs), box.alerts) == ("ok", 2, [])


def test_one_request_can_hold_many_traces(scout):
    scout.send(*(chat(1, scout.ago(9), trace=n) for n in range(1, 41)))

    assert scout.month == (40, 14)
