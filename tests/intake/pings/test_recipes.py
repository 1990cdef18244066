"""The recipes in docs/recipes.md, run as they stand there."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.served import COMMAND
from tests.support.watching import state

PAGE = (Path(__file__).parents[3] / "docs" / "recipes.md").read_text("utf-8")


def recipe(language, heading=""):
    return re.search(rf"{heading}\n.*?```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.fixture(params=["success", "failed"])
def outcome(request):
    return request.param


@pytest.fixture
def shell(address, outcome, tmp_path):
    """Runs a line where `backup` is a job with that outcome. Says whether the line succeeded."""
    job = tmp_path / "backup"
    job.write_text(f"#!/bin/sh\necho 'disk full' >&2\nexit {0 if outcome == 'success' else 3}\n")
    job.chmod(0o755)
    variables = {
        "PATH": f"{tmp_path}:{COMMAND.parent}:{os.environ['PATH']}",
        "PING": address,
        "GITHUB_RUN_ID": "42",
        "GITHUB_ENV": str(tmp_path / "env"),
    }
    (tmp_path / "env").touch()
    return lambda line: subprocess.run(line, shell=True, env=variables).returncode == 0


def test_cron(shell, outcome, runs):
    assert shell(recipe("crontab").split(maxsplit=5)[5]) == (outcome == "success")

    (run,) = runs()
    assert (run["outcome"], run["duration_seconds"] is None) == (outcome, False)
    assert run["output"] == "disk full\n"


def test_only_curl(shell, outcome, runs):
    assert shell(recipe("bash")) == (outcome == "success")

    (run,) = runs()
    assert (run["outcome"], run["duration_seconds"] is None) == (outcome, False)
    assert (run["output"], run["rid"] is None) == ("disk full\n", False)


def test_github_actions(shell, outcome, runs):
    is_well = True
    for step in yaml.safe_load(recipe("yaml"))["jobs"]["backup"]["steps"]:
        if step.get("if", "success()").startswith("success()" if is_well else "failure()"):
            is_well &= shell(f'. "$GITHUB_ENV"; {step["run"]}')

    (run,) = runs()
    assert (run["outcome"], run["duration_seconds"] is None) == (outcome, False)
    assert run["rid"]
    assert outcome == "success" or run["output"].endswith("/actions/runs/42")


def test_n8n(box, address, runs):
    for node in json.loads(recipe("json"))["nodes"]:
        sent = node["parameters"]
        body = "disk full" if sent.get("sendBody") else None
        box.http.request(sent["method"], sent["url"].replace("PING", address), content=body)

    assert [(r["outcome"], r["output"]) for r in runs()] == [
        ("success", None),
        ("failed", "disk full"),
    ]


def test_a_python_agent(box, address, monkeypatch):
    monkeypatch.setenv("FLEET_URL", box.sandbox.url)
    monkeypatch.setenv("FLEET_KEY", box.key_for("Backup"))
    names = {}
    exec(recipe("python", "## A Python agent"), names)

    with pytest.raises(ZeroDivisionError):
        names["run"](lambda handoffs: 1 / 0)
    assert state(box, "Backup") == "failed"
    names["run"](lambda handoffs: "12 files")

    assert (state(box, "Backup"), "12 files" in box.lines(box.rows()[-1]["id"])) == ("ok", True)
