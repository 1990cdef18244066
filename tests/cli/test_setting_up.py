from datetime import timedelta
from pathlib import Path

import pytest

from notion_fleet.fleet.file import default_fleet_text
from notion_fleet.transports.tools import tools_for
from notion_fleet_local.setup.instructions import instructions
from notion_fleet_sandbox.clock import SandboxClock
from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import block, is_block_read

SYNC = "GitHub Insyncerator"


def write_fleet(**replacements):
    text = default_fleet_text()
    for old, new in replacements.items():
        text = text.replace(old, new)
    Path("fleet.toml").write_text(text, "utf-8")


def test_init_with_a_token_needs_no_stack_and_finds_what_a_broken_run_created(
    box, offline, monkeypatch
):
    monkeypatch.setenv("NOTION_TOKEN", f"{box.notion.token}\n")
    monkeypatch.setenv("NOTION_BASE_URL", box.sandbox.notion_url)
    page = box.notion.request(
        "POST", "pages", {"parent": {"page_id": box.notion.root_page_id}, "properties": {}}
    )["id"]
    arguments = ("init", "--page", page, "--only", "docs", "--only", "tasks", "--json")
    box.notion.inject(Fault.SAVED_THEN_DROPPED, when=lambda call: call.method == "POST")

    assert offline(*arguments).code == 2

    assert [each["how"] for each in offline(*arguments).json["databases"]] == ["found", "created"]
    assert len(box.notion.blocks(page)) == 2


def test_a_rename_by_alias_keeps_history_and_keys_and_is_in_force_within_a_minute(box, cli):
    key = box.key_for("Inbox Manager")
    box.digest("Inbox Manager", key)
    write_fleet(**{'name = "Inbox Manager"': 'name = "Mail"\naliases = ["Inbox Manager"]'})

    assert cli("apply", "--dry-run").out.startswith(
        '~ Inbox Manager: name "Inbox Manager" → "Mail"'
    )
    assert cli("apply").code == 0
    box.clock.advance(seconds=59)

    assert box.digest("Mail", key, summary="Again").status == 200
    assert len(cli("history", "Mail", "--json").json["runs"]) == 2
    assert cli("apply").out.startswith("No changes.")


def test_a_new_agent_with_a_freed_name_inherits_nothing(box, cli):
    box.digest("Inbox Manager")
    box.apply(replace={'name = "Inbox Manager"': 'name = "Mail"\naliases = ["Inbox Manager"]'})
    newcomer = '[[agents]]\nname = "Inbox Manager"\nemoji = "📥"\ndigest_types = ["Inbox"]'

    box.apply(replace={'name = "Inbox Manager"': 'name = "Mail"'}, append=newcomer)

    runs = [len(box.ok("get-run-history", agent_name=n)["runs"]) for n in ("Mail", "Inbox Manager")]
    assert runs == [1, 0]


def test_removing_an_agent_asks_first_and_then_its_key_is_refused(box, cli):
    box.apply()
    key = box.key_for("Inbox Manager")
    write_fleet(**{"Inbox Manager": "Mail"})

    assert cli("apply", typed="n\n").code == 1
    assert cli("apply", "--yes").code == 0
    box.clock.advance(seconds=60)
    assert box.post("get-fleet-status", key=key).status == 401


@pytest.mark.dynamodb
def test_a_mistake_in_the_file_changes_nothing(box, cli):
    write_fleet(per_direction="per_directon")

    ran = cli("apply")

    assert (ran.code, "did you mean per_direction?" in ran.err) == (2, True)
    assert not [call for call in box.aws_calls if call.operation == "PutItem"]


def test_keys_are_created_listed_and_revoked(box, cli):
    made = cli("keys", "create", "--operator", "--label", "laptop", "--json").json
    assert box.post("list-deliveries", key=made["key"]).status == 200

    assert cli("keys", "revoke", made["id"]).code == 0

    assert box.post("list-deliveries", key=made["key"]).status == 403
    assert cli("keys", "list", "--json").json["keys"][-1]["revoked_at"]
    assert made["key"] not in cli("keys", "list").out
    assert cli("keys", "create").code == cli("keys", "revoke", "nothing").code == 2


def unshare(box):
    box.notion.unshare(box.sandbox.databases["tasks"])


def stick(box):
    box.notion.inject(Fault.BLOCKED)
    box.digest()


def date_by_edits(box):
    box.change_columns("github_items", {"Updated": {"last_edited_time": {}}})


@pytest.mark.parametrize(
    ("spoil", "check", "fix"),
    [
        (lambda box: setattr(box.notion, "token", "other"), "Notion token", "put-secret-value"),
        (unshare, "Tasks", "Connections"),
        (
            lambda box: box.change_columns("tasks", {"Due": {"name": "When"}}),
            "Tasks",
            "columns.tasks.due",
        ),
        (lambda box: box.change_columns("tasks", {"Due": {"number": {}}}), "Tasks", "Make it date"),
        (date_by_edits, "GitHub Items", "Make it date"),
        (
            lambda box: box.sandbox.stack.disabled_schedules.add("check-health"),
            "Schedules",
            "Enable",
        ),
        (lambda box: box.clock.advance(hours=1), "Deliveries and health check", "FunctionLogs"),
        (stick, "Deliveries and health check", "deliveries retry"),
        (lambda box: write_fleet(**{"= 168": "= 24"}), "fleet.toml", "notion-fleet apply"),
    ],
)
def test_doctor_names_each_fault_with_its_fix(box, cli, spoil, check, fix):
    box.apply()
    box.tick()
    spoil(box)

    checks = cli("doctor", "--json", "--no-alert").json["checks"]

    box.sandbox.stack.disabled_schedules.clear()
    found = next(each for each in checks if each["level"] != "ok")
    assert (found["check"], fix in found["fix"]) == (check, True)


def test_import_is_paced_and_resumable_and_sets_off_nothing(box, cli, monkeypatch):
    pauses = []
    monkeypatch.setattr(SandboxClock, "sleep", lambda _, seconds: pauses.append(seconds))
    box.tick()
    review = (block("heading_2", "Needs Review"), block("bulleted_list_item", "Old question"))
    for days_ago in range(30, 10, -1):
        at = box.clock.now() - timedelta(days=days_ago)
        line = f"Sync Status: {'Failed' if days_ago < 13 else 'Complete'}"
        box.type_page(f"GitHub Sync — {at:%Y-%m-%d}", line, *review, at=at)
    box.type_page("Ideas for GitHub Sync", at="2027-01-01")
    box.notion.result_limit = 15
    box.clear_calls()
    box.notion.inject(Fault.BLOCKED, when=lambda _: sum(map(is_block_read, box.notion.calls)) >= 7)

    assert cli("import").code == 2
    resumed = cli("import", "--json").json

    assert (resumed["imported"] + resumed["already_known"], resumed["already_known"] > 5) == (
        20,
        True,
    )
    assert sum(pause > 0.2 for pause in pauses) >= len(box.notion.calls) * 0.7
    (agent,) = box.ok("get-fleet-status", agent_names=[SYNC])["agents"]
    assert (agent["state"], agent["consecutive_failures"]) == ("missing", 2)
    box.recover()
    assert (box.alerts, box.ok("list-review-items")["total"]) == ([], 0)
    box.tick(at="2027-01-14 09:03")
    assert f"{SYNC} — missing: 11 runs missed since Sun 2027-01-03" in box.alerts[0]["message"]


def test_instructions_tell_an_agent_only_what_concerns_it(box, offline):
    Path("fleet.toml").write_text(
        default_fleet_text()
        + f'[[agents]]\nname = "Plain"\n[[agents]]\nname = "Reader"\ndepends_on = "{SYNC}"\n'
        + 'tools = ["check-upstream-status", "write-agent-digest"]\n',
        "utf-8",
    )

    home, librarian, plain, reader = (
        offline("instructions", name).out
        for name in ("personal ops manager", "Docs Librarian", "Plain", "Reader")
    )

    assert all(tool in home for tool in ("start-agent-run", "route-emails", "file-receipt"))
    assert 'doc_type "Docs Quick Scan" or "Docs Cleanup Report"' in librarian
    for text in (librarian, plain):
        assert [word for word in ("mail", "claim", "snapshot", "degraded") if word in text] == []
    assert "doc_type" not in home + plain
    assert (SYNC in reader, "start-agent-run" in reader) == (True, False)


def test_instructions_say_when_to_call_every_tool_that_writes(fleet):
    for agent in fleet.agents:
        writing = [tool.name for tool in tools_for(agent) if not tool.read_only]

        assert [name for name in writing if name not in instructions(fleet, agent)] == []


@pytest.mark.parametrize(("quota", "level"), [(10, "warning"), (1000, "ok")])
def test_doctor_says_how_to_raise_a_new_accounts_concurrency(box, cli, monkeypatch, quota, level):
    monkeypatch.setattr("notion_fleet_sandbox.lambda_api.CONCURRENCY", quota)

    checks = cli("doctor", "--json", "--no-alert").json["checks"]

    (check,) = (each for each in checks if each["check"] == "Concurrency")
    assert check["level"] == level
    assert ("request-service-quota-increase" in (check["fix"] or "")) == (quota == 10)
