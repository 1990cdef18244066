"""A Notion date can be a range. Today is Wednesday 2027-01-13."""

import pytest


def add(box, database, column, start, end, **more):
    dated = {column: {"date": {"start": start, "end": end}}}
    return box.type_page("Row", database=database, properties=dated | more)


@pytest.mark.parametrize(
    ("start", "end", "findings"),
    [
        ("2027-01-11", "2027-01-20", []),
        ("2027-01-04", "2027-01-13", []),
        ("2027-01-12T22:00:00-06:00", "2027-01-13T01:00:00-06:00", []),
        ("2027-01-04", "2027-01-12", ["Row is 1 day overdue"]),
        ("2027-01-11", None, ["Row is 2 days overdue"]),
    ],
)
def test_a_task_is_due_at_the_end_of_its_range(box, start, end, findings):
    add(box, "tasks", "Due", start, end)

    reply = box.ok("audit-tasks")

    assert [each["description"] for each in reply["findings"]] == findings
    assert reply["top_tasks"][0]["due"] == (end or start)[:10]


def test_an_entry_for_several_days_leaves_none_missing_and_is_no_long_session(box):
    add(box, "time_log", "Date", "2027-01-08", "2027-01-12", Hours={"number": 20})
    add(box, "time_log", "Date", "2027-01-11", "2027-01-12", Hours={"number": 12})

    (finding,) = box.ok("audit-time-log")["findings"]

    assert finding["description"] == "No time is logged for Wednesday 2027-01-13"


def test_a_session_past_midnight_is_one_session_of_the_day_it_began(box):
    start, end = "2027-01-11T18:00:00-06:00", "2027-01-12T03:00:00-06:00"
    add(box, "time_log", "Date", start, end, Hours={"number": 9})

    counts = box.ok("audit-time-log")["finding_counts"]

    assert counts == {"missing_day": 2, "long_session": 1}


def test_an_item_is_idle_from_the_end_of_its_range(box):
    pr = {"Type": {"select": {"name": "PR"}}, "Status": {"select": {"name": "Open"}}}
    add(box, "github_items", "Updated", "2026-12-01", "2027-01-12", **pr)
    add(box, "github_items", "Updated", "2026-12-01", "2026-12-20", **pr)

    assert box.ok("audit-github-items")["finding_counts"] == {"stale_pr": 1}
