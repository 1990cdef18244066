"""Each report belongs to one run, and a run that never ends is a run too."""

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.jobs import NAME, rid
from tests.support.pages import cell, is_query, title_of


@pytest.mark.parametrize(("first", "second"), [(1, 2), (2, 1)])
def test_one_of_two_hung_runs_ending_is_no_recovery(box, job, first, second):
    job.ping("/start", rid=rid(1))
    job.ping("/start", 5, rid=rid(2))
    box.tick("2027-01-13 09:30")

    job.ping(rid=rid(first))
    assert (job.state, [line[0] for line in job.told]) == ("timed_out", ["❌"])
    assert sorted(job.outcomes) == ["success", "timed_out"]

    job.ping(rid=rid(second))
    assert (job.state, job.told[-1]) == ("ok", "✅ Job has recovered.")
    assert job.outcomes == ["success"] * 2


def test_a_killed_run_is_told_though_the_next_one_succeeds(box, job):
    job.ping("/start")
    job.ping("/start", 20)
    job.ping("", 1)
    box.at("2027-01-13 09:06")

    assert "timed out: it started Wed 2027-01-13 08:05" in job.told[0]
    assert [(r["outcome"], r["duration_seconds"]) for r in job.runs] == [
        ("success", pytest.approx(60, abs=3)),
        ("timed_out", None),
    ]


@pytest.mark.parametrize(("apart", "runs"), [(2.9, 1), (3.1, 2)])
def test_starts_within_three_minutes_are_one(box, job, apart, runs):
    job.start()
    job.start(apart)
    job.digest()
    box.clock.advance(hours=2)

    assert len(job.runs) == runs


def test_a_wrapper_and_its_agent_start_one_run_however_slow_the_set_up(box, job):
    job.ping("/start", rid=rid(1))
    job.start(20)
    job.digest(minutes=5, summary="Read 12 emails")
    job.ping("/0", 1, rid=rid(1), content="bye")
    box.clock.advance(hours=2)

    (run,) = job.runs
    assert (run["summary"], run["exit_status"], run["rid"]) == ("Read 12 emails", 0, rid(1))
    assert (run["origin"], run["output"], round(run["duration_seconds"] / 60)) == (
        "worker",
        "bye",
        26,
    )


@pytest.mark.parametrize("is_checked", [False, True])
def test_each_hang_has_a_row_and_the_next_slots_digest_does_not_take_it(box, job, is_checked):
    job.apply('schedule = "0 */5 * * *"')
    for at in ("13 10:00", "13 15:00", "13 20:00", "14 00:00", "14 05:00"):
        box.at(f"2027-01-{at}")
        job.start()
        box.clock.advance(minutes=65)
        if is_checked:
            box.tick()
    box.at("2027-01-14 10:00")
    job.digest()

    assert job.outcomes == [*["timed_out"] * 5, "success"]
    assert (job.runs[-1]["duration_seconds"], job.history["missed_slots"]) == (None, [])


def test_starts_that_crash_cost_and_meet_the_budget(box, job):
    job.apply("credits_per_run = 100", "monthly_budget_dollars = 30", "pause_over_budget = true")
    for _ in range(40):
        job.start(4)
    box.tick()

    assert (job.spent, job.start()["proceed"]) == (40, False)


def test_more_timeouts_than_one_transaction_takes_are_all_stored(box, job):
    for number in range(70):
        job.ping("/start", rid=rid(number))
    box.clock.advance(hours=5)
    job.ping(rid=rid(0))
    box.recover(ticks=5)

    assert sorted(job.outcomes) == ["success", *["timed_out"] * 69]


def test_a_run_with_an_audit_is_one_run_in_the_agents_own_words(box, job):
    job.apply('worker = "audit-github-items"')
    job.start()
    job.digest("failed", 1, summary="GitHub answered 503")
    box.notion.inject(Fault.UNAVAILABLE, None, is_query)
    box.ok("audit-github-items", agent_name=NAME, apply=True)
    box.recover()

    assert [(run["outcome"], run["reason"]) for run in job.runs] == [
        ("failed", "GitHub answered 503")
    ]
    assert "“GitHub answered 503”" in box.alerts[0]["message"]
    assert job.status["consecutive_failures"] == 1


@pytest.mark.parametrize(("titled", "then"), [("2026-11-04", "failed"), ("2027-01-12", "ok")])
def test_a_page_titled_with_an_old_date_is_old_news(box, job, titled, then):
    job.digest("failed")
    box.clock.advance(minutes=5)
    box.type_page(f"Job — {titled}", "Sync Status: ✅ Complete")
    box.tick()

    assert job.state == then


def test_a_grace_of_several_slots_builds_no_debt(box, job):
    job.apply('schedule = "* * * * *"', "grace_minutes = 10")
    box.at("2027-01-13 08:05:10")
    for minute in range(1, 130):
        box.clock.advance(minutes=1)
        if minute % 10:
            job.ping()

    assert (job.told, job.history["missed_slots"]) == ([], [])
    box.clock.advance(minutes=12)
    assert job.state == "missing"


def test_an_agent_with_an_interval_is_due_that_long_after_its_last_run(box, job):
    job.apply('every = "6h"')
    for _ in range(8):
        job.ping(minutes=6 * 60 + 40)

    assert (job.told, job.history["missed_slots"]) == ([], [])
    assert [job.state for _ in (box.clock.advance(minutes=6 * 60 + 59),)] == ["late"]
    box.clock.advance(minutes=2)
    assert job.state == "missing"
    box.clock.advance(days=30)
    assert job.status["open_problems"][0]["count"] == 121
    job.ping()
    assert job.state == "ok"


def test_a_calendar_line_is_a_schedule(box, job):
    job.apply('schedule = [{ on_calendar = "Mon..Fri 09:30" }]')
    box.tick()
    box.at("2027-02-13 12:00")

    assert len(job.history["missed_slots"]) == job.status["open_problems"][0]["count"] == 23
    assert job.status["next_due_at"] == "2027-02-15T15:30:00Z"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('every = "soon"', "is no interval"),
        ('every = "6h"\nschedule = "0 * * * *"', "both every and schedule"),
        ('schedule = [{ on_calendar = "Someday" }]', "is no calendar line"),
        ('schedule = [{ on_calendar = "*:*:*" }]', "more than once a minute"),
    ],
)
def test_a_schedule_that_cannot_be_judged_is_refused(job, entry, cause):
    with pytest.raises(Exception, match=cause):
        job.apply(entry)


@pytest.mark.parametrize("days_between_checks", [1, 28])
@pytest.mark.parametrize(("daily", "misses"), [("", 28), (', digest_type = "Daily"', 32)])
def test_slots_at_one_time_count_the_same_however_long_the_gap(
    box, job, daily, misses, days_between_checks
):
    lines = f'{{ cron = "0 9 * * *"{daily} }}, {{ cron = "0 9 * * MON", digest_type = "Weekly" }}'
    box.at("2027-02-02 12:00")
    job.apply('digest_types = ["Daily", "Weekly"]', f"schedule = [{lines}]")
    box.tick()
    for _ in range(28 // days_between_checks):
        box.clock.advance(days=days_between_checks)
        box.tick()

    assert box.ok("get-fleet-report", days=30)["agents"][0]["missed"] == misses
    assert sum(each["count"] for each in job.status["open_problems"]) == misses
    assert len(job.history["missed_slots"]) == 28


def test_a_month_down_is_counted_exactly_and_stored_as_a_range(box, job):
    job.apply('schedule = "* * * * *"')
    box.at("2027-03-01 00:00:10")
    job.ping()
    job.apply('schedule = "* * * * *"', "credits_per_run = 1")
    box.at("2027-03-31 00:00:10")  # The month has a day of 23 hours.
    job.ping()

    report = box.ok("get-fleet-report", days=31)["agents"][0]
    items = [
        each for each in box.sandbox.operator.store(10).table.snapshot() if each.pk[:6] == "MISSED"
    ]
    assert (report["missed"], job.state) == (30 * 1440 - 60 - 1, "ok")
    assert job.history["missed_slots"][0] == "2027-03-31T04:59:00Z"
    assert sum(len(each.data) for each in items) < 5000


class TestAWrongClock:
    @pytest.fixture(autouse=True)
    def daily(self, box, job):
        job.apply('schedule = "0 9 * * *"')
        box.tick()
        box.at("2027-01-13 09:00")
        job.ping()

    def test_one_check_a_month_ahead_leaves_no_miss_and_hides_none(self, box, job):
        box.tick("2027-02-13 12:00")
        box.tick("2027-01-13 12:00")
        assert (job.state, job.history["missed_slots"]) == ("ok", [])

        box.tick("2027-01-14 10:05")
        assert job.told[-1].startswith("❌ Job — missing: it missed its run of Thu 2027-01-14")
        box.at("2027-02-14 08:00")
        assert len(job.history["missed_slots"]) == 31
        assert box.ok("get-fleet-report", days=60)["agents"][0]["missed"] == 31

    def test_a_real_miss_and_a_running_run_outlive_it(self, box, job):
        box.tick("2027-01-14 10:05")
        job.ping("/start")
        box.tick("2027-02-13 12:00")
        box.tick("2027-01-14 10:10")

        assert (job.state, [p["kind"] for p in job.status["open_problems"]]) == (
            "running",
            ["missing"],
        )
        job.ping()
        assert (job.state, job.outcomes) == ("ok", ["success"] * 2)

    def test_a_failure_that_it_stamped_stands_until_a_good_run(self, box, job):
        box.at("2027-02-13 09:00")
        job.ping("/1")
        box.tick("2027-01-13 12:00")

        assert job.state == "failed"
        assert (job.ping(minutes=1), job.state) == (200, "ok")
        box.at("2027-01-14 10:05")
        assert job.state == "missing"

    def test_a_clock_that_was_behind_blames_no_run_that_was_made(self, box, job):
        box.tick("2026-12-13 12:00")
        box.tick("2027-01-13 12:00")

        assert (job.state, job.history["missed_slots"]) == ("ok", [])

    def test_the_check_is_not_taken_to_be_running(self, box, job):
        box.tick("2027-02-13 12:00")
        box.at("2027-01-13 12:00")

        assert not box.ok("get-fleet-status")["healthy"]


def test_a_removed_agent_keeps_its_cost_history_row_and_name(box):
    box.apply('[[agents]]\nname = "Old Scout"\n[[agents]]\nname = "Other"')
    box.digest("Old Scout", usage={"dollars": 50}, needs_review=["Keep it?"])
    box.ok("pause-agent", agent_name="Old Scout")
    box.recover()
    box.apply('[[agents]]\nname = "Other"')
    box.recover()

    rows = {title_of(row): cell(row, "State") for row in box.rows("agent_registry")}
    assert (box.ok("forecast-credits")["spent_dollars"], rows["Old Scout"]) == (50, "retired")
    assert len(box.ok("get-run-history", agent_name="old scout")["runs"]) == 1
    assert box.ok("list-review-items")["items"][0]["agent_name"] == "Old Scout"

    box.at("2027-06-01 08:00")
    box.apply('[[agents]]\nname = "Old Scout"\nschedule = "0 7 * * *"')
    box.tick()
    (agent,) = box.ok("get-fleet-status")["agents"]
    assert (agent["state"], agent["pause"]) == ("ok", None)
    assert "ok" in [cell(row, "State") for row in box.rows("agent_registry")]


def test_the_day_that_the_manual_describes(box, job):
    box.at("2027-01-14 03:00")
    job.apply('schedule = "0 */4 * * *"')
    day = [
        ("03:45", ["/start", ""], "ok"),
        ("08:01", [], "late"),
        ("09:01", [], "missing"),
        ("09:20", [""], "ok"),
        ("12:00", ["/start"], "running"),
        ("13:01", [], "timed_out"),
        ("16:05", ["/fail"], "failed"),
        ("20:05", [""], "ok"),
    ]
    for time, pings, state in day:
        box.at(f"2027-01-14 {time}")
        assert [job.ping(each) for each in pings] == [200] * len(pings)
        box.tick()
        assert job.state == state, time

    assert len(job.history["missed_slots"]) == 1
