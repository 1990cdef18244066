"""A slot is met by one run, and a missed one stays missed whatever becomes of the schedule."""

from datetime import timedelta

import pytest

from notion_fleet.fleet.file import default_fleet_text
from notion_fleet.upkeep.fleet_changes.applying import plan_fleet
from tests.support.box import chicago
from tests.support.watching import SYNC, alert_lines, state, state_everywhere, status

DAILY, LIBRARIAN = 'schedule = ["0 8 * * *"]', "Docs Librarian"


def schedule(box, lines, more=""):
    box.apply(replace={DAILY: f"schedule = [{lines}]\n{more}"})


def missed(box):
    return box.ok("get-run-history", agent_name=SYNC)["missed_slots"]


@pytest.mark.parametrize("lines", ['"0 8 * * *", "0 20 * * *"', '"0 20 * * *"', ""])
def test_a_slot_that_is_late_outlives_its_schedule(box, lines):
    box.digest()
    box.at("2027-01-14 08:20")

    schedule(box, lines)

    assert state(box) == "late"
    box.at("2027-01-14 09:01")
    assert (state_everywhere(box), missed(box)) == ("missing", ["2027-01-14T14:00:00Z"])


@pytest.mark.parametrize("suspended", ["true", "2027-03-02"])
def test_a_problem_outlives_a_suspension_that_adds_none(box, suspended):
    box.digest()
    box.tick(at="2027-01-14 09:05")
    box.apply(replace={DAILY: f"{DAILY}\nsuspended = {suspended}"})
    box.tick(at="2027-02-01 12:00")
    assert (state(box), status(box)["problem"]) == ("suspended", None)

    box.at("2027-03-02 07:00")
    box.apply()

    assert (state_everywhere(box), len(alert_lines(box))) == ("missing", 1)
    assert [problem["count"] for problem in status(box)["open_problems"]] == [1]


@pytest.mark.parametrize(("every", "misses"), [(15, 0), (30, 6), (90, 10)])
def test_one_run_counts_for_one_slot(box, every, misses):
    box.at("2027-01-13 07:59")
    schedule(box, '"*/15 * * * *"')
    box.tick()

    for minutes in range(0, 181, every):
        box.at(chicago("2027-01-13 08:00:30") + timedelta(minutes=minutes))
        box.digest()

    assert len(missed(box)) == misses


def test_grace_ends_at_the_next_slot_unless_the_agent_has_its_own(box):
    for more, at_0831 in (("", "missing"), ("grace_minutes = 45", "late")):
        box.reset()
        schedule(box, '"*/15 * * * *"', more)
        box.tick()

        assert state(box, at="2027-01-13 08:31") == at_0831


def test_an_agents_own_grace_can_be_shorter(box):
    schedule(box, '"0 9 * * *"', "grace_minutes = 5")
    box.tick()

    assert [state(box, at=f"2027-01-13 {at}") for at in ("09:04", "09:06")] == ["late", "missing"]


def test_a_schedule_entry_keeps_its_own_zone_through_summer_time(box):
    box.at("2027-03-26T00:00Z")
    entry = 'schedule = [{ cron = "0 6 * * *", zone = "UTC" }]'
    box.apply(replace={"America/Chicago": "Europe/Berlin", DAILY: entry})
    box.tick()

    for day in range(26, 31):
        box.at(f"2027-03-{day}T06:20Z")
        box.digest()

    assert (state(box, at="2027-03-30T23:00Z"), missed(box)) == ("ok", [])


@pytest.mark.parametrize("starts", [False, True])
@pytest.mark.parametrize(("kind", "then"), [("Quick Scan", "missing"), ("Cleanup Report", "ok")])
def test_the_librarians_monthly_slot_takes_its_cleanup_report(box, kind, then, starts):
    box.tick(at="2027-04-01 08:00")
    box.at("2027-04-01 09:00")
    if starts:
        box.ok("start-agent-run", agent_name=LIBRARIAN)

    box.digest(LIBRARIAN, doc_type=f"Docs {kind}")

    assert state(box, LIBRARIAN, "2027-04-01 10:30") == then


def test_a_scheduled_worker_runs_at_every_slot(box):
    box.at("2027-01-13 07:55")
    box.apply(replace={'"0 9 * * *"': '"*/30 * * * *"'})

    for minutes in range(0, 120, 10):
        box.at(chicago("2027-01-13 08:00:05") + timedelta(minutes=minutes))
        box.ok("_sandbox/jobs")

    history = box.ok("get-run-history", agent_name="Morning Briefing")
    assert (len(history["runs"]), history["missed_slots"]) == (4, [])


@pytest.mark.parametrize(
    ("entry", "message"),
    [('zone = "Berlin"', "is no time zone"), ('digest_type = "Sync"', "not in its digest_types")],
)
def test_a_schedule_entry_is_checked(box, entry, message):
    with pytest.raises(Exception, match=message):
        schedule(box, f'{{ cron = "0 8 * * *", {entry} }}')


@pytest.mark.parametrize("aliases", ["", '\naliases = ["Inbox Manager"]'])
def test_apply_points_out_a_rename_with_no_alias(box, aliases):
    box.apply()
    text = default_fleet_text().replace('name = "Inbox Manager"', f'name = "Mail Desk"{aliases}')

    changes = "\n".join(plan_fleet(box.sandbox.operator, text).changes)

    assert ("Mail Desk looks like a rename of Inbox Manager" in changes) == (not aliases)
