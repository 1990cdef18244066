"""What could not be read or checked is said, and nothing is concluded from it."""

import json

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.consultancy.support import REQUESTS, ago, found, query_of, row, skipped, titles
from tests.support.pages import cell, is_query


@pytest.mark.parametrize(
    ("worker", "database", "left_out"),
    [
        (
            "audit-time-log",
            "time_log",
            {"missing_day", "retainer_80", "retainer_100", "unbilled_task"},
        ),
        ("audit-docs", "docs", {"undocumented_project"}),
        ("audit-github-items", "github_items", {"spot_check", "copy_links", "close_task"}),
        ("audit-tasks", "tasks", {"top_tasks"}),
    ],
)
def test_nothing_is_concluded_from_absence_in_a_partly_read_database(
    box, consultancy, worker, database, left_out
):
    box.notion.inject(Fault.INCOMPLETE, None, query_of(box, database))

    reply = box.ok(worker)

    assert (reply["status_value"], skipped(reply)) == ("partial", left_out)
    assert not left_out & {each["rule"] for each in reply["findings"] + reply["changes"]}
    assert "only partly read" in reply["data_completeness_notice"]


def test_with_notion_down_every_audit_fails_and_its_digest_arrives_later(box):
    box.notion.inject(Fault.UNAVAILABLE, None)

    for worker, body in REQUESTS.items():
        reply = box.post(worker, {**body, "apply": True})
        assert (reply.status, reply["status_value"], reply["findings"]) == (202, "failed", [])

    assert box.ok("read-snapshot", name="hours")["status"] == "failed"
    box.recover()
    assert sum("ERROR" in title for title in titles(box) + titles(box, "home_docs")) == 6


def test_a_read_that_runs_long_leaves_time_for_the_snapshot_and_the_digest(box, add, monkeypatch):
    for number in range(350):
        add("docs", f"Note {number}")
    monotonic, calls = box.clock.monotonic, box.notion.calls
    monkeypatch.setattr(
        box.clock, "monotonic", lambda: monotonic() + 170 * sum(map(is_query, calls))
    )

    reply = box.sandbox.functions.invoke("audit-docs", {"job": {"apply": True}})

    assert (reply["status_value"], reply["finding_counts"]) == ("partial", {"orphan_doc": 200})
    assert box.lines(reply["page_id"])[0] == "Report Status: ⚠️ Partial"
    assert box.ok("read-snapshot", name="docs")["status"] == "partial"


def test_a_log_too_long_to_read_costs_only_the_rule_that_needs_all_of_it(box, add):
    task = add("tasks", "Launch")
    for _ in range(3):
        add("time_log", "Long ago", ago(box, days=600), date="2025-05-05", hours=1, task=task)
    box.notion.result_limit = 2

    assert skipped(box.ok("audit-time-log")) == {"unbilled_task"}
    assert box.ok("read-snapshot", name="hours")["status"] == "complete"


@pytest.mark.parametrize("column", [None, {"rich_text": {}}], ids=["removed", "made text"])
def test_a_rule_whose_column_has_just_gone_is_named_as_skipped(box, consultancy, column):
    box.change_columns("time_log", {"Rate": column})

    reply = box.ok("audit-time-log", apply=True)

    assert (reply["status_value"], skipped(reply)) == ("partial", {"zero_rate"})
    assert "zero_rate" not in reply["finding_counts"]
    assert any(line.startswith("Skipped zero_rate:") for line in box.lines(reply["page_id"]))


def test_a_database_that_is_not_set_skips_its_rules_or_stops_its_own_audit(box, monkeypatch):
    monkeypatch.setitem(box.sandbox.variables, "PROJECTS_DATABASE_ID", "")
    monkeypatch.setitem(box.sandbox.variables, "TIME_LOG_DATABASE_ID", "")

    docs, time_log = box.ok("audit-docs"), box.post("audit-time-log")

    assert (docs["status_value"], skipped(docs)) == ("partial", {"undocumented_project"})
    assert time_log.status == 409
    assert "TIME_LOG_DATABASE_ID" in time_log["error"]


def test_a_relation_that_notion_cuts_short_proves_no_absence(box, add):
    projects = [add("projects", f"Project {n}", status="Active").id for n in range(26)]
    add("docs", "Handbook", project=projects)

    reply = box.ok("audit-docs")

    assert (reply["findings"], skipped(reply)) == ([], {"undocumented_project"})


def test_renamed_columns_and_options_are_followed(box, add):
    options = [{"name": "Doing"}, {"name": "Shipped"}]
    box.change_columns("tasks", {"Status": None, "Stage": {"select": {"options": options}}})
    box.apply(append='[columns.tasks]\nstatus = "Stage"\n[options.tasks]\nDone = "Shipped"')
    task = add("tasks", "Launch", status="Doing", billable=True)
    add("github_items", "Launch it", type="PR", status="Merged", task=task)

    box.ok("audit-github-items", apply=True)

    assert cell(row(box, "tasks", "Launch"), "Stage") == "Shipped"
    assert ("unbilled_task", "Launch") in found(box, box.ok("audit-time-log"))


@pytest.mark.dynamodb
def test_calls_grow_with_pages_and_a_long_reply_is_cut_without_losing_a_rule(box, add):
    def calls():
        box.clear_calls()
        reply = box.ok("audit-docs")
        return reply, len(box.notion.calls), len(box.table_calls("audit-docs"))

    add("projects", "Quiet one", status="Active")
    calls()
    _, notion_calls, table_calls = calls()
    for number in range(450):
        add("docs", f"Note {number} {'long ' * 100}")

    reply, *now = calls()

    assert now == [notion_calls + 4, table_calls]
    assert reply["finding_counts"] == {"orphan_doc": 450, "undocumented_project": 1}
    assert (len(reply["findings"]), reply["findings"][-1]["rule"]) == (100, "undocumented_project")
    assert reply["truncated"]
    assert reply["warnings"] == ["findings: only 100 of 451 are listed."]
    assert len(json.dumps(reply)) < 50_000
