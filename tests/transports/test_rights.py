"""Driven from the list of workers, so that a new one cannot be missed."""

import json

import pytest

from notion_fleet.contract.catalog import WORKERS
from notion_fleet.upkeep.fleet_changes.keys import create_key
from notion_fleet_local.api_events import http_event
from notion_fleet_local.setup.keys import revoke_key
from tests.support import bodies
from tests.support.box import KEY
from tests.support.examples import call_tool, example

OUTSIDER = "Template Freshness Watcher"  # no example acts as it
PERSONAL = "Personal Ops Manager"
OPERATORS_WORK = {
    "check-access",
    "acknowledge-problem",
    "add-note",
    "archive-old-digests",
    "get-routing-stats",
    "list-deliveries",
    "list-handoffs",
    "list-resolved-reviews",
    "pause-agent",
    "reopen-review-item",
    "resume-agent",
    "trace-item",
    "resolve-delivery",
    "resolve-review-item",
    "tidy-label-registry",
}


def wrote_nothing(box):
    writes = [c for c in box.aws_calls if c.operation.startswith(("Put", "Transact", "Delete"))]
    return not writes and not box.notion.calls


@pytest.mark.dynamodb
def test_every_route_and_tool_refuses_no_key_a_wrong_key_and_a_revoked_key(box):
    revoked = box.key_for("Inbox Manager")
    assert box.post("get-fleet-status", key=revoked).status == 200
    revoke_key(box.sandbox.operator, revoked)
    box.clear_calls()

    for key, status in ((None, 401), ("nfk_wrong", 403), (revoked, 403)):
        for name in WORKERS:
            assert box.post(name, example(name), key).status == status
            assert call_tool(box, name, example(name), key) == (status, None)
        assert box.post("_sandbox/reset", key=key).status == status
    assert {call.caller for call in box.aws_calls} == {"authorizer"}


def test_a_function_that_no_authorizer_stood_before_refuses_too(box):
    for name in [*WORKERS, "mcp"]:
        event = http_event(f"/{name}", b"{}", key=None)

        assert box.sandbox.functions.invoke(name, event)["statusCode"] == 401


@pytest.mark.dynamodb
@pytest.mark.parametrize("name", WORKERS)
def test_an_agents_key_writes_neither_as_another_agent_nor_as_the_operator(box, name):
    is_its_own = box.fleet.find(OUTSIDER).worker == name
    key = box.key_for(PERSONAL if is_its_own else OUTSIDER)
    box.clear_calls()

    reply = box.post(name, example(name), key)
    _, result = call_tool(box, name, example(name), key)

    assert WORKERS[name].for_agents == (name not in OPERATORS_WORK)
    if WORKERS[name].read_only and name not in OPERATORS_WORK:
        assert (reply.status, result["isError"]) == (200, False)
    else:
        assert (reply.status, reply["success"], result["isError"]) == (403, False, True)
        assert wrote_nothing(box)


@pytest.mark.parametrize("name", WORKERS)
def test_the_operators_key_does_everything_by_either_way(box, name):
    if name == "sync-github":
        box.connect_github()

    assert call_tool(box, name, example(name), KEY)[1]["isError"] is False
    assert box.post(name, example(name)).status == 200


@pytest.mark.dynamodb
def test_a_read_only_key_reads_as_the_operator_and_changes_nothing(box):
    key = create_key(box.sandbox.operator.begin(10), None, read_only=True)[1]
    box.digest(PERSONAL, needs_review=bodies.reviews("Biopsy"))
    reading = {name for name, worker in WORKERS.items() if worker.read_only}
    box.clear_calls()

    for name in WORKERS.keys() - reading:
        assert box.post(name, example(name), key).status == 403
        assert call_tool(box, name, example(name), key)[1]["isError"] is True
    assert box.post("_sandbox/reset", key=key).status == 403
    assert wrote_nothing(box)

    assert {box.post(name, example(name), key).status for name in reading} == {200}
    assert box.ok("list-review-items", key)["items"][0]["description"] == "Biopsy"
    listed = box.post("mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, key)
    assert {tool["name"] for tool in listed["result"]["tools"]} == reading


def test_an_agents_key_writes_as_itself_under_any_of_its_names(box):
    key = box.key_for("VEP Weekly Reporter")

    assert box.digest("VEP Weekly Reporter", key, agent_name="client weekly reporter").status == 200


def test_personal_text_is_for_personal_agents_and_the_operator(box):
    secret = "Biopsy"
    overdue = {
        "Due": {"date": {"start": "2027-01-01"}},
        "Category": {"select": {"name": "Medical"}},
    }
    box.type_page(secret, database="tasks", properties=overdue)
    box.ok("audit-tasks", apply=True)
    box.digest(PERSONAL, flagged_items=bodies.flagged(secret), needs_review=bodies.reviews(secret))
    for number, target in enumerate(("Inbox Manager", "Morning Briefing", "Sam", "Capped")):
        box.handoff(
            f"{secret} {number}",
            source_agent=PERSONAL,
            target_agent=target,
            item_key=f"{secret} {number}",
            source_digest_url=secret,
        )
    box.ok("publish-snapshot", agent_name=PERSONAL, name="inbox", status_value="stub", data=secret)

    def readable_by(agent):
        key, found = box.key_for(agent), set()
        for name in WORKERS:
            for about in (agent, PERSONAL):
                body = example(name) | {"agent_name": about}
                answers = [box.post(name, body, key), call_tool(box, name, body, key)]
                found |= {name} if secret in json.dumps(answers) else set()
        return found

    assert readable_by("Inbox Manager") == readable_by("Morning Briefing") == set()
    assert readable_by("Home & Life Watcher") == {
        "list-review-items",
        "read-snapshot",
        "audit-tasks",
    }


@pytest.mark.dynamodb
def test_keys_are_stored_hashed_and_never_logged(box):
    key = box.key_for("Inbox Manager")
    box.digest("Inbox Manager", key)

    table = box.sandbox.operator.platform.aws("dynamodb").scan(TableName=box.sandbox.stack_name)

    assert len(key) > 43
    assert key not in str(table) + box.logs
    assert box.log_entries[-1]["request_id"]
