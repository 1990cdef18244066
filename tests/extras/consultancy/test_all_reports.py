"""write-client-report with no client."""

from collections import Counter

import pytest

from notion_fleet.base.links import notion_id
from notion_fleet.extras.consultancy import all_reports
from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.consultancy.support import query_of
from tests.support.pages import cell, is_query
from tests.support.watching import state, status

WORKER, REPORTER = "write-client-report", "VEP Weekly Reporter"
ONE_EACH = {"Acme": 1, "Birch": 1, "Cedar": 1}


@pytest.fixture
def clients(box, add):
    box.at("2027-01-15 17:00")
    box.digest()
    pages = {name: add("clients", name, status="Active") for name in ONE_EACH}
    return pages | {"Former": add("clients", "Former", status="Former")}


@pytest.fixture
def on_schedule(box, clients):
    line = f'worker = "{WORKER}"'
    box.apply(replace={line: f"{line}\nrun_on_schedule = true"})
    box.tick()


def written(box, clients):
    names = {page.id: name for name, page in clients.items()}
    return Counter(names[notion_id(each)] for row in box.rows() for each in cell(row, "Client"))


def run_jobs(box, at):
    box.at(at)
    box.sandbox.run_due_jobs()


def test_every_active_client_gets_one_report_however_often_it_is_asked(box, clients):
    looked = box.ok(WORKER, apply=False)
    assert (len(looked["reports"]), written(box, clients)) == (3, {})

    first, again = box.ok(WORKER), box.ok(WORKER)

    assert (first["status_value"], written(box, clients)) == ("full_report", ONE_EACH)
    assert (again["reports"], again["page_id"]) == (first["reports"], first["page_id"])
    assert "3 reports for 3 active clients." in box.lines(first["page_id"])


def test_the_reports_and_their_overview_are_one_run(box, clients):
    box.ok(WORKER)

    briefing = box.ok("compose-morning-briefing", apply=False)["lines"]

    (line,) = (each for each in briefing if REPORTER in each)
    assert "1 run: 3 reports for 3 active clients." in line


@pytest.mark.dynamodb
def test_a_run_that_is_cut_off_is_resumed_and_writes_no_report_twice(
    box, add, clients, on_schedule
):
    def is_after_one(call):
        return call.caller == WORKER and len(written(box, clients)) == 1

    box.fail_aws({"__type": "AccessDeniedException"}, times=50, when=is_after_one)
    run_jobs(box, "2027-01-15 18:00")
    box.heal_aws()
    assert written(box, clients) == {"Acme": 1}
    add("tasks", "Since then", client=clients["Acme"])

    run_jobs(box, "2027-01-15 18:25")

    box.recover()
    assert written(box, clients) == ONE_EACH
    assert state(box, REPORTER, "2027-01-15 19:30") == "ok"


def test_a_request_that_runs_short_of_time_goes_on_as_a_job(box, clients, monkeypatch):
    monkeypatch.setattr(all_reports, "_SECONDS_FOR_A_PAGE", 60)

    reply = box.post(WORKER)
    box.sandbox.functions.wait_for_started()

    assert (reply.status, reply["applied"], written(box, clients)) == (202, False, ONE_EACH)


def test_one_clients_report_does_not_stand_in_for_the_scheduled_run(box, clients, on_schedule):
    box.at("2027-01-15 17:45")
    box.ok(WORKER, client="Birch")

    run_jobs(box, "2027-01-15 18:00")

    assert written(box, clients) == ONE_EACH


def test_an_agent_that_asks_for_each_client_in_turn_meets_its_slot(box, clients):
    box.tick()
    box.at("2027-01-15 18:00")
    for name in ONE_EACH:
        box.ok(WORKER, client=name)

    assert state(box, REPORTER, "2027-01-15 19:30") == "ok"


def test_it_closes_the_problems_of_the_clients_that_it_covers_and_no_others(box, clients):
    box.notion.inject(Fault.UNAVAILABLE, None, is_query)
    for body in ({"client": "Birch"}, {"client": "Former"}, {}):
        assert box.ok(WORKER, **body)["status_value"] == "failed"
    box.notion.heal()
    box.clock.advance(minutes=1)

    box.ok(WORKER)

    assert [each["client"] for each in status(box, REPORTER)["open_problems"]] == ["Former"]


@pytest.mark.parametrize(("database", "value"), [("clients", "failed"), ("tasks", "partial")])
def test_a_database_that_cannot_be_read_gives_no_all_clear(box, clients, database, value):
    box.notion.inject(Fault.UNAVAILABLE, None, query_of(box, database))

    assert (box.ok(WORKER)["status_value"], state(box, REPORTER)) == (value, value)
