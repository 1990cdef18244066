"""A way in never drops bad news, or turns it good."""

import pytest

from tests.support.jobs import NAME, Job, rid


@pytest.fixture
def job(box):
    return Job(box)


@pytest.mark.parametrize(
    ("query", "then"),
    [
        *(({"status": each}, "failed") for each in ("down", "FAIL", "1", "degraded")),
        *(({key: "2"}, "failed") for key in ("exit_code", "exitcode", "rc")),
        ({"success": "false"}, "failed"),
        ({"error": "disk full"}, "failed"),
        ({"state": "run"}, "running"),
        ({"status": "up", "msg": "OK", "ping": ""}, "ok"),
        ({"_": "1799849100", "cb": "down", "error": "", "failed": "0"}, "ok"),
    ],
)
def test_what_a_query_says_of_the_outcome_counts(job, query, then):
    assert (job.ping(**query), job.state) == (200, then)


@pytest.mark.parametrize(
    "headers",
    [
        {"User-Agent": "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"},
        {"User-Agent": "Mozilla/5.0 (compatible; Discordbot/2.0)"},
        {"User-Agent": "TelegramBot (like TwitterBot)"},
        {"Sec-Purpose": "prefetch;prerender"},
    ],
)
def test_a_link_preview_closes_nothing(job, headers):
    job.ping("/fail")

    assert (job.ping(minutes=1, headers=headers), job.state) == (403, "failed")


def test_a_jobs_own_name_for_itself_is_no_link_preview(job):
    assert job.ping("/fail", headers={"User-Agent": "price-crawler/2.0 preview-builder"}) == 200


def test_log_lines_take_nothing_from_the_end_of_their_run_and_are_kept(job):
    job.apply(more="[pings]\nburst = 2\nper_minute = 1")
    job.ping("/start")

    logged = [job.ping("/log", content=f"line {n}: {'error' * (n == 1)}") for n in range(4)]

    assert (logged, job.ping("/1")) == ([200, 200, 429, 429], 200)
    (run,) = job.runs
    assert (run["output"], run["reason"]) == (
        "line 0: \nline 1: error",
        "Exit status 1: line 1: error",
    )


def test_the_end_of_a_started_run_passes_a_rate_that_is_used_up(job):
    job.apply(more="[pings]\nburst = 1\nper_minute = 1")

    assert [job.ping(each) for each in ("/start", "", "")] == [200, 200, 429]


@pytest.mark.parametrize(
    ("signals", "outcome"),
    [
        (("", "/start"), "success"),
        (("/1", "/log", "/start"), "failed"),
        (("/start", "/fail", ""), "failed"),
        (("/start", "", "/fail"), "failed"),
    ],
)
def test_the_signals_of_one_rid_are_one_run_in_any_order(box, job, signals, outcome):
    for signal in signals:
        job.ping(signal, 0.1, rid=rid(1), content="a line")
    box.clock.advance(hours=2)

    assert (job.outcomes, job.state) == ([outcome], "ok" if outcome == "success" else "failed")


def test_output_is_decoded_as_it_was_sent(job):
    charset = {"Content-Type": "text/plain; charset=iso-8859-1"}
    job.ping("/1", content="Datenträger voll".encode("latin-1"), headers=charset)

    assert job.runs[0]["reason"] == "Exit status 1: Datenträger voll"


def test_a_jobs_output_is_for_the_operator_and_that_job_alone(box, job):
    job.apply(more='[[agents]]\nname = "Other"')
    job.ping("/1", content="error: no such host db-7")

    def seen(**key):
        asked = (("get-run-history", {"agent_name": NAME}), ("get-fleet-status", {}))
        return ["db-7" in str(box.ok(worker, **key, **body)) for worker, body in asked]

    assert (seen(), seen(key=box.key_for(NAME))) == ([True, True], [True, True])
    assert seen(key=box.key_for("Other")) == [False, False]
