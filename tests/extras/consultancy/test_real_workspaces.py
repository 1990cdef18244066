"""Columns as people really set them up, and how little of a database an audit reads."""

import pytest

from tests.extras.consultancy.support import ago, found, query_of, row, skipped
from tests.support.pages import cell

CLIENT = "Quillfeather Press"


def make_formula(box, database, column):
    """It gives what the column held."""
    box.change_columns(database, {column: {"name": "Raw"}})
    box.change_columns(database, {column: {"formula": {"expression": 'prop("Raw")'}}})


def test_hours_that_notion_did_not_compute_are_not_read_as_none(box, add):
    client = add("clients", CLIENT, status="Active", retainer_hours=10)
    entry = add("time_log", "Migration", date="2027-01-12", hours=12, client=client)
    make_formula(box, "time_log", "Hours")
    assert ("retainer_100", CLIENT) in found(box, box.ok("audit-time-log"))

    box.notion.leave_uncomputed(entry.id, "Hours")
    audit, report = box.ok("audit-time-log"), box.ok("write-client-report", client=CLIENT)

    assert (audit["status_value"], report["status_value"]) == ("partial", "partial")
    assert {"retainer_100", "long_session"} <= skipped(audit)
    assert audit["summary"].startswith("The hours could not be read")
    assert 'did not compute the "Hours" column' in audit["data_completeness_notice"]
    assert box.ok("read-snapshot", name="hours")["status"] == "failed"


def test_a_retainer_that_notion_did_not_compute_is_not_read_as_none(box, add):
    client = add("clients", CLIENT, status="Active", retainer_hours=10)
    make_formula(box, "clients", "Retainer Hours")
    box.notion.leave_uncomputed(client.id, "Retainer Hours")

    assert {"retainer_80", "retainer_100"} <= skipped(box.ok("audit-time-log"))
    assert box.ok("read-snapshot", name="hours")["degraded"]


def test_a_grade_that_notion_did_not_compute_is_a_warning_to_whoever_routes_mail(box, add):
    client = add("clients", CLIENT, status="Active")
    box.change_columns("clients", {"Health Grade": {"formula": {"expression": '"🔴 At Risk"'}}})
    box.notion.leave_uncomputed(client.id, "Health Grade")
    mail = {"id": "1", "labels": [], "client": CLIENT}

    reply = box.ok("route-emails", agent_name="Inbox Manager", emails=[mail])

    assert "did not compute" in "".join(reply["warnings"])


@pytest.mark.parametrize("done", ["Done", "✅ Completed", "closed"])
def test_done_outside_the_complete_group_is_done(box, add, done):
    options = [{"name": name, "group": "To-do"} for name in ("Next", done)]
    box.change_columns("tasks", {"Status": {"status": {"options": options}}})
    add("tasks", "Finished", status=done, due="2027-01-02")
    late = add("tasks", "Late", status="Next", due="2027-01-02")
    add("github_items", "Do it", type="PR", status="Merged", task=late)

    reply = box.ok("audit-tasks")
    box.ok("audit-github-items", apply=True)

    assert (reply["status_value"], found(box, reply)) == ("complete", [("overdue", "Late")])
    assert cell(row(box, "tasks", "Late"), "Status") == done


@pytest.mark.parametrize(
    ("worker", "body", "database", "queries"),
    [
        ("audit-tasks", {}, "tasks", 1),
        ("audit-github-items", {}, "tasks", 1),
        ("audit-time-log", {}, "tasks", 1),
        ("audit-time-log", {}, "time_log", 2),
        ("write-client-report", {"client": CLIENT}, "github_items", 1),
    ],
)
def test_rows_that_no_rule_needs_stay_in_notion(box, add, worker, body, database, queries):
    cells = {
        "tasks": {"status": "Done"},
        "time_log": {"date": "2025-05-05", "hours": 1},
        "github_items": {"type": "PR", "updated": "2025-05-05"},
    }
    add("clients", CLIENT)
    for _ in range(101):
        add(database, "Long ago", ago(box, days=600), **cells[database])
    box.clear_calls()

    box.ok(worker, **body)

    assert sum(map(query_of(box, database), box.notion.calls)) == queries
