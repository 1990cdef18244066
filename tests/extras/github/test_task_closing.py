import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.consultancy.support import AUDITOR, row
from tests.support.pages import cell, is_edit

WORKER = "audit-github-items"


@pytest.fixture
def task(box, add):
    task = add("tasks", "Launch", status="Not started")
    add("github_items", "First", type="PR", status="Merged", task=task)
    return task


def set_status(box, task, name):
    box.edit_page(task.id, properties={"Status": {"status": {"name": name}}})


def status_after_an_audit(box, **body):
    box.ok(WORKER, apply=True, **body)
    return cell(row(box, "tasks", "Launch"), "Status")


@pytest.mark.parametrize("closed_by_hand", [False, True])
def test_a_reopened_task_stays_open_until_another_pr_is_merged(box, add, task, closed_by_hand):
    if closed_by_hand:
        set_status(box, task, "Done")
    assert status_after_an_audit(box) == "Done"
    set_status(box, task, "Not started")

    assert status_after_an_audit(box) == "Not started"
    assert status_after_an_audit(box, agent_name=AUDITOR) == "Not started"
    add("github_items", "Second", type="PR", status="Merged", task=task)
    assert status_after_an_audit(box) == "Done"


@pytest.mark.parametrize(("state", "end"), [("Open", "Merged"), ("Draft", "Closed")])
def test_a_task_is_closed_only_when_no_pr_of_it_is_open(box, add, task, state, end):
    second = add("github_items", "Second", type="PR", status=state, task=task)

    assert status_after_an_audit(box) == "Not started"
    box.edit_page(second.id, properties={"Status": {"select": {"name": end}}})
    assert status_after_an_audit(box) == "Done"


def test_an_audit_that_is_not_applied_or_is_another_clients_spends_no_merge(box, add, task):
    add("clients", "Other")
    box.ok(WORKER)

    assert status_after_an_audit(box, client="Other") == "Not started"
    assert status_after_an_audit(box) == "Done"


def test_what_a_person_sets_while_the_changes_wait_is_kept(box, add, task):
    repos, theirs = add("clients", "Acme"), add("clients", "Theirs")
    add("github_items", "a/b", type="Repo", client=repos)
    bug = add("github_items", "Bug", type="Issue", repo="a/b")
    box.notion.inject(Fault.UNAVAILABLE, None, is_edit)
    assert box.post(WORKER, {"apply": True})["change_count"] == 2
    set_status(box, task, "In progress")
    box.edit_page(bug.id, properties={"Client": {"relation": [{"id": theirs.id}]}})

    box.recover(ticks=1)

    assert status_after_an_audit(box) == "In progress"
    assert cell(row(box, "github_items", "Bug"), "Client") == [row(box, "clients", "Theirs")["id"]]
