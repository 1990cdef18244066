"""Whose hours an entry is, and when the hours snapshot cannot be given."""

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.consultancy.support import found, query_of, skipped


@pytest.fixture
def project_hours(add):
    client = add("clients", "Acme", status="Active", retainer_hours=4)
    project = add("projects", "Site", status="Active", client=client)
    add("time_log", "Work", date="2027-01-12", hours=4, project=project, billable=True, rate=1)


def test_time_logged_to_a_project_alone_is_its_clients(box, project_hours):
    findings = found(box, box.ok("audit-time-log"))

    assert {("retainer_100", "Acme"), ("no_client", "Work")} <= set(findings)
    (client,) = box.ok("read-snapshot", name="hours")["data"]["clients"]
    assert client["this_week"] == box.ok("write-client-report", client="Acme")["hours"] == 4


def test_such_time_is_not_totalled_while_projects_cannot_be_read(box, project_hours):
    box.notion.inject(Fault.UNAVAILABLE, None, query_of(box, "projects"))

    assert {"retainer_80", "retainer_100"} <= skipped(box.ok("audit-time-log"))
    assert box.ok("read-snapshot", name="hours")["status"] == "failed"


def test_an_audit_whose_snapshot_is_refused_is_partial(box):
    taken = {"name": "Hours", "status_value": "complete", "data": {"a": 1}}
    box.ok("publish-snapshot", agent_name="Inbox Manager", **taken)

    reply = box.ok("audit-time-log", apply=True)

    assert reply["status_value"] == "partial"
    assert "belongs to another agent" in reply["data_completeness_notice"]
    assert reply["data_completeness_notice"] in box.lines(reply["page_id"])
