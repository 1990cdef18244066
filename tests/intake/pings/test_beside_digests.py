"""An agent that calls the workers, inside a wrapper that pings its exit status."""

import pytest

from tests.support import bodies
from tests.support.watching import state, state_everywhere

BACKUP = "Backup"


@pytest.fixture
def run(box, address):
    """Takes the steps a minute apart, and gives what start-agent-run said."""

    def take(*steps):
        started = None
        for step in steps:
            box.clock.advance(minutes=1)
            if step == "start-agent-run":
                started = box.ok(step, agent_name=BACKUP)
            elif step.startswith("/"):
                assert box.http.get(address + step).status_code == 200
            else:
                box.ok("write-agent-digest", agent_name=BACKUP, status_value=step)
        return started

    return take


@pytest.mark.parametrize("status", ["partial", "failed"])
@pytest.mark.parametrize("before", [(), ("/start",), ("/start", "start-agent-run")])
def test_a_clean_exit_does_not_close_what_its_own_digest_reported(box, run, before, status):
    box.tick()
    run(*before, status, "/0")

    assert (state_everywhere(box, BACKUP), box.check(BACKUP)["status"]) == (status, status)

    run("/start", "/0")
    assert (state_everywhere(box, BACKUP), box.check(BACKUP)["degraded"]) == ("ok", False)


def test_nor_what_its_page_in_notion_reported(box, run):
    box.tick()
    box.type_page("Backup — 2027-01-13", "Sync Status: ❌ Failed")
    run("/0")

    assert state_everywhere(box, BACKUP) == "failed"


def test_a_digest_and_its_ping_meet_one_slot_and_cost_one_run(box, run):
    box.apply(f'[[agents]]\nname = "{BACKUP}"\nschedule = "0 * * * *"\ncredits_per_run = 100')
    box.tick("2027-01-13 08:59")
    run("/start")
    box.at("2027-01-13 09:35")
    run("complete", "/0")

    assert state(box, BACKUP, "2027-01-13 11:01") == "missing"
    assert box.ok("forecast-credits")["agents"][0]["spent_dollars"] == 1


def test_a_job_that_writes_a_digest_only_when_it_fails_misses_no_slot(box, run):
    box.apply(f'[[agents]]\nname = "{BACKUP}"\nschedule = "*/15 * * * *"\ncredits_per_run = 100')
    box.tick("2027-01-13 08:14")
    for at, step in (("08:15", "failed"), ("08:30", "/0"), ("08:45", "/0"), ("09:00", "/0")):
        box.at(f"2027-01-13 {at}")
        run(step)

    assert state(box, BACKUP, "2027-01-13 09:16") == "late"
    assert box.ok("forecast-credits")["agents"][0]["spent_dollars"] == 4


@pytest.mark.parametrize("before", [(), ("/start",)])
def test_the_clean_exit_of_an_agent_that_was_told_to_stop_is_no_run(box, run, runs, before):
    run("failed")
    box.ok("pause-agent", agent_name=BACKUP)
    box.at("2027-01-15 09:00")

    assert not run(*before, "start-agent-run", "/0")["proceed"]

    assert (box.check(BACKUP)["degraded"], len(runs())) == (True, 1)
    box.at("2027-01-15 12:00")
    box.ok("resume-agent", agent_name=BACKUP)
    assert state(box, BACKUP) == "failed"


def test_a_run_that_began_before_the_pause_counts_and_so_does_a_job_that_never_asks(box, run, runs):
    box.ok("pause-agent", agent_name=BACKUP)
    run("/0")
    box.ok("resume-agent", agent_name=BACKUP)
    run("start-agent-run")
    box.ok("pause-agent", agent_name=BACKUP)
    run("/0")

    assert len(runs()) == 2


def test_handoffs_and_answers_are_given_until_a_run_that_saw_them_ends_well(box, run):
    box.ok(
        "write-agent-digest",
        agent_name=BACKUP,
        status_value="ok",
        needs_review=bodies.reviews("Prune?"),
    )
    (item,) = box.ok("list-review-items")["items"]
    box.ok("resolve-review-item", id=item["id"], answer="Yes")
    assert box.handoff(target_agent=BACKUP).status == 200

    def given(*steps):
        started = run(*steps)
        return len(started["handoffs"]), len(started["answers"])

    assert given("/start", "start-agent-run", "/1") == (1, 1)
    run("/start", "/0")
    run("/start", "complete")
    assert given("/start", "start-agent-run", "/0") == (1, 1)
    assert given("/start", "start-agent-run", "/0") == (0, 0)
