"""A workspace's own words for its options never give a clean result by mistake."""

import pytest

from tests.extras.consultancy.support import cards, found, skipped


def select(box, database, column, *names):
    box.change_columns(database, {column: None})
    box.change_columns(database, {column: {"select": {"options": [{"name": n} for n in names]}}})
    box.sandbox.forget_caches()


@pytest.mark.parametrize(
    ("worker", "database", "column", "left_out"),
    [
        ("audit-github-items", "github_items", "Status", {"stale_pr", "spot_check", "close_task"}),
        ("audit-docs", "projects", "Status", {"undocumented_project"}),
        ("audit-tasks", "tasks", "Status", {"overdue", "top_tasks"}),
        ("audit-tasks", "tasks", "Category", {"top_tasks"}),
        ("audit-time-log", "tasks", "Status", {"unbilled_task"}),
    ],
)
def test_a_rule_whose_options_the_column_lacks_is_skipped(box, worker, database, column, left_out):
    select(box, database, column, "Offen", "Erledigt")

    reply = box.ok(worker)

    assert (reply["status_value"], skipped(reply)) == ("partial", left_out)
    assert f"[options.{database}]" in reply["data_completeness_notice"]


def test_rows_that_use_none_of_the_usual_options_skip_the_rule_until_mapped(box, add):
    add("github_items", "Fix", type="Pull Request", status="Open", updated="2026-12-01")
    add("clients", "Acme", status="Aktiv")
    assert "stale_pr" in skipped(box.ok("audit-github-items"))
    assert "active_clients" in skipped(box.ok("score-client-health"))

    box.apply(append='[options.github_items]\nPR = "Pull Request"')

    assert found(box, box.ok("audit-github-items")) == [("stale_pr", "Fix")]


def test_a_select_status_of_completed_is_done(box, add):
    select(box, "tasks", "Status", "Open", "Completed")
    add("tasks", "Launch", status="Completed", due="2027-01-01")

    reply = box.ok("audit-tasks")

    assert (reply["status_value"], reply["findings"]) == ("complete", [])


@pytest.mark.parametrize("status", ["Cancelled", "Canceled", "Won't do"])
def test_a_cancelled_task_is_neither_unbilled_nor_finished_work(box, add, status):
    client = add("clients", "Acme", status="Active", retainer_hours=10)
    add("tasks", "Launch", status="Done", billable=True, client=client)
    # The Complete group's option now reads as this status.
    box.apply(append=f'[options.tasks]\n"{status}" = "Done"')
    box.digest()

    reply = box.ok("audit-time-log")

    assert (skipped(reply), "unbilled_task" in reply["finding_counts"]) == (set(), False)
    dimensions = cards(box.ok("score-client-health"))["Acme"]["dimensions"]
    assert dimensions["retainer_perception"]["rating"] == "poor"
