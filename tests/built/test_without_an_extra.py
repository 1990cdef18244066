"""Each extra is deleted from a copy of the project, and the rest must work unedited."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from notion_fleet.wiring import CAPABILITIES
from notion_fleet_local.hosting.template import ROOT
from tests.support.served import COMMAND, Served, notion_variables

pytestmark = pytest.mark.built

EXTRAS = [each.removeprefix("extras.") for each in CAPABILITIES if each.startswith("extras.")]
OFF_WITH = {"audits": ("consultancy", "github")}
IMPORT_ALL = """
import importlib, pkgutil, sys
for top in ("notion_fleet", "notion_fleet_local", "notion_fleet_sandbox"):
    package = importlib.import_module(top)
    for module in pkgutil.walk_packages(package.__path__, f"{top}."):
        if not module.name.startswith(tuple(sys.argv[1:])):
            print(importlib.import_module(module.name).__file__)
"""


@pytest.mark.parametrize("extra", EXTRAS)
def test_the_rest_imports_serves_a_digest_and_plays_the_demo(box, tmp_path, extra):
    copy = tmp_path / "copy"
    for folder in ("layers", "functions", "scripts"):
        shutil.copytree(ROOT / folder, copy / folder)
    shutil.copy(ROOT / "template.yaml", copy)
    shutil.rmtree(copy / "layers/common/notion_fleet/extras" / extra)
    for app in list(copy.glob("functions/*/app.py")):
        if f"extras.{extra}." in app.read_text("utf-8"):
            shutil.rmtree(app.parent)
    path = {"PYTHONPATH": f"{copy}/layers/common{os.pathsep}{copy}/layers/local"}

    def run(*command):
        done = subprocess.run(
            command, cwd=copy, env=os.environ | path, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "scripts.write_template")
    off = (f"notion_fleet.extras.{each}" for each in OFF_WITH.get(extra, ()))
    imported = run(sys.executable, "-c", IMPORT_ALL, *off).splitlines()
    assert imported
    assert all(file.startswith(str(copy)) for file in imported)

    data = tmp_path / "fleet"
    key = run(COMMAND, "keys", "create", "Inbox Manager", "--data", data).strip()
    with Served(data, notion_variables(box.sandbox) | path) as server:
        started = server.post("start-agent-run", key).json()
        digest = server.post("write-agent-digest", key, {"status_value": "complete"}).json()
    assert ("replies_due" in started) == (extra != "mail")
    assert digest["page_url"] == box.rows()[0]["url"]

    check = (
        "from notion_fleet.fleet.file import default_fleet_text;"
        "from notion_fleet.upkeep.fleet_changes.checking import check_fleet;"
        "check_fleet(default_fleet_text())"
    )
    run(sys.executable, "-c", check)
    if extra in ("mail", "audits"):  # the demo has scenes of mail and of GitHub
        assert re.search(r"Data\s+Completeness\s+Notice", run(COMMAND, "demo"))
