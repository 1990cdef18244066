"""What must not end, hide or invent a suspect problem."""

import uuid
from datetime import timedelta

import pytest

from tests.monitor.metrics.test_suspect import collapsed, emails
from tests.support.jobs import NAME, rid
from tests.support.pinging import Jobs
from tests.support.traces import chat, export, span, tool
from tests.support.watching import state

__all__ = ["collapsed"]

GOOD = "Sync Status: ✅ Complete"


@pytest.mark.usefixtures("collapsed")
class TestACollapse:
    def test_it_outlasts_a_new_name_and_is_not_told_again(self, box, job):
        box.apply(f'[[agents]]\nname = "Mail"\naliases = ["{NAME}"]')
        emails(job, 0)
        assert (state(box, "Mail"), len(box.alerts)) == ("suspect", 1)

        emails(job, 12)
        assert state(box, "Mail") == "ok"

    def test_other_work_does_not_end_it(self, job):
        job.apply('digest_types = ["Scan", "Cleanup"]')
        emails(job, 0, doc_type="Cleanup")

        assert job.state == "suspect"

    def test_an_old_digest_sent_again_does_not_end_it(self, job):
        emails(job, 12, run_time="2026-11-04T09:00:00Z")

        assert job.state == "suspect"


def test_an_old_page_does_not_meet_todays_expectation(box, job):
    job.apply('expect = "emails > 0"')
    emails(job, 0)
    box.clock.advance(minutes=5)
    box.type_page("Job — 2026-11-04", GOOD, "Metrics: emails=4")
    box.tick()

    assert (len(job.runs), job.state) == (2, "suspect")


def test_nor_does_a_run_that_started_first_and_ends_last(job):
    job.apply('expect = "rows > 0"')
    job.ping("/start", rid=rid(1))
    job.ping("/start", 5, rid=rid(2))
    job.ping("", 1, rid=rid(2), metric="rows:0")
    job.ping("", 1, rid=rid(1), metric="rows:5")

    assert job.state == "suspect"


def test_doing_nothing_in_a_pause_is_no_collapse(box, job):
    emails(job, *[12] * 14)
    box.ok("pause-agent", agent_name=NAME)
    emails(job, 0, 0, 0)
    box.ok("resume-agent", agent_name=NAME)

    assert (job.told, job.state) == ([], "ok")


def test_a_page_may_put_the_number_first(box, job):
    box.type_page("Job — 2027-01-13", GOOD, "**Metrics:** 1,200 emails read, 3 drafts.")
    box.tick()

    assert job.runs[0]["metrics"] == {"emails_read": 1200, "drafts": 3, "tasks_created": 0}


def test_a_good_run_that_a_wrong_clock_dated_ahead_hides_no_collapse(box, job):
    emails(job, *[12] * 14)
    now = box.clock.now()
    job.digest(minutes=30 * 24 * 60, metrics={"emails": 12})
    box.at(now)
    for _ in range(3):
        emails(job, 0)

    assert job.state == "suspect"


@pytest.mark.parametrize(
    ("count", "then"), [("rows", "ok"), ("retries", "suspect"), ("model_calls", "suspect")]
)
def test_only_more_work_done_explains_a_higher_cost(box, job, count, then):
    for size in (*[1] * 14, 4, 4, 4):
        job.digest(minutes=12 * 60, metrics={count: 5 * size}, usage={"dollars": size})
    box.tick()

    assert job.state == then


def test_failure_words_count_in_all_of_a_pages_summary(box, job):
    job.apply('failure_words = "permission denied"')
    box.type_page("Job — 2027-01-13", GOOD, "Summary", "Read mail.", "Drive: Permission denied")
    box.tick()

    assert job.state == "suspect"


def test_a_database_that_is_not_shared_is_told_once(box, job):
    job.apply(f'writes_to = "https://www.notion.so/{uuid.uuid4().hex}"')
    for _ in range(2):
        job.digest(minutes=60)
        box.recover(ticks=1)

    (alert,) = box.alerts
    assert (alert["subject"], job.state) == ("notion-fleet: Job's work cannot be checked", "ok")


class TestARunInSeveralReports:
    def test_the_metric_may_be_on_a_page_that_is_found_after_the_exit(self, box, job):
        job.apply('expect = "emails > 0"')
        job.ping("/start")
        box.clock.advance(minutes=2)
        box.type_page("Job — 2027-01-13", GOOD, "Metrics: emails=4")
        job.ping(minutes=1)
        Jobs(box).run_started()

        assert (job.told, job.state) == ([], "ok")

    @pytest.mark.parametrize("early_spans", [0, 1])
    def test_it_may_be_in_a_trace_that_follows_the_digest(self, box, job, early_spans):
        job.apply('expect = ["cost < 1", "tool_calls >= 1"]')
        key, began = box.key_for(NAME), box.clock.now() - timedelta(seconds=20)
        spans = [chat(2, began), tool(3, began), span(1, began, 20)]
        export(box.http, key, spans[:early_spans])
        job.digest()
        Jobs(box).run_started()
        export(box.http, key, spans)

        assert (job.told, job.outcomes) == ([], ["success"])

    def test_one_that_never_comes_is_told_by_the_check(self, box, job):
        job.apply('expect = "emails > 0"')
        job.ping()
        Jobs(box).run_started()
        assert job.told == []

        box.clock.advance(minutes=5)
        assert "no emails was reported" in job.told[0]

    def test_an_exit_that_never_comes_is_awaited_only_until_the_next_run(self, job):
        job.apply('expect = "emails > 0"')
        for _ in range(2):
            job.ping("/start", 120)
            job.digest(minutes=1)
        assert job.state == "suspect"

        job.ping(metric="emails:1,200")
        assert (job.state, job.runs[-1]["metrics"]["emails"]) == ("ok", 1200)


@pytest.mark.parametrize("actions", [[""], ["/log", "/log", ""]])
def test_a_failure_word_counts_though_it_is_not_in_the_output_that_is_kept(job, actions):
    job.apply('failure_words = "permission denied"')
    for action, first in zip(actions, ["Permission denied\n", "", ""], strict=False):
        job.ping(action, content=first + "copied a file\n" * 3000)

    assert job.state == "suspect"


def test_a_page_that_closed_a_broken_expectation_reopens_it_when_it_is_trashed(box, job):
    job.apply('expect = "emails > 0"')
    job.digest(metrics={"emails": 0})
    box.clock.advance(minutes=90)
    page = box.type_page("Job — 2027-01-13", GOOD, "Metrics: emails=4")
    box.recover(ticks=1)
    assert job.state == "ok"

    box.edit_page(page["id"], in_trash=True)
    box.recover(ticks=1)
    assert job.state == "suspect"
