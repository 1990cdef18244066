from pathlib import Path

import pytest

from notion_fleet.notion.layouts import LAYOUTS


def test_apply_and_doctor_say_that_nothing_surfaces_reviews_without_a_briefing(cli):
    fleet = '[[agents]]\nname = "Backup"\nemoji = "💾"\ndigest_types = ["Backup"]'
    Path("fleet.toml").write_text(fleet, "utf-8")

    (warning,) = cli("apply", "--json").json["warnings"]

    assert "nothing will surface its reviews" in warning
    assert "nothing will surface its reviews" in str(cli("doctor", "--json").json)


def test_doctor_names_the_paused_column_that_an_older_registry_lacks(box, cli):
    box.change_columns("agent_registry", {"Paused": None})

    ran = cli("doctor", "--json")

    (check,) = (each for each in ran.json["checks"] if '"Paused"' in each["detail"])
    assert (ran.code, check["level"], "checkbox" in check["fix"]) == (0, "warning", True)


@pytest.mark.parametrize(
    ("worker", "database"), [("audit-time-log", "time_log"), ("audit-github-items", "github_items")]
)
def test_apply_and_doctor_name_the_database_that_a_scheduled_audit_lacks(
    box, cli, monkeypatch, worker, database
):
    def warned():
        said = [*cli("apply", "--yes", "--json").json["warnings"]]
        said += [each["fix"] or "" for each in cli("doctor", "--no-alert", "--json").json["checks"]]
        return sum(f"--only {database}" in each for each in said)

    entry = f'name = "Auditor"\nschedule = "0 9 * * *"\nworker = "{worker}"\nrun_on_schedule = true'
    Path("fleet.toml").write_text(f"[[agents]]\n{entry}", "utf-8")
    assert warned() == 0

    monkeypatch.setitem(box.sandbox.variables, LAYOUTS[database].variable, "")
    box.sandbox.forget_caches()
    assert warned() == 2
