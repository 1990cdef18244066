"""Each slot is counted once, as met or as missed."""

from tests.support.watching import SYNC, status

DAILY = 'schedule = ["0 8 * * *"]'
TYPES = 'digest_types = ["Alpha", "Beta"]'
COMPLETE = "Sync Status: ✅ Complete"


def report(box, name="Job"):
    agents = box.ok("get-fleet-report", days=7)["agents"]
    return next(each for each in agents if each["agent_name"] == name)


def missed(box, name="Job"):
    return box.ok("get-run-history", agent_name=name, limit=100)["missed_slots"]


def test_an_own_grace_of_over_100_slots_loses_no_miss(box, job):
    job.apply('schedule = ["* * * * *"]', "grace_minutes = 120")
    box.tick()
    for _ in range(36):
        box.clock.advance(minutes=10)
        box.tick()
    box.clock.advance(seconds=10)

    assert [each["count"] for each in job.status["open_problems"]] == [360 - 120]


def test_an_own_grace_of_over_100_slots_builds_no_debt(box, job):
    job.apply('schedule = ["* * * * *"]', "grace_minutes = 300")
    box.tick()
    for _ in range(8):
        job.ping(minutes=240)

    assert (job.told, missed(box)) == ([], [])


def test_a_wrong_clock_erases_no_miss_that_may_yet_reopen(box, job):
    job.apply('schedule = ["0 9 * * *"]')
    box.tick()
    box.tick(at="2027-01-13 11:00")
    job.digest()
    box.tick(at="2027-02-13 11:02")
    box.tick(at="2027-01-13 11:04")

    job.ping("/1", minutes=1)  # The wrapper's exit spoils the run that closed the miss.

    assert {each["kind"] for each in job.status["open_problems"]} == {"missing", "failed"}


def test_a_trashed_page_gives_back_every_slot_that_it_met(box):
    box.apply(replace={DAILY: 'schedule = ["*/15 * * * *"]\ngrace_minutes = 60'})
    box.tick()
    box.tick(at="2027-01-13 09:10")
    page = box.type_page("GitHub Sync — 2027-01-13", COMPLETE)["id"]
    box.tick(at="2027-01-13 09:12")
    assert len(box.ok("get-run-history", agent_name=SYNC)["runs"]) == 1
    box.edit_page(page, in_trash=True)
    box.recover()
    box.tick(at="2027-01-13 10:05")

    assert box.ok("get-run-history", agent_name=SYNC)["runs"] == []
    assert len(missed(box, SYNC)) == 4  # 08:15, 08:30, 08:45 and 09:00


def test_one_type_found_late_leaves_the_others_miss_in_the_history(box, job):
    lines = ", ".join(f'{{ cron = "0 9 * * *", digest_type = "{t}" }}' for t in ("Alpha", "Beta"))
    job.apply(TYPES, f"schedule = [{lines}]")
    box.tick()
    box.at("2027-01-13 10:02")
    job.digest("failed", doc_type="Alpha")
    box.type_page("Alpha — 2027-01-13", COMPLETE, at="2027-01-13 09:59")
    box.tick(at="2027-01-13 10:04")

    assert ("missing", "Beta") in [
        (p["kind"], p["digest_type"]) for p in job.status["open_problems"]
    ]
    assert missed(box) == ["2027-01-13T15:00:00Z"]


def test_a_miss_from_before_watching_is_not_taken_back_from_the_totals(box):
    box.at("2027-01-13 14:00")
    for hour in ("07", "12"):
        at = f"2027-01-13 {hour}:02"
        box.type_page("Email Triage — 2027-01-13", COMPLETE, at=at)
    box.recover()
    name = "Inbox Manager"
    assert len(box.ok("get-run-history", agent_name=name)["runs"]) == 2

    assert (status(box, name)["state"], report(box, name)["missed"]) == ("ok", 0)
