"""An agent that says "complete" and has stopped working."""

import asyncio
import random
import uuid
from datetime import timedelta

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from notion_fleet_local.embedded.output_tail import OutputTail
from notion_fleet_sandbox.standin.faults import Fault
from tests.support.dashboard import press, signed_in
from tests.support.jobs import NAME
from tests.support.notion_agents import Scout
from tests.support.pages import is_query, title_of

DAY = 24 * 60


def emails(job, *counts, **more):
    for count in counts:
        job.digest(minutes=DAY / 2, metrics={"emails": count}, **more)
    job.box.tick()


@pytest.fixture
def collapsed(job):
    emails(job, *[9, 12, 15, 12] * 4, version="a41f")
    emails(job, 0, 0, 0, version="c07e")


def test_metrics_come_by_digest_page_and_ping_and_from_what_we_know(box, job):
    job.start()
    tasks = {"created_tasks": [{"name": "Call"}]}
    sent = {"Emails read": "1,200", "drafts": 3, "mood": "fine"}
    reply = job.digest(minutes=2, metrics=sent, usage={"dollars": 0.4}, actions_taken=tasks)
    job.ping(minutes=DAY, metric=["rows:120", "lag:0.5"])
    box.clock.advance(days=1)
    box.type_page("Job — 2027-01-15", "Status: ✅ Complete", "**Metrics:** emails=7, drafts: 0")
    box.tick()

    assert "Metrics: emails_read=1200, drafts=3" in box.lines(reply["page_id"])
    assert reply["warnings"] == ['metrics: "mood" was left out, since it needs a number.']
    ours = {"tasks_created": 1, "cost": 0.4, "duration": pytest.approx(120, abs=3)}
    assert [run["metrics"] for run in job.runs] == [
        {"emails_read": 1200, "drafts": 3, **ours},
        {"rows": 120, "lag": 0.5},
        {"emails": 7, "drafts": 0, "tasks_created": 0},
    ]


@pytest.mark.parametrize(
    "sent", ['{"emails": 12}', "emails=12", [{"name": "emails", "value": 12}], {"Emails": "12"}]
)
def test_metrics_as_models_write_them(job, sent):
    job.digest(metrics=sent)

    assert job.runs[0]["metrics"]["emails"] == 12


def test_their_number_is_bounded(job):
    reply = job.digest(metrics={f"m{n}": n for n in range(500)})

    assert (len(job.runs[0]["metrics"]), "first 12" in reply["warnings"][0]) == (13, True)


def test_the_emails_that_it_routed_are_counted_once(box, job):
    job.start()
    for ids in ("ab", "bc"):
        box.ok("route-emails", agent_name=NAME, emails=[{"id": each, "labels": []} for each in ids])
    job.digest()

    assert [run["metrics"]["emails_routed"] for run in job.runs] == [3]


@pytest.mark.usefixtures("collapsed")
class TestACollapse:
    def test_it_is_unhealthy_told_and_degrades_its_readers(self, box, job):
        job.apply(more='[[agents]]\nname = "Brief"\nworker = "compose-morning-briefing"')
        box.digest("Brief", status_value="failed")

        assert job.told == [
            "❌ Job — suspect: 0 emails in 3 runs since Thursday; usually 9 to 15; "
            'just before, its version changed from "a41f" to "c07e".'
        ]
        assert (job.state, box.ok("get-fleet-status")["healthy"]) == ("suspect", False)
        assert "0 emails in 3 runs" in box.check(NAME)["data_completeness_notice"]
        lines = box.ok("compose-morning-briefing", apply=False)["lines"]
        assert lines[lines.index("Agents") + 1].startswith("🔎 Job — suspect: 0 emails")

    def test_it_lasts_until_a_normal_run(self, job):
        emails(job, *[0] * 20)
        assert "0 emails in 23 runs" in job.status["problem"]

        emails(job, 11)
        assert (job.state, job.told[-1]) == ("ok", "✅ Job has recovered.")

    @pytest.mark.parametrize("by_button", [False, True])
    def test_it_can_be_accepted_as_normal(self, box, job, by_button):
        if by_button:
            signed_in(box)
            assert "This is normal now" in box.http.get(f"/dashboard/agent?name={NAME}").text
            press(box.http, "acknowledge", agent=NAME, hours=0, is_normal="true")
        else:
            box.ok("acknowledge-problem", agent_name=NAME, is_normal=True)
        assert job.state == "ok"

        emails(job, *[0] * 8)
        assert job.state == "ok"

    def test_the_metric_can_be_opted_out(self, job):
        job.apply('ignore_metrics = ["Emails"]')
        emails(job, *[0] * 4)

        assert job.state == "ok"

    def test_its_page_has_charts_with_the_band_and_the_change(self, box):
        signed_in(box)
        page = box.http.get(f"/dashboard/agent?name={NAME}").text

        assert page.count("<b>Emails per run</b>") == page.count('class="band"') == 3
        assert "21 Jan: its version changed" in page


def test_it_says_while_it_is_still_learning(job):
    emails(job, *[12] * 13)
    assert (job.status["learning"], job.status["runs_learned"]) == (True, 13)

    emails(job, 12)
    assert job.status["learning"] is False


def test_each_kind_of_work_has_its_own_usual(job):
    job.apply('digest_types = ["Scan", "Cleanup"]')
    emails(job, *[100] * 14, doc_type="Scan")
    emails(job, 2, 3, 2, 3, doc_type="Cleanup")

    assert job.state == "ok"


@pytest.mark.parametrize(
    ("metrics", "problem"),
    [
        ({"emails": 1, "lag": 1199}, None),
        ({"emails": 0, "lag": 1}, "emails was 0 in its run of"),
        ({"emails": 1, "lag": 1200}, "expected lag < 1200"),
        ({"lag": 1}, "no emails was reported"),
    ],
)
def test_what_is_expected_is_judged_at_once(box, job, metrics, problem):
    job.apply('expect = ["emails >= 1", "lag < 1200"]')
    job.digest(metrics=metrics)

    assert (problem or "") in (job.status["problem"] or "")
    assert (job.state, box.check(NAME)["degraded"]) == (
        ("suspect", True) if problem else ("ok", False)
    )
    job.digest(minutes=5, metrics={"emails": 5, "lag": 5})
    assert job.state == "ok"


def test_a_metric_that_the_wrapper_sends_is_waited_for(job):
    job.apply('expect = "rows > 0"')
    job.ping("/start")
    job.digest()
    assert job.state == "ok"

    job.ping()
    assert job.state == "suspect"


def test_an_expectation_that_cannot_be_read_is_refused(job):
    with pytest.raises(Exception, match="is no comparison"):
        job.apply('expect = ["lots of emails"]')


def test_failure_words_count_in_output_logs_and_a_whole_summary(job):
    job.apply('failure_words = ["Permission denied"]')
    ways = (
        lambda: job.ping(content="cp: PERMISSION  DENIED\ndone"),
        lambda: (job.ping("/log", content="permission denied"), job.ping()),
        lambda: job.digest(summary="Fine. " * 100 + "Permission denied."),
    )
    for way in ways:
        job.ping(minutes=DAY, content="done")
        assert job.state == "ok"
        job.box.clock.advance(days=1)
        way()
        assert job.state == "suspect"


class TestEvidence:
    def rows_changed(self, box, job):
        box.recover(ticks=1)
        return job.runs[-1]["metrics"].get("rows_changed")

    @pytest.mark.parametrize("by_link", [False, True])
    def test_rows_made_or_edited_while_it_ran_but_for_ours(self, box, job, by_link):
        link = f"https://www.notion.so/{box.sandbox.databases['tasks'].replace('-', '')}?v=1"
        job.apply(f'writes_to = ["{link if by_link else "Tasks"}"]', more='[[agents]]\nname = "B"')
        old, _ = (box.type_page(each, database="tasks")["id"] for each in ("Edited", "Left"))
        job.start(10.5)
        box.notion.query_lag = timedelta(seconds=90)
        box.type_page("New", database="tasks")
        box.edit_page(old, icon={"type": "emoji", "emoji": "📌"})
        assert box.handoff(source_agent=NAME, target_agent="B")["task_created"]
        box.clear_calls()
        job.digest(minutes=0.2)
        assert not any(map(is_query, box.notion.calls))
        box.tick()
        box.clock.advance(minutes=2)
        box.type_page("Later", database="tasks")

        assert self.rows_changed(box, job) == 2

    def test_none_is_suspect_if_some_are_expected(self, box, job):
        job.apply('writes_to = "tasks"', 'expect = "rows_changed >= 1"')
        job.digest()

        assert job.state == "ok"
        assert (self.rows_changed(box, job), job.state) == (0, "suspect")

    def test_what_cannot_be_read_is_unknown_and_not_zero(self, box, job):
        job.apply('writes_to = "tasks"', 'expect = "rows_changed >= 1"')
        job.digest()
        box.notion.inject(Fault.UNAVAILABLE, None, is_query)
        for minutes in (5, 40):
            box.clock.advance(minutes=minutes)
            box.tick()

        assert (self.rows_changed(box, job), job.state) == (None, "ok")

    def test_a_link_that_leads_nowhere_counts_once_others_could_be_read(self, box, job):
        def created(url):
            tasks = {"created_tasks": [{"name": "Call", "notion_url": url}]}
            job.digest(minutes=DAY, actions_taken=tasks)
            box.tick()
            return job.state, job.runs[-1]["missing_tasks"], job.runs[-1]["unverified_tasks"]

        invented = f"https://www.notion.so/Call-{uuid.uuid4().hex}"
        real = box.type_page("Call", database="tasks")["url"]

        assert [created(each) for each in (invented, real, invented, real)] == [
            ("ok", 0, 1),
            ("ok", 0, 0),
            ("suspect", 1, 0),
            ("ok", 0, 0),
        ]


def test_the_timeline_has_each_kind_of_change_and_a_problem_names_the_last(box):
    scout = Scout(box)
    scout.digest(usage={"model": "gpt-4o", "input_tokens": 5})
    box.tick()
    steps = (
        lambda: scout.digest(summary="2", usage={"model": "gpt-5", "input_tokens": 5}),
        lambda: scout.agents.change(scout.id, name="Scout 2"),
        lambda: scout.apply("run_timeout_minutes = 5"),
        lambda: [box.ok(each, agent_name="Scout") for each in ("pause-agent", "resume-agent")],
        lambda: box.ok("add-note", agent_name="Scout", text="Shorter instructions"),
    )
    for step in steps:
        box.clock.advance(minutes=5)
        step()
        box.tick()
    box.digest("Scout", status_value="failed")

    changes = box.ok("get-run-history", agent_name="Scout")["changes"][::-1]
    assert [each["kind"] for each in changes] == ["model", "notion_edit", "apply", "pause", "note"]
    assert scout.status["problem"].endswith("just before, you noted “Shorter instructions”")


def test_a_personal_agents_note_stays_out_of_alerts(box, job):
    job.apply('database = "home_docs"')
    box.ok("add-note", agent_name=NAME, text="Added the biopsy reminders")
    job.digest("failed", 1)

    assert "a note was made" in job.told[0]
    assert "biopsy" not in str(box.alerts)


@pytest.mark.parametrize("action", ["/start", "/log", ""])
def test_a_coloured_failure_word_counts_early_in_any_pings_body(job, action):
    job.apply('failure_words = ["rate limit"]')
    job.ping(action, content=b"rate \x1b[1mlimit\x1b[0m\n" + b"copying\n" * 2000)
    if action:
        job.ping(minutes=1)

    assert (job.state, job.outcomes) == ("suspect", ["success"])


@pytest.mark.parametrize(("words", "state"), [('["rate limit"]', "suspect"), ("[]", "ok")])
def test_output_that_was_cut_off_cannot_rule_out_a_failure_word(job, words, state):
    job.apply(f"failure_words = {words}")
    tail = OutputTail("", tuple)
    tail.add(b"copying")
    tail.cut_off()

    job.ping(content=tail.as_utf8())

    assert job.state == state


def test_a_personal_agents_version_stays_out_of_alerts(box, job):
    job.apply('database = "home_docs"')
    job.digest(version="first")
    job.digest("failed", 60, version="with biopsy reminders")

    assert "its version changed" in job.told[0]
    assert "biopsy" not in str(box.alerts)
    assert "biopsy" in str(box.ok("get-run-history", agent_name=NAME)["changes"])


def test_a_work_agent_does_not_show_the_metrics_of_the_personal_one_that_had_its_name(box, job):
    job.apply('database = "home_docs"')
    job.digest(metrics={"biopsies": 2})
    box.apply('[[agents]]\nname = "Other"')
    box.clock.advance(days=1)
    job.apply()

    assert "biopsies" in str(box.ok("get-fleet-report"))
    assert "biopsies" not in str(box.ok("get-fleet-report", box.key_for(NAME)))


def test_a_personal_agents_metrics_are_named_only_to_the_operator(box, job):
    others = '[[agents]]\nname = "Brief"\nworker = "compose-morning-briefing"'
    job.apply('database = "home_docs"', more=others)
    for count in [*[9, 12, 15, 12] * 4, 0, 0, 0]:
        job.digest(minutes=DAY / 2, metrics={"biopsies": count})
    box.tick()

    asked = [("get-run-history", {"agent_name": NAME}), ("get-fleet-report", {})]
    key = box.key_for("Brief")
    seen = [box.ok(name, key, **body) for name, body in [*asked, ("get-fleet-status", {})]]
    seen += [box.alerts, box.rows("agent_registry")]
    for days in (0, 7):  # The second briefing writes the weekly report.
        box.clock.advance(days=days)
        box.ok("compose-morning-briefing")
    pages = [box.lines(row["id"]) for row in box.rows("docs")]
    assert ("a metric was 0" in job.told[0], "The dearest agent" in str(pages)) == (True, True)
    assert "biopsies" not in str([seen, pages]).lower()
    assert all("biopsies" in str(box.ok(name, days=30, **body)) for name, body in asked)


def test_the_report_compares_two_periods_and_is_written_weekly(box, job):
    brief = '[[agents]]\nname = "Brief"\nworker = "compose-morning-briefing"'
    box.at("2027-01-04 08:00")
    job.apply('schedule = "0 9 * * *"', more=brief)
    for day in (*range(4, 16), 17):
        box.at(f"2027-01-{day:02} 09:00")
        job.start()
        figures = {"metrics": {"emails": 10}, "usage": {"dollars": 1 if day < 11 else 2}}
        job.digest("failed" if day == 12 else "ok", 5 if day < 11 else 10, **figures)
    box.tick()

    now = box.ok("get-fleet-report", days=7)["agents"][0]
    names = ("runs", "on_time", "failures", "median_duration_seconds", "cost_dollars")
    assert [now[name] for name in names] == [6, 0.8571, 1, 600, 12]
    assert [now["previous"][name] for name in names] == [7, 1, 0, 300, 7]
    assert now["metrics"]["emails"] == {"total": 60, "cost_per_unit": 0.2}

    for day in (18, 18, 19):
        box.at(f"2027-01-{day} 08:00")
        box.ok("compose-morning-briefing")
    (page,) = (row for row in box.rows() if "Fleet report" in title_of(row))
    assert box.lines(page["id"])[2:] == [
        "Job",
        "Runs 6 (7), on time 86% (100%), failures 1 (0), median duration 10 min (5 min), "
        "cost $12.00 ($7.00)",
        "Emails 60 (70), each $0.20 ($0.10)",
    ]


@pytest.mark.parametrize("case", ["mail", "slow", "no tasks"])
def test_the_quiet_failures_are_told_within_three_days_through_a_real_mcp_client(box, job, case):
    hours = (7, 17) if case == "mail" else (8,)
    box.at("2027-01-13 18:00")
    job.apply(f'schedule = "0 {",".join(map(str, hours))} * * *"')
    headers, chance = {"Authorization": f"Bearer {box.key_for(NAME)}"}, random.Random(1)

    def run(is_broken):
        """Its minutes, and its digest."""
        tasks = [] if is_broken else [{"name": "Reply"}] * chance.randint(1, 3)
        cost = chance.uniform(0.27, 0.33) * (2.3 if is_broken else 1)
        return {
            "mail": (1, {"metrics": {"emails": 0 if is_broken else chance.randint(9, 15)}}),
            "slow": (40 if is_broken else chance.uniform(8, 10), {}),
            "no tasks": (
                1,
                {"actions_taken": {"created_tasks": tasks}, "usage": {"dollars": cost}},
            ),
        }[case]

    async def play(days, is_broken):
        async with httpx2.AsyncClient(headers=headers) as http:
            transport = streamable_http_client(f"{box.sandbox.url}/mcp", http_client=http)
            async with Client(transport) as client:
                for at in (f"2027-01-{day} {hour:02}:00" for day in days for hour in hours):
                    box.at(at)
                    minutes, digest = run(is_broken)
                    await client.call_tool("start-agent-run", {})
                    box.clock.advance(minutes=minutes)
                    await client.call_tool("write-agent-digest", {"status_value": "ok", **digest})
                    box.tick()

    asyncio.run(play(range(14, 28), is_broken=False))
    assert job.told == []
    asyncio.run(play(range(28, 31), is_broken=True))

    seen = {"mail": "0 emails in 3 runs", "slow": "it took 40 min", "no tasks": "it cost $0."}[case]
    assert any(f"suspect: {seen}" in line for line in job.told)
