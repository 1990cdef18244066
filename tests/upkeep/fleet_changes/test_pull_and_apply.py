"""The stored fleet is the truth, and fleet.toml a copy."""

import tomllib
from pathlib import Path

import pytest

from notion_fleet.fleet.document import FleetDocument
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.upkeep.fleet_changes.editing import edit_agent
from tests.cli.conftest import cli, offline

__all__ = ["cli", "offline"]

FILE = Path("fleet.toml")
TEXT = """# Our jobs
zone = "UTC"

[[agents]]
name = "Backup"  # the big one
schedule = ["0 3 * * *"]

# Ask Dana about this one.
[[agents]]
name = "Certs"
"""


@pytest.fixture(autouse=True)
def _applied(cli):
    FILE.write_text(TEXT, "utf-8")
    assert cli("apply").code == 0


def edit(box, name, entry):
    edit_agent(box.sandbox.operator.begin(10), name, lambda *_: entry, "the dashboard")


def in_force(box):
    box.sandbox.forget_caches()
    return {agent.name: [line.cron for line in agent.schedule] for agent in box.fleet.agents}


def rewrite(old, new):
    assert old in FILE.read_text("utf-8")
    FILE.write_text(FILE.read_text("utf-8").replace(old, new), "utf-8")


def test_apply_keeps_what_was_added_changed_renamed_and_retired_since_and_says_so(box, cli):
    edit(box, "New", {"name": "New"})
    edit(box, "Backup", {"name": "Backup", "schedule": ["0 4 * * *"]})
    edit(box, "Backup", {"name": "Dump", "schedule": ["0 4 * * *"], "aliases": ["Backup"]})
    edit(box, "Certs", None)
    rewrite('zone = "UTC"', 'zone = "Europe/Berlin"')

    first, again = cli("apply"), cli("apply", "--json")

    assert in_force(box) == {"Dump": ["0 4 * * *"], "New": []}
    assert (box.fleet.zone, again.json["changes"]) == ("Europe/Berlin", [])
    assert [line for line in first.out.splitlines() if line.startswith("=")] == [
        "= New: stays as it is, since the dashboard added it",
        "= Dump: stays as it is, since the dashboard changed it",
        "= Certs: stays as it is, since the dashboard retired it",
    ]


@pytest.mark.parametrize(
    ("old", "new", "overwritten"),
    [
        ("0 3", "0 5", {"Backup": ["0 5 * * *"], "Certs": []}),
        ('"Backup"', '"Other"', {"Other": ["0 3 * * *"], "Certs": []}),
    ],
)
def test_a_conflict_is_named_and_changes_nothing_until_a_side_is_chosen(
    box, cli, old, new, overwritten
):
    edit(box, "Backup", {"name": "Backup", "schedule": ["0 4 * * *"]})
    rewrite(old, new)

    refused = cli("apply", "--yes")

    assert (refused.code, "Backup: the dashboard changed it" in refused.err) == (2, True)
    assert in_force(box)["Backup"] == ["0 4 * * *"]
    assert (cli("apply", "--yes", "--overwrite").code, in_force(box)) == (0, overwritten)


def test_pull_keeps_comments_and_a_pulled_file_can_drop_what_an_older_copy_cannot(box, cli):
    edit(box, "New", {"name": "New"})
    edit(box, "Backup", {"name": "Backup", "schedule": ["0 4 * * *"]})
    Path("old.toml").write_text(TEXT, "utf-8")
    rewrite("# Our jobs", "# Our jobs, never applied")

    assert cli("pull", "--json").json["saved_as"] is None

    pulled = FILE.read_text("utf-8")
    assert all(each in pulled for each in ("never applied", "# the big one", "# Ask Dana", "0 4"))
    assert (cli("apply").out.startswith("No changes."), "up to date" in cli("pull").out) == (
        True,
        True,
    )
    assert len(cli("apply", "--file", "old.toml", "--yes", "--json").json["kept"]) == 2

    rewrite('[[agents]]\nname = "New"', "")
    assert cli("apply", "--yes", "--json").json["changes"] == ["- New: removed"]


def test_a_file_that_caught_up_by_hand_can_drop_the_agent(box, cli):
    edit(box, "New", {"name": "New"})
    FILE.write_text(f'{TEXT}[[agents]]\nname = "New"\n', "utf-8")
    cli("apply")
    FILE.write_text(TEXT, "utf-8")

    assert (cli("apply", "--yes").code, list(in_force(box))) == (0, ["Backup", "Certs"])


@pytest.mark.parametrize("unapplied", ["0 5", 'broken"'])
def test_pull_saves_a_file_whose_changes_were_never_applied(cli, unapplied):
    rewrite("0 3", unapplied)

    saved = Path(cli("pull", "--json").json["saved_as"])

    assert (unapplied in saved.read_text("utf-8"), FILE.read_text("utf-8")) == (True, TEXT)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        'agents = [{ name = "Backup" }, { name = "Certs" }]  # Ask Dana\n',
        '[[agents]]\nname = "Backup"\n[agents.worker_input]\na = 1\n'
        '[[agents]]\nname = "Certs"\n# Ask Dana\n[limits]\ngrace_minutes = 5\n',
        '[[agents]]\nname = "Certs"\n[limits]\ngrace_minutes = 5\n'
        '[[agents]]\nname = "Backup"\n# Ask Dana\n[reviews]\nresurface_days = [1]\n',
    ],
)
def test_any_layout_of_the_file_survives_edits_with_its_neighbours_comments(text):
    new = {"name": 'A "b"\\ é', "schedule": [{"cron": "0 3 * * *", "zone": "UTC"}]}
    document = FleetDocument(text)

    document.put(new["name"], new)
    document.put("backup", None)
    document.put("Certs", {"name": "Certs", "grace_minutes": 1})

    agents = [{"name": "Certs", "grace_minutes": 1}, new]
    assert tomllib.loads(document.text) == tomllib.loads(text) | {"agents": agents}
    assert "# Ask Dana" in document.text
    copy = FleetDocument('zone = "Asia/Tokyo"\n[databases]\ndocs = "x"\n')
    copy.make_equal_to(document)
    assert tomllib.loads(copy.text) == tomllib.loads(document.text)


@pytest.mark.parametrize("is_restored", [False, True])
def test_a_file_from_another_fleet_or_from_after_a_backup_has_seen_no_later_edit(
    box, cli, is_restored
):
    store = box.sandbox.operator.store(10)
    if is_restored:
        edit(box, "First", {"name": "First"})
    earlier = store.table.get(AppliedFleet.at())
    for name in ("A", "B"):
        edit(box, name, {"name": name})
    cli("pull")
    store.table.load([earlier])
    box.clock.advance(minutes=1 if is_restored else -1)

    edit(box, "New", {"name": "New"})

    assert (cli("apply", "--yes").code, "New" in in_force(box)) == (0, True)
