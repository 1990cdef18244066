"""Restoring a backup that the old fleet had outlived, and so knows less than Notion does."""

import pytest

from notion_fleet.base.store.record import Key, Record
from notion_fleet.base.store.table import Change
from notion_fleet_local.backup.transfer import back_up, restore
from tests.support import bodies
from tests.support.box import KEY
from tests.support.pages import cell, rich, title_of


@pytest.fixture
def backup(box, tmp_path):
    """Takes one, and gives a way to lose the table and restore it. Notion stays as it is."""

    def lose_and_restore():
        operator = box.sandbox.operator
        table = operator.store(10).table
        for item in [each for each in table.snapshot() if each.pk != "KEYS"]:
            table.write([Change(Key(Record, item.pk, item.sk), item.revision, None)], "lost")
        restore(operator, tmp_path / "backup", KEY)
        box.sandbox.forget_caches()

    def take():
        back_up(box.sandbox.operator, tmp_path / "backup")
        return lose_and_restore

    return take


@pytest.mark.dynamodb
@pytest.mark.parametrize(("ran_since", "at"), [(True, "09:01"), (False, "08:30")])
def test_a_scheduled_job_runs_once_whichever_fleet_had_its_slot(box, backup, ran_since, at):
    box.apply()
    box.tick()
    lose_and_restore = backup()
    box.at(f"2027-01-13 {at}")
    box.sandbox.run_due_jobs()
    assert len(box.rows("docs")) == ran_since

    box.at("2027-01-13 09:10")
    lose_and_restore()
    for _ in range(2):
        box.sandbox.run_due_jobs()
        box.recover(ticks=1)

    assert list(map(title_of, box.rows("docs"))) == ["☀️ Morning Briefing — 2027-01-13"]


@pytest.mark.dynamodb
@pytest.mark.parametrize("before", [(), ("Old?",)])
def test_the_review_rows_that_the_old_fleet_made_since_are_taken_over(box, backup, before):
    def ask(*questions):
        box.digest("Backup", summary=str(questions), needs_review=bodies.reviews(*questions))

    def tick(title):
        (row,) = (each for each in box.rows("reviews") if title_of(each) == title)
        typed = {"Done": {"checkbox": True}, "Answer": {"rich_text": rich(f"{title} Yes")}}
        box.edit_page(row["id"], properties=typed)
        box.recover()

    box.apply('[[agents]]\nname = "Backup"')
    ask(*before)
    box.recover()
    ask("Prune?", "Rotate?")
    lose_and_restore = backup()
    ask("Verify?")
    box.recover()
    tick("Rotate?")

    lose_and_restore()
    box.recover()
    tick("Prune?")

    shown = sorted((title_of(row), cell(row, "Done")) for row in box.rows("reviews"))
    old = [(each, False) for each in before]
    assert shown == [*old, ("Prune?", True), ("Rotate?", True), ("Verify?", False)]
    still_open = {item["description"] for item in box.ok("list-review-items")["items"]}
    assert still_open == {*before, "Verify?"}
    assert len(box.ok("start-agent-run", agent_name="Backup")["answers"]) == 2
