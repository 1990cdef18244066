from datetime import datetime

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.box import chicago

SYNC = "GitHub Insyncerator"


def status(box, name=SYNC, at=None):
    if at:
        box.at(at)
    (agent,) = box.ok("get-fleet-status", agent_names=[name])["agents"]
    return agent


def test_a_run_shows_whole_and_with_no_call_to_notion(box):
    box.tick()
    written = box.digest()
    box.clear_calls()

    reply = box.ok("get-fleet-status")

    agent = reply["agents"][2]
    assert (reply["healthy"], reply["waiting_deliveries"], len(reply["agents"])) == (True, 0, 11)
    assert (agent["agent_name"], agent["state"], agent["last_status"]) == (SYNC, "ok", "complete")
    assert agent["last_run_at"] == agent["last_success_at"]
    assert agent["last_run_at"].startswith("2027-01-13T14:05")
    assert datetime.fromisoformat(agent["next_due_at"]) == chicago("2027-01-14 08:00")
    assert (agent["last_digest_url"], agent["is_heartbeat"]) == (written["page_url"], True)
    assert box.notion.calls == []


def test_an_agent_that_never_ran_goes_missing_at_its_first_slot_after_we_began_watching(box):
    box.tick()

    for at, state in (
        ("2027-01-13 12:00", "new"),
        ("2027-01-14 07:59:50", "new"),
        ("2027-01-14 08:00:01", "late"),
        ("2027-01-14 08:59:50", "late"),
        ("2027-01-14 09:00:01", "missing"),
        ("2027-01-15 08:30", "missing"),
    ):
        assert status(box, at=at)["state"] == state, at


def test_the_time_of_arrival_decides_not_the_stated_time(box):
    box.digest(run_time_chicago="2027-01-10T08:00:00")

    assert status(box, at="2027-01-13 20:00")["state"] == "ok"


def test_a_monthly_agent_is_ok_on_the_31st(box):
    box.at("2027-01-01 10:10")
    box.digest("Client Health Scorecard")

    assert status(box, "Client Health Scorecard", "2027-01-31 23:59")["state"] == "ok"
    assert status(box, "Client Health Scorecard", "2027-02-01 11:01")["state"] == "missing"


def test_failures_are_counted_until_a_success_and_block_what_depends_on_them(box):
    box.tick()
    box.digest()
    success_at = status(box)["last_success_at"]
    for value in ("partial", "failed"):
        box.clock.advance(minutes=2)
        box.digest(status_value=value)
        assert status(box)["state"] == value

    assert (status(box)["consecutive_failures"], status(box)["last_success_at"]) == (2, success_at)
    assert status(box, "Client Repo Auditor")["blocked_by"] == [SYNC]
    assert box.ok("get-fleet-status")["healthy"] is False
    box.digest(status_value="stub")
    assert (status(box)["state"], status(box)["consecutive_failures"]) == ("ok", 0)
    assert status(box, "Client Repo Auditor")["blocked_by"] == []


def test_a_started_run_is_running_then_timed_out_then_known_by_its_duration(box):
    box.ok("start-agent-run", agent_name=SYNC)

    assert status(box, at="2027-01-13 09:04")["state"] == "running"
    assert status(box, at="2027-01-13 09:06")["state"] == "timed_out"
    box.digest()
    (run,) = box.ok("get-run-history", agent_name=SYNC)["runs"]
    assert (status(box)["state"], run["duration_seconds"]) == ("ok", pytest.approx(61 * 60, abs=5))


def test_starting_again_hides_neither_a_failure_nor_a_hang(box):
    box.digest(status_value="failed")
    for _ in range(4):
        box.ok("start-agent-run", agent_name=SYNC)
        box.clock.advance(minutes=20)
        box.tick()

        assert status(box)["state"] == "running"
        assert box.ok("get-fleet-status", agent_names=[SYNC])["healthy"] is False
    assert "did not report in time" in status(box)["problem"]


def test_a_suspension_until_a_date_ends_with_no_blame_for_its_slots(box):
    box.digest()
    box.apply(replace={'emoji = "🐙"': 'emoji = "🐙"\nsuspended = 2027-01-20'})

    paused = status(box, at="2027-01-19 23:59")
    assert paused["state"] == "suspended"
    assert datetime.fromisoformat(paused["next_due_at"]) == chicago("2027-01-20 08:00")
    assert status(box, at="2027-01-20 07:00")["state"] == "ok"
    assert status(box, at="2027-01-20 09:01")["state"] == "missing"


def test_a_health_check_that_never_ran_or_has_stalled_is_unhealthy(box):
    assert box.ok("get-fleet-status")["healthy"] is False
    box.tick()
    box.clock.advance(minutes=14)
    assert box.ok("get-fleet-status")["healthy"] is True
    box.clock.advance(minutes=2)

    reply = box.ok("get-fleet-status")

    assert reply["healthy"] is False
    assert "has not run since" in reply["problems"][0]


def test_a_queued_digest_is_a_run_and_a_waiting_delivery(box):
    box.notion.inject(Fault.OVERLOADED, times=None)
    box.digest()

    assert box.ok("get-fleet-status")["waiting_deliveries"] == 1
    assert (status(box)["state"], status(box)["last_digest_url"]) == ("ok", None)
    box.recover(ticks=1)
    assert status(box)["last_digest_url"] == box.rows()[0]["url"]


def test_an_unknown_agent_is_refused_and_not_reported_healthy(box):
    reply = box.post("get-fleet-status", {"agent_names": ["Inbox Manger"]})

    assert (reply.status, "Inbox Manager" in reply["error"]) == (400, True)


@pytest.mark.dynamodb
def test_history_has_runs_and_missed_slots_for_400_days(box):
    box.digest(status_value="failed")
    box.at("2027-01-15 08:10")
    box.digest()

    history = box.ok("get-run-history", agent_name=SYNC)

    assert [run["outcome"] for run in history["runs"]] == ["success", "failed"]
    assert history["missed_slots"] == ["2027-01-14T14:00:00Z"]
    box.at("2028-02-18 08:00")
    assert len(box.ok("get-run-history", agent_name=SYNC, days=400)["runs"]) == 1
    items = box.sandbox.operator.platform.aws("dynamodb").scan(TableName=box.sandbox.stack_name)[
        "Items"
    ]
    expiry = min(int(item["ttl"]["N"]) for item in items if item["pk"]["S"].startswith("RUNS#"))
    assert expiry == pytest.approx(chicago("2028-02-17 08:05").timestamp(), abs=10)
