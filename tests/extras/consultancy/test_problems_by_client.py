"""Audits as pieces of their agents' work."""

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import is_query, title_of
from tests.support.watching import state, state_everywhere, status

REPORTER, AUDITOR, WATCHER = "VEP Weekly Reporter", "Client Repo Auditor", "Home & Life Watcher"


@pytest.fixture
def clients(box, add):
    for name in ("Birch", "Cedar"):
        add("clients", name)


def report(box, client, *, works=True):
    box.clock.advance(minutes=1)
    if not works:
        box.notion.inject(Fault.UNAVAILABLE, None, is_query)
    reply = box.ok("write-client-report", client=client)
    box.notion.heal()
    assert (reply["status_value"] == "failed") is not works


def test_one_clients_report_does_not_close_anothers(box, clients):
    box.digest()
    report(box, "birch", works=False)
    report(box, "Cedar")

    assert state_everywhere(box, REPORTER) == "failed"
    assert [each["client"] for each in status(box, REPORTER)["open_problems"]] == ["birch"]
    assert "for birch" in box.check(REPORTER)["data_completeness_notice"]

    report(box, "Birch")
    assert (state_everywhere(box, REPORTER), box.check(REPORTER)["degraded"]) == ("ok", False)


def test_a_run_for_all_clients_closes_one_clients_problem_but_not_the_reverse(box, clients):
    box.digest()
    box.notion.inject(Fault.UNAVAILABLE, None, is_query)
    box.ok("audit-github-items", agent_name=AUDITOR, apply=True)
    box.ok("audit-github-items", agent_name=AUDITOR, client="Birch", apply=True)
    box.notion.heal()

    def open_after(**client):
        box.clock.advance(minutes=1)
        box.ok("audit-github-items", agent_name=AUDITOR, apply=True, **client)
        return {each["client"] for each in status(box, AUDITOR)["open_problems"]}

    assert open_after(client="Cedar") == {None, "Birch"}
    assert open_after() == set()


@pytest.mark.parametrize("at", ["09:10", "10:30"])
def test_an_audit_for_one_client_neither_meets_the_weekly_slot_nor_makes_it_up(box, clients, at):
    box.at("2027-01-11 09:00")
    box.digest(AUDITOR)
    box.at(f"2027-01-18 {at}")
    box.digest()

    box.ok("audit-github-items", agent_name=AUDITOR, client="Birch", apply=True)

    box.at("2027-01-18 10:35")
    assert state_everywhere(box, AUDITOR) == "missing"
    assert box.check(AUDITOR)["degraded"]
    assert box.check(AUDITOR, require_current_cycle=True)["degraded"]


@pytest.mark.parametrize(("client", "then"), [("Birch", "ok"), ("Cedar", "missing")])
def test_a_report_meets_the_slot_if_it_is_for_the_scheduled_client(box, clients, client, then):
    worker = 'worker = "write-client-report"'
    box.apply(replace={worker: f'{worker}\nworker_input = {{ client = "Birch" }}'})
    box.tick()
    box.at("2027-01-15 18:00")
    box.digest()

    report(box, client)

    assert state(box, REPORTER, "2027-01-15 19:30") == then


@pytest.mark.parametrize("value", ["failed", "partial"])
def test_an_audit_is_no_better_than_the_digest_of_its_run(box, value):
    box.digest(WATCHER, status_value=value)
    for _ in range(2):
        box.clock.advance(minutes=5)
        assert box.ok("audit-tasks", apply=True)["status_value"] == value

    assert (state_everywhere(box, WATCHER), box.check(WATCHER)["status"]) == (value, value)

    box.digest(WATCHER)
    assert state(box, WATCHER) == "ok"


def test_a_digest_is_no_better_than_the_audit_of_its_run(box):
    box.notion.inject(Fault.UNAVAILABLE, None, is_query)
    box.ok("audit-tasks", apply=True)
    box.notion.heal()
    box.clock.advance(minutes=5)

    assert "other part of this run" in box.digest(WATCHER)["warnings"][0]
    assert (state_everywhere(box, WATCHER), box.check(WATCHER)["status"]) == ("failed", "failed")


def test_after_a_new_start_an_audit_is_a_run_of_its_own(box):
    box.digest(WATCHER, status_value="failed")
    box.clock.advance(minutes=5)
    box.ok("start-agent-run", agent_name=WATCHER)

    box.ok("audit-tasks", apply=True)

    assert state(box, WATCHER) == "ok"


def test_an_audit_writes_the_digest_type_that_its_slot_takes(box):
    box.tick(at="2027-04-01 08:00")
    box.at("2027-04-01 09:00")

    box.ok("audit-docs", apply=True)

    assert "📚 Docs Cleanup Report — 2027-04-01" in map(title_of, box.rows())
    assert state(box, "Docs Librarian", "2027-04-01 10:30") == "ok"
