import pytest

from notion_fleet.monitor.alerts import health_step
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.monitor.steps import Phase, Step

BACKUP = """
[[agents]]
name = "Backup"
emoji = "💾"
digest_types = ["Backup"]
"""


def subjects(box):
    return [alert["subject"].removeprefix("notion-fleet: ") for alert in box.alerts]


def test_an_alert_gives_the_reason_the_digest_and_the_dashboard(box, monkeypatch):
    monkeypatch.setitem(box.sandbox.variables, "API_URL", box.sandbox.url)
    box.apply(BACKUP)
    written = box.digest("Backup", status_value="failed", summary="The disk\nis full.")

    box.tick()

    assert box.alerts[0]["message"].splitlines() == [
        "❌ Backup — failed: its run of Wed 2027-01-13 08:05 failed.",
        "“The disk is full.”",
        written["page_url"],
        "",
        "Times are America/Chicago. The dashboard:",
        f"{box.sandbox.url}/dashboard",
    ]


def test_a_digest_written_in_notion_gives_its_reason_too(box):
    box.apply(BACKUP)
    page = box.type_page("Backup — 2027-01-13", "Sync Status: ❌ Failed", "The disk is full.")

    box.tick()

    assert box.alerts[0]["message"].splitlines()[1:3] == ["“The disk is full.”", page["url"]]


def test_an_open_problem_is_repeated_daily_unless_acknowledged_or_paused(box):
    box.apply(BACKUP)
    box.digest("Backup", status_value="failed")
    for at in ("13 08:06", "14 08:01", "14 08:06", "14 20:00", "15 08:06"):
        box.tick(f"2027-01-{at}")
    assert subjects(box) == ["Backup failed", "Backup still failed", "Backup still failed"]

    box.ok("acknowledge-problem", agent_name="Backup", hours=30)
    box.tick("2027-01-16 14:00")
    assert len(box.alerts) == 3
    box.tick("2027-01-16 14:10")
    assert len(box.alerts) == 4

    box.ok("pause-agent", agent_name="Backup")
    box.tick("2027-01-20 08:00")
    assert len(box.alerts) == 4


def test_a_fault_of_our_own_is_repeated_daily(box):
    box.apply(BACKUP)
    box.notion.unshare(box.sandbox.databases["docs"])

    for at in ("13 08:06", "13 20:00", "14 08:06"):
        box.tick(f"2027-01-{at}")

    assert subjects(box) == ["Notion cannot be read"] * 2


def test_a_steps_own_news_is_sent_by_the_check_that_commits_it(box, monkeypatch):
    pending = [News(headline="80% of the budget", line="⚠️ Backup has used 80%.")]

    def step(check):
        if pending:
            check.invocation.store.commit(check.alert(pending.pop()))

    monkeypatch.setattr(health_step, "STEPS", [Step(Phase.JUDGE, "budgets", step)])

    box.tick()
    assert subjects(box) == ["80% of the budget"]
    box.tick()
    assert subjects(box) == ["80% of the budget"]


@pytest.mark.parametrize("then", ["a digest", "a new name", "its own page"])
def test_one_failure_is_told_once_however_it_is_reported_again(box, jobs, then):
    jobs.apply(Mail="")
    jobs.ping("Mail", "start")
    box.clock.advance(minutes=3)
    if then == "a new name":
        box.ok("write-agent-digest", agent_name="Mail", status_value="failed")
    elif then == "its own page":
        box.type_page("Mail — 2027-01-13", "Sync Status: ❌ Failed")
    box.clock.advance(minutes=2)
    jobs.ping("Mail", "1")
    jobs.run_started()
    assert jobs.news() == ["Mail failed"]

    if then == "a new name":
        jobs.apply(Post='aliases = "Mail"')
    if then != "its own page":
        box.clock.advance(hours=2)
        box.ok("write-agent-digest", agent_name="Mail", status_value="failed")
    box.recover()

    assert jobs.news() == []
