"""`notion-fleet serve`, as a process."""

import json
import re
import resource
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from notion_fleet.fleet.file import default_fleet_text
from notion_fleet_local.loopback import LoopbackServer
from tests.embedded.kills import kill_repeatedly
from tests.support import bodies
from tests.support.served import Served

pytestmark = pytest.mark.slow

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and prlimit")


def eventually(holds):
    ends = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < ends
        time.sleep(0.05)


@pytest.mark.dynamodb
def test_it_serves_workers_mcp_and_schedules_and_notices_commands_at_once(
    box, cli, fleet, folder, variables, monkeypatch
):
    agent = fleet.agents[0]
    made = cli("keys", "create", agent.name, "--json").json  # before the first start
    key, digest = made["key"], bodies.digest(agent, box.clock.now())
    tools = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}

    with Served(folder, variables) as server:
        assert server.url.startswith("http://127.0.0.1:")
        written = server.post("write-agent-digest", key, digest).json()
        assert [row["url"] for row in box.rows()] == [written["page_url"]]
        assert "write-agent-digest" in server.post("mcp", key, tools).text
        assert server.post("get-fleet-status", "wrong").status_code == 403
        assert server.http.post("/claim-item", content=b" " * 7_000_000).status_code == 413
        for name in ("check-health", "deliver-waiting", "dispatch-jobs"):
            eventually(lambda name=name: f'"job":"notion-fleet-{name}"' in server.log)

        checks = {c["check"]: c["level"] for c in cli("doctor", "--json").json["checks"]}
        assert [checks[name] for name in ("Table", "Notion token", "API")] == ["ok"] * 3
        assert "already running" in cli("serve", "--port", "0").err

        monkeypatch.delenv("NOTION_TOKEN")  # the server's is used
        assert cli("call", "check-access").code == 0
        assert len(cli("history", agent.name, "--json").json["runs"]) == 1

        newcomer = '[[agents]]\nname = "Newcomer"\nemoji = "🆕"\ndigest_types = ["New"]\n'
        Path("fleet.toml").write_text(default_fleet_text() + newcomer, "utf-8")
        assert cli("apply").code == 0
        assert "Newcomer" in server.post("get-fleet-status", key).text
        cli("keys", "revoke", made["id"])
        assert server.post("get-fleet-status", key).status_code == 403

    on_disk = b"".join(file.read_bytes() for file in [*folder.iterdir(), server.log_file])
    assert not [secret for secret in (key, box.notion.token) if secret.encode() in on_disk]
    assert (box.aws_calls, folder.stat().st_mode & 0o077) == ([], 0)
    assert "not running" in cli("doctor").out


def test_it_finishes_an_open_request_before_it_stops(box, cli, fleet, folder, variables):
    key = cli("keys", "create", "--operator").out.strip()
    reached, let_go = threading.Event(), threading.Event()

    def slow_notion(request):
        if request.path.endswith("/pages"):
            reached.set()
            let_go.wait(30)
        return box.notion(request)

    with (
        LoopbackServer(slow_notion) as notion,
        ThreadPoolExecutor() as pool,
        Served(folder, variables, "--notion-url", notion.url) as server,
    ):
        digest = bodies.digest(fleet.agents[0], box.clock.now())
        reply = pool.submit(server.post, "write-agent-digest", key, digest)
        assert reached.wait(30)
        server.process.terminate()
        eventually(lambda: not is_listening(server))
        let_go.set()

        assert (reply.result().status_code, server.process.wait(30)) == (200, 0)
    assert "Traceback" not in server.log


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.http.base_url.port)) == 0


@on_linux
def test_a_disk_that_takes_no_more_is_a_clear_503_and_no_aws_or_mcp_is_loaded(
    box, cli, fleet, folder, variables
):
    key = cli("keys", "create", "--operator").out.strip()
    digest = bodies.digest(fleet.agents[0], box.clock.now())
    secret = cli("keys", "create", fleet.agents[0].name, "--ping").out.strip().rpartition("/")[2]
    # Python then lists each module that it loads.
    with Served(folder, variables | {"PYTHONPROFILEIMPORTTIME": "1"}) as server:
        eventually(lambda: '"job":"notion-fleet-check-health"' in server.log)
        was = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, was[1]))
        refused = server.post("write-agent-digest", key, digest)
        assert (refused.status_code, "disk is full" in refused.json()["error"]) == (503, True)
        refused = server.http.get(f"/ping/{secret}")
        assert (refused.status_code, "disk is full" in refused.text) == (503, True)
        status = server.post("get-fleet-status", key).json()
        assert (status["healthy"], "disk is full" in status["problems"][0]) == (False, True)
        assert (server.http.get("/healthz").status_code, box.rows()) == (503, [])

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, was)
        assert server.post("write-agent-digest", key, digest).status_code == 200
        assert server.http.get(f"/ping/{secret}").status_code == 200

    # The digest and the ping after it are one run.
    assert len(cli("history", fleet.agents[0].name, "--json").json["runs"]) == 1

    loaded = set(re.findall(r"\| +(\w+)$", server.log, re.MULTILINE))
    assert ("uvicorn" in loaded, loaded & {"boto3", "mcp", "moto"}) == (True, set())


def test_kills_lose_no_acknowledged_run_and_double_no_page(box, folder, variables):
    problems, tally = kill_repeatedly(box.sandbox, folder, kills=2)

    assert problems == []
    assert min(tally["digests acknowledged"], tally["cut off by a kill"]) > 0


def test_guided_it_asks_for_what_it_lacks_and_then_runs(box, folder, variables):
    only_the_address = {"NOTION_BASE_URL": variables["NOTION_BASE_URL"]}
    answers = f"{box.notion.token}\nScout, Archivist\n\n\n{box.notion.root_page_id}\n"

    with Served(folder, only_the_address, "--guided", typed=answers) as server:
        key = re.search(r"nfk_\S+", server.said)[0]
        status = server.post("get-fleet-status", key).json()
        digest = {"agent_name": "Scout", "status_value": "complete"}
        reply = server.post("write-agent-digest", key, digest)

    assert {"Scout", "Archivist"} <= {agent["agent_name"] for agent in status["agents"]}
    assert (reply.status_code, bool(reply.json()["page_url"])) == (200, True)


def test_a_ping_address_is_the_public_one_and_works(cli, fleet, folder, variables):
    name, public = fleet.agents[0].name, "https://fleet.example.com"

    with Served(folder, variables, "--public-url", public) as server:
        address = cli("keys", "create", name, "--ping").out.strip()
        assert address.startswith(f"{public}/ping/")
        assert server.http.get(address.removeprefix(public)).status_code == 200
        assert server.http.head(address.removeprefix(public) + "/start").status_code == 200

    assert len(cli("history", name, "--json").json["runs"]) == 1
    assert address.rpartition("/")[2] not in server.log


def test_commands_work_with_no_server(box, cli, fleet):
    agent = fleet.agents[0]
    digest = json.dumps(bodies.digest(agent, box.clock.now()))

    assert cli("call", "write-agent-digest", digest).json["page_url"] == box.rows()[0]["url"]
    assert cli("status", agent.name, "--json").json["agents"][0]["last_success_at"]
    assert "not been started" in cli("doctor").out


def test_a_fleet_whose_server_has_just_stopped_is_not_healthy(cli, folder, variables):
    Path("fleet.toml").write_text('[[agents]]\nname = "Scout"', "utf-8")
    cli("apply")
    with Served(folder, variables):
        eventually(lambda: cli("status").code == 0)

    stopped = cli("status")

    assert (stopped.code, "server is not running" in stopped.out) == (1, True)


def test_what_keeps_it_from_starting_is_named(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in cli("serve", "--port", taken.getsockname()[1]).err
    assert "--notion-url" in cli("serve", "--notion-url", "").err
    assert "without --url" in cli("status", "--stack", "other").err
    monkeypatch.delenv("NOTION_TOKEN")
    ran = cli("serve")
    assert (ran.code, "Set NOTION_TOKEN" in ran.err) == (2, True)
