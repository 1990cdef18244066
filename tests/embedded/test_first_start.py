"""A new folder, and a fleet of cron jobs that has no Notion."""

import tomllib
from pathlib import Path

import pytest

from tests.embedded.test_serve import eventually
from tests.support.box import KEY
from tests.support.served import Served, notion_variables

pytestmark = pytest.mark.slow

JOB = '[[agents]]\nname = "Backup"\nschedule = "@daily"\n'


@pytest.fixture
def variables(variables):
    """No token and no database. The stand-in's address stays, to see that nothing calls it."""
    return {"NOTION_BASE_URL": variables["NOTION_BASE_URL"]}


def test_jobs_that_only_ping_are_set_up_and_watched_with_no_notion(box, cli, folder, variables):
    box.clear_calls()
    typed = "\nBackup, Certs\nat three\n0 3 * * *\n\n"

    with Served(folder, variables, "--guided", typed=typed) as server:
        assert "is no cron line" in server.said
        eventually(lambda: cli("status").code == 0)
        address = cli("keys", "create", "Backup", "--ping").out.strip()
        server.http.post(f"{address}/3", content="Dumping\nThe disk is full\n")
        checks = cli("doctor", "--json").json["checks"]

    assert tomllib.loads(Path("fleet.toml").read_text("utf-8"))["agents"] == [
        {"name": "Backup", "schedule": ["0 3 * * *"]},
        {"name": "Certs"},
    ]
    assert [each["check"] for each in checks if each["level"] != "ok"] == ["Alerts"]
    assert "The disk is full" in cli("history", "Backup").out
    with Served(folder, variables, "--guided") as again:
        assert (again.said, box.notion.calls) == ("", [])


def test_notion_can_be_added_later_and_gets_the_reports_from_then_on(
    box, cli, folder, variables, monkeypatch
):
    Path("fleet.toml").write_text(JOB, "utf-8")
    cli("apply")
    key = cli("keys", "create", "Backup").out.strip()
    with Served(folder, variables) as server:
        assert server.post("write-agent-digest", key, {"status_value": "ok"}).status_code == 200

    monkeypatch.setenv("NOTION_TOKEN", box.notion.token)
    assert (cli("init", "--page", box.notion.root_page_id).code, cli("apply").code) == (0, 0)
    monkeypatch.delenv("NOTION_TOKEN")

    assert "Set NOTION_TOKEN" in cli("serve", "--port", "0").err
    with Served(folder, variables, "--guided", typed=f"{box.notion.token}\n") as server:
        server.post("write-agent-digest", key, {"status_value": "ok", "summary": "Again"})
        later, earlier = cli("history", "Backup", "--json").json["runs"]
        assert (bool(later["page_url"]), earlier["page_url"]) == (True, None)


def test_a_new_folder_serves_the_default_fleet_and_says_so(box, cli, folder):
    key = cli("keys", "create", "Inbox Manager").out.strip()

    with Served(folder, notion_variables(box.sandbox)) as server:
        assert server.post("write-agent-digest", key, {"status_value": "ok"}).status_code == 200

    assert "No fleet.toml has been applied" in server.log


def test_the_first_apply_removes_no_agent_that_was_never_there(cli):
    Path("fleet.toml").write_text(JOB, "utf-8")

    applied = cli("apply", "--json").json

    assert (applied["changes"], applied["warnings"]) == (["+ Backup: added"], [])


def test_a_stacks_first_apply_names_the_default_agents_that_were_used(box, offline):
    box.key_for("Inbox Manager")
    box.digest("Docs Librarian")
    Path("fleet.toml").write_text(JOB, "utf-8")

    said = offline("apply", "--url", box.sandbox.url, "--key", KEY).out

    removed = [line for line in said.splitlines() if line.startswith("- ")]
    assert removed == ["- Inbox Manager: removed", "- Docs Librarian: removed"]
