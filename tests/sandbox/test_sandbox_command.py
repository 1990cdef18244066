import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from notion_fleet.notion.layouts import LAYOUTS
from tests.cli.conftest import offline
from tests.support import bodies
from tests.support.served import COMMAND

__all__ = ["offline"]


@pytest.mark.dynamodb
def test_it_uses_another_notion_and_no_aws_account_whatever_the_environment_holds(box, fleet):
    environment = {
        **os.environ,
        "AWS_PROFILE": "production",
        "AWS_ENDPOINT_URL": box.sandbox.aws_url,
        "NOTION_TOKEN": box.notion.token,
        **{LAYOUTS[n].variable: box.sandbox.databases[n] for n in ("docs", "home_docs", "tasks")},
    }
    command = [
        Path(sys.executable).with_name("notion-fleet"),
        "sandbox",
        "--port",
        "0",
        "--key",
        "k",
    ]
    command += ["--notion-url", box.sandbox.notion_url]

    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as sandbox:
        try:
            url = sandbox.stdout.readline().split()[-1]
            with httpx.Client(base_url=url, headers={"Authorization": "Bearer k"}) as http:
                http.post("/_sandbox/clock", json={"now": "2027-01-13T08:05:00"})
                body = bodies.digest(fleet.agents[0], box.clock.now())
                written = http.post("/write-agent-digest", json=body).json()
                assert http.post("/_sandbox/tick").status_code == 200
                assert http.post("/_sandbox/reset").status_code == 200
                status = http.post("/get-fleet-status").json()
        finally:
            sandbox.terminate()

    assert (written["page_url"], written["warnings"]) == (box.rows()[0]["url"], [])
    assert (status["agents"][0]["state"], status["now"][:16]) == ("new", "2027-01-13T14:05")
    assert (sandbox.returncode, box.aws_calls) == (0, [])


def test_on_sqlite_it_serves_and_commands_reach_the_same_table(offline):
    command = [COMMAND, "sandbox", "--port", "0", "--key", "k", "--store", "sqlite"]

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sandbox:
        try:
            url = sandbox.stdout.readline().split()[-1]
            at_it = ("--url", url, "--key", "k")
            key = offline("keys", "create", "Inbox Manager", *at_it).out.strip()
            digest = '{"status_value": "complete"}'
            written = offline("call", "write-agent-digest", digest, "--url", url, "--key", key)
            checks = offline("doctor", "--json", *at_it).json["checks"]
        finally:
            sandbox.terminate()

    assert written.json["page_url"]
    assert "fleet.db is sound" in next(c["detail"] for c in checks if c["check"] == "Table")


def test_its_own_routes_take_an_operators_key_and_a_real_time(box):
    assert box.post("_sandbox/tick", key=box.key_for("Inbox Manager")).status == 403
    assert box.post("_sandbox/clock", {"now": "soon"}).status == 400
    assert box.post("no-such-worker").status == 404
