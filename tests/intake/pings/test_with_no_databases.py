import pytest

from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet_local.setup.keys import create_ping_key
from notion_fleet_local.setup.notion_checks import check_database
from tests.support.watching import state

JOB = '[[agents]]\nname = "Backup"\nschedule = ["0 9 * * *"]\n'


@pytest.fixture(autouse=True)
def no_databases(box, monkeypatch):
    for layout in LAYOUTS.values():
        monkeypatch.setitem(box.sandbox.variables, layout.variable, "")


def subjects(box):
    return [alert["subject"].removeprefix("notion-fleet: ") for alert in box.alerts]


def test_a_fleet_of_plain_jobs_is_healthy_and_a_missed_run_is_told(box):
    box.apply(JOB)
    box.clear_calls()
    box.tick()
    assert (box.ok("get-fleet-status")["healthy"], box.alerts) == (True, [])

    box.tick(at="2027-01-13 10:05")

    assert (state(box, "Backup"), subjects(box)) == ("missing", ["Backup missing"])
    assert box.notion.calls == []


def test_the_upstream_check_answers_from_its_pings(box):
    box.apply(JOB)
    box.http.get(f"/ping/{create_ping_key(box.sandbox.operator, 'Backup')[1]}")

    reply = box.check("Backup")

    assert (reply["status"], reply["degraded"], reply["warnings"]) == ("complete", False, [])


def test_doctor_and_retention_ask_it_for_no_database(box):
    box.apply(JOB)
    invocation = box.sandbox.operator.begin(10)

    levels = {r.level for layout in LAYOUTS.values() for r in check_database(invocation, layout)}

    assert (levels, box.ok("archive-old-digests")["finished"]) == ({"ok"}, True)
