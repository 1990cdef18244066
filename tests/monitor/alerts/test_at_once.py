import pytest

from notion_fleet.monitor.alerts import telling
from notion_fleet.runtime import SEND_ALERTS
from tests.support.watching import SYNC, state


def test_a_failure_and_its_recovery_are_told_without_a_check(box, jobs):
    jobs.apply(Backup="")
    jobs.ping("Backup", "fail", b"Error: no space left")
    assert jobs.news() == []  # The request has only started it.

    jobs.run_started()
    assert jobs.news() == ["Backup failed"]
    assert "no space left" in box.alerts[0]["message"]
    assert f"{box.sandbox.url}/dashboard/" in box.alerts[0]["message"]
    box.clock.advance(seconds=11)
    jobs.ping("Backup")
    jobs.run_started()
    assert jobs.news() == ["Backup has recovered"]
    box.tick()
    assert jobs.news() == []


def test_a_digest_starts_its_alert_too(box, jobs):
    box.digest(status_value="failed", summary="GitHub answered 503")
    jobs.run_started()

    assert jobs.news() == [f"{SYNC} failed"]


@pytest.mark.parametrize("has_page", [False, True])
def test_notion_is_read_before_an_agent_that_writes_digests_is_told_missing(box, jobs, has_page):
    jobs.apply(Mail='schedule = "0 9 * * *"')
    box.at("2027-01-13 09:00")
    box.ok("write-agent-digest", agent_name="Mail", status_value="ok")
    box.tick("2027-01-14 09:55")
    box.at("2027-01-14 09:57")
    if has_page:
        box.type_page("Mail — 2027-01-14", "Sync Status: ✅ Complete")
    box.at("2027-01-14 10:00:02")

    box.sandbox.functions.invoke(SEND_ALERTS, {"agent_ids": [box.fleet.find("Mail").id]})
    box.tick()

    assert jobs.news() == ([] if has_page else ["Mail missing"])


def test_a_request_that_changes_no_problem_starts_nothing(box, jobs):
    jobs.apply(Backup="")
    starts = []
    for signal in ("start", "", "log", "", "fail", "start", "fail", "", ""):
        box.clock.advance(minutes=4)
        jobs.ping("Backup", signal)
        starts.append(len(box.sandbox.started_alerts))

    assert starts == [0, 0, 0, 0, 1, 1, 1, 2, 2]


def test_a_start_that_fails_costs_neither_the_report_nor_the_alert(box, jobs):
    jobs.apply(Backup="")
    box.fail_aws({"message": "No"}, when=lambda call: call.service == "lambda", status=403)

    jobs.ping("Backup", "fail")

    assert box.sandbox.started_alerts == []
    box.tick()
    assert jobs.news() == ["Backup failed"]


def test_what_follows_within_ten_seconds_is_merged_with_the_root_cause_first(
    box, jobs, monkeypatch
):
    jobs.apply(First="", Report='depends_on = "Load"', Other="", Load="")
    jobs.ping("First", "fail")
    jobs.run_started()
    waits = []

    def meanwhile(seconds):
        waits.append(seconds)
        for name in ("Other", "Load"):
            jobs.ping(name, "fail")
        jobs.run_started()
        assert jobs.news() == ["First failed"]
        box.clock.advance(seconds=seconds)

    monkeypatch.setattr(box.clock, "sleep", meanwhile)
    jobs.ping("Report", "fail")
    jobs.run_started()

    assert waits == [pytest.approx(8, abs=2)]
    (merged,) = box.alerts[1:]
    names = [line.split()[1] for line in merged["message"].splitlines() if line.startswith("❌")]
    assert sorted(names) == ["Load", "Other", "Report"]
    assert names.index("Load") < names.index("Report")


def test_a_check_that_is_overtaken_still_tells_the_rest_and_doubles_nothing(box, jobs, monkeypatch):
    jobs.apply(One="", Two="")
    jobs.ping("One", "fail")
    jobs.ping("Two", "fail")
    commit = telling.commit_updates

    def overtaken(*arguments):
        monkeypatch.undo()
        box.sandbox.functions.invoke(SEND_ALERTS, {"agent_ids": ["one"]})
        commit(*arguments)

    monkeypatch.setattr(telling, "commit_updates", overtaken)
    box.tick()

    assert jobs.news() == ["One failed", "Two failed"]


def test_a_job_that_fails_one_run_in_five_is_told_as_flapping_and_as_settled(box, jobs):
    jobs.apply(Poll='schedule = "* * * * *"')

    jobs.each_minute("Poll", ["", "", "", "", "fail"] * 24)
    assert jobs.news() == [*["Poll failed", "Poll has recovered"] * 2, "Poll is flapping"]
    assert state(box, "Poll") == "failed"
    jobs.each_minute("Poll", [""] * 36)
    assert jobs.news() == ["Poll has settled and recovered"]
    jobs.each_minute("Poll", ["fail"])
    assert jobs.news() == ["Poll failed"]


def test_flapping_hides_neither_a_lasting_failure_nor_another_kind_of_problem(box, jobs):
    jobs.apply(Poll='schedule = "* * * * *"')
    jobs.each_minute("Poll", ["", "fail"] * 4)
    assert jobs.news()[-1] == "Poll is flapping"

    jobs.each_minute("Poll", ["fail"] * 36)
    assert jobs.news() == ["Poll failed"]
    assert "stays down" in box.alerts[-1]["message"]
    jobs.each_minute("Poll", ["", "fail"] * 3)
    assert jobs.news()[-1] == "Poll is flapping"
    jobs.each_minute("Poll", [None] * 7)
    assert jobs.news() == ["Poll missing"]


def test_flapping_between_checks_is_seen_too(box, jobs):
    jobs.apply(Poll="")
    for _ in range(4):
        for signal in ("fail", "", "fail", ""):
            box.clock.advance(minutes=1)
            jobs.ping("Poll", signal)
        box.tick()

    assert jobs.news()[1:] == ["Poll is flapping"]


def test_alert_after_failures_counts_failures_and_misses_in_a_row_and_hides_no_state(box, jobs):
    jobs.apply(Poll='schedule = "* * * * *"\nalert_after_failures = 3')

    jobs.each_minute("Poll", ["", "fail", "fail", "", "fail", "", "", "fail"])
    assert (jobs.news(), state(box, "Poll")) == ([], "failed")
    assert not box.ok("get-fleet-status")["healthy"]
    jobs.each_minute("Poll", ["fail", "fail"])
    assert jobs.news() == ["Poll failed"]
    jobs.each_minute("Poll", [""])
    assert jobs.news() == ["Poll has recovered"]
    jobs.each_minute("Poll", ["fail", None, None, None])
    box.tick()
    assert jobs.news() == ["Poll failed (+1 more)"]


def test_a_job_that_only_pings_is_judged_while_notion_cannot_be_read(box, jobs):
    jobs.apply(Backup='schedule = "0 9 * * *"', Writer='digest_types = "Notes"')
    box.tick()
    box.notion.unshare(box.sandbox.databases["docs"])

    box.tick("2027-01-13 10:01")

    assert "Notion cannot be read" in box.alerts[-1]["message"]
    assert "Backup — missing" in box.alerts[-1]["message"]


def test_a_suspect_run_is_told_at_once_whatever_alert_after_failures_says(box, jobs):
    jobs.apply(Backup='failure_words = ["Traceback"]\nalert_after_failures = 3')

    jobs.ping("Backup", output=b"Traceback (most recent call last)")
    jobs.run_started()

    assert [subject.split()[:2] for subject in jobs.news()] == [["Backup", "suspect"]]
