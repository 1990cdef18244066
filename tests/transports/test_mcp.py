import asyncio
import json
import re

import httpx2
import pytest
from jsonschema import validate
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from notion_fleet.contract.catalog import WORKERS
from notion_fleet.transports.tools import input_schema
from notion_fleet_sandbox.standin.faults import Fault
from tests.support import bodies
from tests.support.box import KEY
from tests.support.examples import call_tool

INBOX = "Inbox Manager"


def listed(box, key):
    reply = box.post("mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, key)
    return {tool["name"]: tool for tool in reply["result"]["tools"]}


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_lists_the_tools_then_checks_hands_off_and_writes(
    box, fleet, mode, version
):
    headers = {"Authorization": f"Bearer {box.key_for(INBOX)}"}
    calls = {
        "check-upstream-status": {"agent_name": "GitHub Insyncerator"},
        "create-handoff-marker": bodies.handoff("A bill"),
        "write-agent-digest": bodies.digest(fleet.find(INBOX), box.clock.now()),
    }

    async def run():
        async with httpx2.AsyncClient(headers=headers) as http:
            transport = streamable_http_client(f"{box.sandbox.url}/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                assert client.protocol_version == version
                names = {tool.name for tool in (await client.list_tools()).tools}
                assert set(calls) - names == {"check-upstream-status"}  # callable all the same
                return [await client.call_tool(*call) for call in calls.items()]

    check, handoff, digest = (json.loads(result.content[0].text) for result in asyncio.run(run()))

    assert check["status"] == "not_found"
    assert handoff["task_url"] == box.rows("tasks")[0]["url"]
    assert digest["page_url"] == box.rows()[0]["url"]


@pytest.mark.parametrize("version", ["2025-03-26", "2025-06-18", "2025-11-25"])
def test_a_loose_older_handshake_is_accepted(box, version):
    params = {
        "protocolVersion": version,
        "capabilities": {},
        "clientInfo": {"name": "n", "version": "1"},
    }
    message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params | {"nonce": "x"}}

    assert box.post("mcp", message)["result"]["protocolVersion"] == version


def test_get_is_not_allowed(box):
    response = box.http.get("/mcp", headers={"Authorization": f"Bearer {KEY}"})

    assert (response.status_code, response.headers["Allow"]) == (405, "POST")


def test_a_key_lists_only_what_its_agent_can_use_or_fleet_toml_names(box):
    box.apply(append='[[agents]]\nname = "Plain"\nworker = "audit-docs"')
    librarian = listed(box, box.key_for("Plain"))

    assert set(listed(box, KEY)) == set(WORKERS)
    assert set(listed(box, box.key_for(INBOX))) == set(box.fleet.find(INBOX).tools)
    assert [n in librarian for n in ("audit-docs", "audit-tasks", "resolve-delivery")] == [
        True,
        False,
        False,
    ]
    assert librarian["check-upstream-status"]["annotations"]["readOnlyHint"] is True
    assert librarian["start-agent-run"].get("annotations") is None


def each_schema(schema):
    yield schema
    for part in [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]:
        yield from each_schema(part)
    if "items" in schema:
        yield from each_schema(schema["items"])


@pytest.mark.parametrize("name", WORKERS)
def test_schemas_keep_to_what_notions_agents_take(name):
    allowed = {"type", "properties", "required", "items", "anyOf", "enum"}

    assert re.fullmatch(r"[\w-]{1,64}", name)
    for schema in each_schema(input_schema(WORKERS[name])):
        assert set(schema) - {"description"} <= allowed
        if schema.get("type") == "object":
            assert set(schema.get("required", ())) <= set(schema.get("properties", ()))


def test_each_default_agents_list_is_short(box):
    lists = {agent.name: listed(box, box.key_for(agent.name)) for agent in box.fleet.agents}
    lengths = {name: len(json.dumps(list(tools.values()))) for name, tools in lists.items()}

    assert {name: length for name, length in lengths.items() if length > 6000} == {}


def test_a_field_that_is_not_listed_for_an_agent_can_be_sent(box):
    personal, auditor = (box.key_for(n) for n in ("Personal Ops Manager", "Client Repo Auditor"))
    closed = {"auto_closed_by_pr": [{"name": "Fix the tap"}]}
    body = {"status_value": "complete", "actions_taken": closed, "input_versions": "Calendar 3"}

    _, result = call_tool(box, "write-agent-digest", body, personal)

    page = str(box.lines(json.loads(result["content"][0]["text"])["page_id"]))
    for field, text in (("auto_closed_by_pr", "Fix the tap"), ("input_versions", "Calendar 3")):
        is_listed = [f'"{field}"' in json.dumps(listed(box, key)) for key in (personal, auditor)]
        assert (is_listed, text in page) == ([False, True], True)


def test_an_agents_list_has_nothing_that_its_key_settles(box):
    tools = listed(box, box.key_for(INBOX))
    digest = tools["write-agent-digest"]["inputSchema"]
    fields = {name for tool in tools.values() for name in tool["inputSchema"]["properties"]}

    assert digest["required"] == ["status_value"]
    assert not fields & {"agent_name", "source_agent", "agent_emoji", "target_database", "doc_type"}


def test_an_agent_with_several_digest_types_is_shown_them(box):
    digest = listed(box, box.key_for("Docs Librarian"))["write-agent-digest"]["inputSchema"]

    assert digest["properties"]["doc_type"]["enum"] == ["Docs Quick Scan", "Docs Cleanup Report"]


def test_a_tool_that_is_not_listed_can_be_called(box):
    key = box.key_for("Docs Librarian")

    _, result = call_tool(box, "check-upstream-status", {"agent_name": INBOX}, key)

    assert "check-upstream-status" not in listed(box, key)
    assert result["structuredContent"]["status"] == "not_found"


def test_unused_fields_sent_as_nulls_are_absent(box):
    schema = input_schema(WORKERS["create-handoff-marker"])
    arguments = dict.fromkeys(schema["properties"]) | bodies.handoff("A bill")
    validate(bodies.handoff("A bill"), schema)

    _, result = call_tool(box, "create-handoff-marker", arguments, KEY)

    assert (result["isError"], result["structuredContent"]["warnings"]) == (False, [])


def test_tools_take_the_same_loose_input_as_http(box, fleet):
    loose = {"flagged_items": "[]", "status_value": "Full Report", "summary": "Half \ud83d", "x": 1}

    _, result = call_tool(
        box, "write-agent-digest", bodies.digest(fleet.agents[0], box.clock.now()) | loose, KEY
    )

    assert len(result["structuredContent"]["warnings"]) == 2
    assert "Half " in box.lines(box.rows()[0]["id"])


@pytest.mark.parametrize(
    ("name", "arguments", "mend"),
    [
        ("check-upstream-status", {}, "agent_name: is required; add it."),
        ("check-upstream", {}, "Try check-upstream-status."),
        ("check-upstream-status", {"agent_name": "x" * 300_000}, "256 KiB"),
        ("check-upstream-status", {"x": json.loads("[" * 300 + "]" * 300)}, "flatten it"),
    ],
)
def test_a_refusal_is_a_tool_error_that_says_how_to_mend_the_call(box, name, arguments, mend):
    status, result = call_tool(box, name, arguments, KEY)

    assert (status, result["isError"], mend in result["content"][0]["text"]) == (200, True, True)


def test_a_queued_digest_is_no_tool_error(box, fleet):
    box.notion.inject(Fault.OVERLOADED, times=None)

    _, result = call_tool(
        box, "write-agent-digest", bodies.digest(fleet.agents[0], box.clock.now()), KEY
    )

    assert (result["isError"], result["structuredContent"]["queued"]) == (False, True)
