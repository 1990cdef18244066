# ruff: noqa: E501 (the table of mistakes reads best with one to a line)
import codecs
from typing import get_args

import pytest

from notion_fleet.base.errors import InvalidFleet
from notion_fleet.fleet.file import decode_fleet, default_fleet_text, parse_fleet
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName
from notion_fleet.upkeep.fleet_changes.checking import check_fleet


def test_the_default_fleet(fleet):
    assert len(check_fleet(default_fleet_text()).agents) == 11
    assert fleet.find(" client  WEEKLY reporter").name == "VEP Weekly Reporter"
    assert [a.name for a in fleet.agents if a.suspended] == ["Template Freshness Watcher"]
    assert tuple(sorted(LAYOUTS)) == tuple(sorted(get_args(DatabaseName)))


def test_a_file_as_windows_saves_it_loads(fleet):
    saved = codecs.BOM_UTF8 + default_fleet_text().replace("\n", "\r\n").encode()

    assert parse_fleet(decode_fleet(saved)).model_dump() == fleet.model_dump()


def test_another_encoding_is_named():
    with pytest.raises(InvalidFleet, match="not UTF-8; save it again"):
        decode_fleet(default_fleet_text().encode("utf-16"))


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"America/Chicago"', '"Chicago"', "zone: is no time zone; use a name such as"),
        ('"America/Chicago"', "“America/Chicago”", "line 6"),
        ("grace_minutes", "grace_minuts", "limits.grace_minuts: is not a setting here; did you mean grace_minutes?"),
        ("grace_minutes = 60", "grace_minutes = -1", "limits.grace_minutes: should be greater than or equal to 0"),
        ('"0 8 * * *"', '"daily 08:00"', 'agents["GitHub Insyncerator"].schedule[0].cron: is no cron line; write five'),
        ('"0 8 * * *"', '"0 8 31 2 *"', "is no cron line"),
        (", anchor = 2027-01-04", "", 'agents["Docs Librarian"].schedule[0]: needs a day'),
        ("every_weeks", "weeks", "did you mean every_weeks?"),
        ('emoji = "🐙"', 'emoji = ":octopus:"', "emoji: must be one emoji"),
        ('name = "GitHub Insyncerator"', "", "agents[2].name: is missing; add it"),
        ('"home_docs"', '"home"', "database: should be 'docs' or 'home_docs'"),
        ("suspended = true", 'suspended = "March"', "must be true, false, or a date"),
        ('["GitHub Insyncerator"]', '["GitHub Sync"]', "the closest are GitHub Insyncerator"),
        ('["Client Weekly Reporter"]', '["inbox manager"]', "another agent has the name or alias"),
        ('["Time Log Audit"]', '["GitHub Sync"]', 'another agent writes "GitHub Sync"'),
        ('emoji = "🐙"', 'emoji = "🐙"\ndepends_on = "Client Repo Auditor"', "goes in a circle"),
        ('"write-agent-digest"]', '"write-digest"]', "did you mean write-agent-digest?"),
        ('= "audit-docs"', '= "start-agent-run"', "cannot do an agent's run; use one of"),
        ('= "write-client-report"', '= "write-client-report"\nrun_on_schedule = true\nworker_input = { client = [] }', "worker_input: client"),
        ('= "audit-docs"', '= "audit-docs"\nrun_on_schedule = true\nworker_input = { apply = false }', "worker_input: apply is set by the schedule"),
        ("# [columns.tasks]\n# due", "[columns.tasks]\ndeadline", "columns.tasks.deadline: is no column; use one of"),
        ("# [columns.tasks]", "[columns.todo]", "columns.todo: should be 'docs'"),
        ("format = 1", "format = 2", "format: should be 1"),
    ],
)  # fmt: skip
def test_a_mistake_names_the_key_and_the_fix(right, wrong, message):
    assert right in default_fleet_text()

    with pytest.raises(InvalidFleet) as refusal:
        check_fleet(default_fleet_text().replace(right, wrong))

    assert message in str(refusal.value)
