"""Each default agent, played by a model that does only what its instructions say."""

import re

import pytest

from notion_fleet.runtime import fleet_of
from notion_fleet_local.setup.instructions import instructions
from tests.transports.test_mcp import listed

FLEET = fleet_of(None)
MAIL = {
    "id": "m1",
    "labels": [],
    "from": "pat@harbor.example",
    "subject": "When is the launch?",
    "thread_id": "t1",
    "received_at": "2027-01-13T07:00:00-06:00",
    "attachments": [],
    "score": 50,
    "client": "Birch",
}


def is_named(word, text):
    return re.search(rf"(?<![\w-]){word}(?![\w-])", text) is not None


def play(box, agent):
    """Calls the tools that each line names, with the fields that the line names."""
    key, replies = box.key_for(agent.name), {}
    tools = listed(box, key)
    for line in instructions(FLEET, agent).splitlines():
        if line.startswith("- Otherwise") and agent.worker in replies:
            continue
        for tool in (each for each in tools if is_named(each, line) and each not in replies):
            bodies = {
                "start-agent-run": {},
                "route-emails": {"emails": [{k: v for k, v in MAIL.items() if is_named(k, line)}]},
                "write-agent-digest": {"status_value": "complete"},
                agent.worker: {"apply": "apply: true" in line},
            }
            if tool == "write-agent-digest" and "doc_type" in line:
                bodies[tool]["doc_type"] = agent.digest_types[0]
            if tool in bodies:
                replies[tool] = box.ok(tool, key=key, **bodies[tool])
    return replies


@pytest.mark.parametrize("agent", FLEET.agents, ids=lambda agent: agent.name)
def test_an_agent_that_follows_its_instructions_reports_its_run(box, consultancy, agent):
    box.type_page("Birch", database="clients", properties={"Retainer Hours": {"number": 10}})
    text = instructions(FLEET, agent)
    assert [tool for tool in agent.tools if not is_named(tool, text)] == []

    replies = play(box, agent)

    assert box.ok("get-run-history", agent_name=agent.name)["runs"]
    if "route-emails" in agent.tools:
        (due,) = box.ok("list-reply-deadlines", agent_name=agent.name)["replies_due"]
        assert (due["thread_id"], due["reply_due_at"]) == ("t1", "2027-01-15T13:00:00Z")
        assert replies["route-emails"]["warnings"] == []
