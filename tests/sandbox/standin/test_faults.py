import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from notion_fleet_sandbox.standin.faults import Fault


@pytest.mark.parametrize(
    ("fault", "status", "retry_after", "body_holds", "saved"),
    [
        (Fault.RATE_LIMITED, 429, "1", "rate_limited", 0),
        (Fault.RATE_LIMITED_LONG, 429, "120", "rate_limited", 0),
        (Fault.BLOCKED, 429, "1", "public_api_request_blocked", 0),
        (Fault.OVERLOADED, 529, "1", "service_overload", 0),
        (Fault.CONFLICT, 409, None, "conflict_error", 0),
        (Fault.HTML_403, 403, None, "<html>", 0),
        (Fault.HTML_502, 502, None, "<html>", 0),
        (Fault.UNAVAILABLE, 503, None, "service_unavailable", 0),
        (Fault.SAVED_THEN_503, 503, None, "service_unavailable", 1),
    ],
)
def test_a_fault_answers_as_notion_would(
    table, standin, refused, fault, status, retry_after, body_holds, saved
):
    standin.inject(fault)
    with refused(status=status) as caught:
        table.add()
    assert caught.value.headers.get("Retry-After") == retry_after
    assert body_holds in caught.value.body
    assert (standin.calls[-1].status, standin.calls[-1].injected) == (status, True)
    assert len(table.names()) == saved


@pytest.mark.parametrize(("fault", "saved"), [(Fault.DROPPED, 0), (Fault.SAVED_THEN_DROPPED, 1)])
def test_a_dropped_connection_hides_whether_the_write_happened(table, standin, fault, saved):
    standin.inject(fault)
    with pytest.raises(httpx.TransportError):
        table.add()
    assert standin.calls[-1].status == 0
    assert len(table.names()) == saved


def test_a_200_can_hold_html(table, standin):
    standin.inject(Fault.HTML_200)
    with pytest.raises(json.JSONDecodeError):
        table.query()


def test_a_503_can_name_what_it_saved(api, table, standin, refused):
    standin.inject(Fault.SAVED_THEN_503_WITH_ID, times=2)
    with refused(status=503) as created:
        table.add()
    page_id = created.value.additional_data["committed_resource_id"]
    with refused(status=503) as appended:
        api.blocks.children.append(page_id, children=[{"divider": {}}])
    [block] = standin.blocks(page_id)
    assert appended.value.additional_data["committed_child_ids"] == [block["id"]]


def test_a_late_fault_does_not_hide_a_bad_request(table, standin, refused):
    standin.inject(Fault.SAVED_THEN_503)
    with refused("Nope"):
        table.add(properties={"Nope": {"number": 1}})


def test_incomplete_waits_for_a_query_and_halves_it(table, standin):
    standin.inject(Fault.INCOMPLETE)
    for _ in range(4):
        table.add()
    answer = table.query()
    assert (len(answer["results"]), answer["request_status"]["type"]) == (2, "incomplete")


def test_the_first_matching_injection_wins_until_spent_or_healed(table, standin, refused):
    standin.inject(Fault.CONFLICT, when=lambda call: call.path == "pages")
    standin.inject(Fault.OVERLOADED, times=None)
    for act, status in ((table.query, 529), (table.add, 409), (table.add, 529)):
        with refused(status=status):
            act()
    standin.heal()
    assert table.add()


def test_concurrent_calls_share_out_an_injection_exactly(table, standin):
    standin.latency = 0.005
    standin.inject(Fault.CONFLICT, times=7)
    with ThreadPoolExecutor(8) as pool:
        for _ in range(30):
            pool.submit(table.add)
    assert len(standin.rows(table.database_id)) == 23
