import pytest

from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.upkeep.jobs.records import Dispatched
from tests.support.box import chicago
from tests.support.pages import cell, title_of

THROTTLED = {"Type": "User", "message": "Rate Exceeded."}


def apply_at(box, at, **changes):
    box.at(at)
    box.apply(**changes)


def is_start(call):
    return call.service == "lambda"


def dispatch(box, at):
    """The workers that were started."""
    box.at(at)
    box.clear_calls()
    box.ok("_sandbox/jobs")
    paths = (call.parameters["path"] for call in box.aws_calls if call.service == "lambda")
    return [path.split("/")[-2].removeprefix(f"{box.sandbox.stack_name}-") for path in paths]


@pytest.mark.dynamodb
def test_the_briefing_starts_once_at_nine_in_the_fleets_zone(box):
    apply_at(box, "2027-07-14T08:00+02:00", replace={"America/Chicago": "Europe/Berlin"})

    started = [
        dispatch(box, f"2027-07-14T{at}+02:00") for at in ("08:55", "09:00", "09:00", "09:30")
    ]

    assert started == [[], ["compose-morning-briefing"], [], []]
    assert list(map(title_of, box.rows())) == ["☀️ Morning Briefing — 2027-07-14"]


@pytest.mark.dynamodb
def test_a_run_that_left_no_digest_is_started_again(box):
    box.apply()
    box.fail_aws({}, when=lambda call: call.caller == "compose-morning-briefing")

    started = [
        len(dispatch(box, f"2027-01-13 {at}")) for at in ("09:00", "09:05", "09:25", "09:50")
    ]

    assert (started, len(box.rows())) == ([1, 0, 1, 0], 1)


@pytest.mark.dynamodb
def test_a_slot_that_passed_while_the_dispatcher_was_down_is_caught_up(box):
    box.apply()
    dispatch(box, "2027-01-13 09:00")

    assert "compose-morning-briefing" in dispatch(box, "2027-01-14 12:00")


@pytest.mark.dynamodb
def test_a_suspended_agents_worker_is_not_started(box):
    box.apply(append="suspended = true")

    assert dispatch(box, "2027-01-13 09:00") == []


@pytest.mark.dynamodb
def test_retention_runs_for_real_each_night_and_tidying_each_week(box):
    apply_at(box, "2027-01-17 03:00")
    for day in ("2026-01-01", "2026-01-02"):
        box.type_page(f"GitHub Sync — {day}", at=day)

    assert dispatch(box, "2027-01-17 03:30") == ["archive-old-digests"]
    assert dispatch(box, "2027-01-17 04:00") == ["tidy-label-registry"]
    assert [cell(row, "Status") for row in box.rows()] == ["Archived", None]


@pytest.mark.dynamodb
def test_the_briefing_tells_of_retention_that_needs_a_person(box):
    def briefing_after_the_night(day):
        dispatch(box, f"2027-01-{day} 03:30")
        return str(box.ok("compose-morning-briefing", apply=False)["lines"])

    apply_at(box, "2027-01-14 03:00")
    box.change_columns("docs", {"Status": None})
    assert "Nothing in Docs can be archived" in briefing_after_the_night(14)

    box.change_columns("docs", {"Status": {"select": {}}})
    assert "archived" not in briefing_after_the_night(15)


@pytest.mark.dynamodb
def test_a_scheduled_run_that_is_refused_counts_as_a_failure(box):
    apply_at(box, "2027-01-17 03:50")
    box.notion.unshare(box.sandbox.databases["label_registry"])

    dispatch(box, "2027-01-17 04:00")

    entry = next(each for each in box.log_entries if each.get("worker") == "tidy-label-registry")
    assert (entry["status"], entry["Failures"]) == (409, [1])


@pytest.mark.dynamodb
def test_no_job_runs_before_the_first_apply(box):
    assert [dispatch(box, f"2027-01-17 {at}") for at in ("03:30", "04:00", "09:00")] == [[]] * 3

    apply_at(box, "2027-01-17 09:02")

    assert dispatch(box, "2027-01-17 09:05") == ["compose-morning-briefing"]


@pytest.mark.dynamodb
def test_a_stack_that_is_not_set_up_raises_one_alert_and_queues_nothing(box, monkeypatch):
    for layout in LAYOUTS.values():
        monkeypatch.setitem(box.sandbox.variables, layout.variable, "")

    for at in ("08:56", "09:00", "09:40", "10:30"):
        dispatch(box, f"2027-01-13 {at}")
        box.tick()

    assert (len(box.alerts), box.ok("list-deliveries")["deliveries"]) == (1, [])


@pytest.mark.dynamodb
def test_a_stack_that_ran_the_default_fleets_jobs_before_an_upgrade_goes_on(box):
    slot = chicago("2027-01-12 09:00")
    earlier = Dispatched(job="agent#morning briefing", slot=slot, attempts=1, started_at=slot)
    box.sandbox.operator.store(10).commit(earlier)

    assert dispatch(box, "2027-01-13 09:00") == ["compose-morning-briefing"]


@pytest.mark.dynamodb
@pytest.mark.parametrize(
    ("hour", "worker"), [("04", "tidy-label-registry"), ("09", "compose-morning-briefing")]
)
def test_a_start_that_fails_keeps_its_slot_however_often(box, hour, worker):
    apply_at(box, f"2027-01-17 {hour}:00")
    box.fail_aws(THROTTLED, times=100, when=is_start, status=403)
    for minute in ("00", "05", "25", "45"):
        box.at(f"2027-01-17 {hour}:{minute}")
        assert box.post("_sandbox/jobs").status == 500

    box.heal_aws()

    assert [dispatch(box, f"2027-01-17 {hour}:{minute}") for minute in (50, 55)] == [[worker], []]


@pytest.mark.dynamodb
def test_a_start_that_fails_holds_up_no_other_job(box):
    apply_at(box, "2027-01-17 03:00")
    box.fail_aws(THROTTLED, when=is_start, status=403)
    box.at("2027-01-17 09:00")

    box.post("_sandbox/jobs")
    box.sandbox.functions.wait_for_started()

    assert len(box.rows()) == 1  # the briefing, which is started last
    assert len(dispatch(box, "2027-01-17 09:01")) == 1


@pytest.mark.dynamodb
def test_a_first_slot_that_the_dispatcher_slept_through_is_caught_up(box):
    box.apply()

    assert dispatch(box, "2027-01-13 11:00") == ["compose-morning-briefing"]
