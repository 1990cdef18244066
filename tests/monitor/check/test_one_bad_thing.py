"""One bad page, agent, database or setting stops nothing else."""

import pytest

from notion_fleet.fleet.file import default_fleet_text
from notion_fleet.fleet.records import AppliedFleet
from notion_fleet.intake.pages import ingest
from notion_fleet.views.agent_registry import health_step
from notion_fleet_sandbox.standin.faults import Fault
from tests.support import bodies
from tests.support.pages import cell, title_of
from tests.support.watching import SYNC, alert_lines, state

INBOX, PAGE = "Inbox Manager", ("Email Triage — 2027-01-13", "Sync Status: ✅ Complete")


def checks_with_a_failure(box):
    """Gives what the operator is told besides that failure."""
    box.digest(status_value="failed")
    box.recover()
    assert [line[0] for line in alert_lines(box)] == ["❌"]
    return "\n".join(alert["message"] for alert in box.alerts)


def test_a_run_time_of_thirty_digits(box):
    box.type_page(*PAGE, f"Run Time: Jan 13, 2027 8:{'9' * 30}")

    checks_with_a_failure(box)

    assert state(box, INBOX) == "ok"


def test_a_page_that_breaks_the_reader_is_no_success(box, monkeypatch):
    read = ingest.read_digest
    monkeypatch.setattr(
        ingest, "read_digest", lambda t, b, *a, **k: 1 / 0 if b else read(t, b, *a, **k)
    )
    box.type_page(*PAGE)

    assert f"{INBOX} — partial" in checks_with_a_failure(box)


def test_a_page_that_notion_keeps_failing_on_hides_no_other_agents_miss(box):
    box.tick(at="2027-01-13 06:00")
    page = box.type_page(*PAGE, at="2027-01-13 07:00")["id"].replace("-", "")
    box.notion.inject(Fault.UNAVAILABLE, None, lambda call: page in call.path)

    box.tick(at="2027-01-13 09:05")

    assert "missing" in alert_lines(box)[0]
    assert [line.split(".")[0] for line in alert_lines(box, INBOX)] == [
        f"❌ A page of {INBOX} cannot be read"
    ]
    box.recover()
    assert state(box, INBOX) == "ok"


@pytest.mark.dynamodb
def test_an_agent_whose_record_does_not_open(box):
    item = {"pk": "AGENTS", "sk": "inbox manager", "revision": "1", "data": "{"}
    item = {name: {"S": value} for name, value in item.items()} | {"format": {"N": "1"}}
    box.sandbox.operator.platform.aws("dynamodb").put_item(
        TableName=box.sandbox.stack_name, Item=item
    )

    assert f"{INBOX}: it could not be judged" in checks_with_a_failure(box)
    assert not box.ok("get-fleet-status", agent_names=[INBOX])["healthy"]


def test_a_step_that_breaks(box, monkeypatch):
    monkeypatch.setattr(health_step, "_update_rows", lambda *_: 1 / 0)

    assert "The check of agent registry failed" in checks_with_a_failure(box)


def test_with_home_docs_unshared_the_registry_goes_on(box):
    box.digest()
    box.tick()
    box.notion.unshare(box.sandbox.databases["home_docs"])

    checks_with_a_failure(box)

    assert [cell(r, "State") for r in box.rows("agent_registry") if title_of(r) == SYNC] == [
        "failed"
    ]


def spoil(box, old, new):
    box.apply()
    store = box.sandbox.operator.store(10)
    applied = store.get(AppliedFleet.at())
    assert old in applied.text
    applied.text = applied.text.replace(old, new)
    store.commit(applied)
    box.sandbox.forget_caches()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('emoji = "📧"', 'emoji = "📧"\nfrom_a_later_release = true'),
        ('"0 7,12,17 * * *"', '"thrice daily"'),
        ("per_direction = 2", "per_direction = 0"),
        ("[handoffs]", "[handovers]"),
        ("format = 1", "format = 2"),
    ],
)
def test_a_stored_fleet_toml_with_a_part_that_cannot_be_read(box, old, new):
    spoil(box, old, new)

    assert "stored fleet.toml" in checks_with_a_failure(box)
    assert "stored fleet.toml" in box.ok("get-fleet-status")["problems"][0]
    assert box.handoff(source_agent="Docs Librarian").status == 200


def test_one_that_cannot_be_read_at_all_is_told_and_can_be_replaced(box):
    box.apply()
    key = box.key_for(SYNC)
    box.digest(status_value="failed")
    body = {"agent_name": SYNC}
    spoil(box, "[[agents]]", "[[agents")

    box.tick()

    assert "stored fleet.toml is not valid TOML" in box.alerts[0]["message"]
    assert not box.ok("get-fleet-status")["healthy"]
    refused = box.post("start-agent-run", body, key)
    assert (refused.status, "notion-fleet apply" in refused["error"]) == (409, True)

    box.apply(default_fleet_text())
    assert (state(box), box.post("start-agent-run", body, key).status) == ("failed", 200)


@pytest.mark.parametrize("database", ["reviews", "agent_registry"])
def test_a_database_that_keeps_failing_is_reported_though_each_failure_might_pass(box, database):
    box.apply('[[agents]]\nname = "Backup"')
    box.digest("Backup", needs_review=bodies.reviews("Prune?"))
    box.recover()
    source = box.source_id(database)
    box.notion.inject(Fault.UNAVAILABLE, times=None, when=lambda call: source in call.path)

    for at, is_healthy in (("08:20", True), ("08:25", True), ("09:25", False), ("09:30", False)):
        box.tick(f"2027-01-13 {at}")
        assert box.ok("get-fleet-status")["healthy"] == is_healthy
    assert len(box.alerts) == 1

    box.recover()
    assert (box.ok("get-fleet-status")["healthy"], len(box.alerts)) == (True, 2)
