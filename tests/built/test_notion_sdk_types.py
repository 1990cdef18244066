"""What we send to the agents' routes, and what the stand-in answers, under the SDK's types."""

import json
import subprocess

import pytest

from notion_fleet.intake.notion_agents.api import AgentsApi
from notion_fleet.notion.api import NotionApi
from notion_fleet_local.hosting.template import ROOT
from tests.support.notion_agents import APPROVAL, ERROR, Scout, server

pytestmark = pytest.mark.built

MODULES = ROOT / ".tools" / "notion-sdk" / "node_modules"
TYPES = {
    "agents/query": ("QueryAgentsParameters", "QueryAgentsResponse"),
    "sessions/query": ("QuerySessionsParameters", "QuerySessionsResponse"),
}
# The SDK types only the deprecated route, agents/{id}/status, whose body this one shares.
UPDATE = ("UpdateAgentStatusParameters", "UpdateAgentStatusResponse")


def type_errors(folder, values):
    source = MODULES / "@notionhq" / "client" / "build" / "src" / "api-endpoints" / "agents"
    lines = [f"import type * as sdk from {json.dumps(str(source))}"]
    lines += (f"const v{n}: sdk.{kind} = {json.dumps(it)}" for n, (kind, it) in enumerate(values))
    (folder / "check.ts").write_text("\n".join(lines), "utf-8")
    command = [MODULES / ".bin" / "tsc", "--noEmit", "--strict", "--skipLibCheck", "check.ts"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return f"{done.stdout}{done.stderr}" if done.returncode else ""


def test_every_request_and_answer_has_its_type(box, tmp_path, monkeypatch):
    values, call = [], NotionApi.call

    def recording(self, method, path, body=None, *more, **named):
        answer = call(self, method, path, body, *more, **named)
        if path.startswith(("agents/", "sessions/")):
            sent = dict(body) if path in TYPES else {**body, "agent_id": path.partition("/")[2]}
            shown = {key: value for key, value in answer.items() if key != "request_id"}
            values.extend(zip(TYPES.get(path, UPDATE), (sent, shown), strict=True))
        return answer

    monkeypatch.setattr(NotionApi, "call", recording)
    scout = Scout(box)
    scout.apply("pause_in_notion = true")
    scout.agents.change(scout.id, connections=[server(writes=False)])
    scout.agents.run(scout.id, "requires_action", required_actions=APPROVAL)
    scout.agents.run(scout.id, "failed", error=ERROR, credits_used=None)
    for _ in range(100):
        scout.agents.run(scout.id, "completed", credits_used=1.5)
    box.ok("pause-agent", agent_name="Scout")
    box.tick()
    AgentsApi.of(box.sandbox.operator.begin(30), 30).all_agents()

    assert len({kind for kind, _ in values}) == 6
    assert type_errors(tmp_path, values) == ""


def test_a_status_that_the_sdk_lacks_is_caught(box, tmp_path):
    box.notion.agents.add("Scout", status="hibernating")
    answer = box.notion.request("POST", "agents/query", {})

    assert "hibernating" in type_errors(tmp_path, [("QueryAgentsResponse", answer)])
