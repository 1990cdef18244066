"""A fleet with no database in Notion keeps its pages, and the dashboard shows them."""

import re
from html import unescape

import pytest

from notion_fleet.fleet.file import default_fleet_text
from notion_fleet.notion.content import heading, paragraph
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.outbox.delivery import send
from notion_fleet.outbox.rules import NewPage
from notion_fleet_sandbox.standin.faults import Fault
from tests.support.dashboard import signed_in

FLEET = """
[[agents]]
name = "Scout"
digest_types = ["Findings"]
[[agents]]
name = "Fixer"
[[agents]]
name = "Brief"
worker = "compose-morning-briefing"
"""
HTML = "<script>alert(1)</script>"


@pytest.fixture
def unset(box, monkeypatch):
    def without_databases():
        for layout in LAYOUTS.values():
            monkeypatch.setitem(box.sandbox.variables, layout.variable, "")
        box.clear_calls()

    return without_databases


@pytest.fixture
def bare(box, unset):
    unset()
    box.apply(FLEET)
    signed_in(box)
    yield box
    box.recover(ticks=1)
    status = box.ok("get-fleet-status")
    assert (status["problems"], status["waiting_deliveries"], box.notion.calls) == ([], 0, [])


def digest(box, **more):
    return box.ok("write-agent-digest", agent_name="Scout", status_value="ok", **more)


def followed(box, path, label):
    """The page that a link with that label leads to."""
    (link, *_) = re.findall(rf'href="([^"]*/page\?[^"]*)">[^<]*{label}', box.http.get(path).text)
    return box.http.get(unescape(link)).text


@pytest.mark.parametrize(
    "text", [None, default_fleet_text(), "format = 1"], ids=["none", "default", "empty"]
)
def test_a_new_fleet_is_healthy(box, unset, text):
    unset()
    if text:
        box.apply(text)
    box.tick()
    box.at("2027-01-13 09:00")
    box.ok("_sandbox/jobs")
    box.tick()

    status = box.ok("get-fleet-status")
    assert (status["healthy"], box.alerts, box.notion.calls) == (True, [], [])


def test_a_digest_is_a_recorded_run_whose_text_is_on_the_dashboard(bare):
    flag = {"description": f"Flag {HTML}", "task_link": "https://example.com/task"}
    replies = [digest(bare, scope="Every mailbox", flagged_items=[flag]) for _ in range(2)]

    for reply in replies:
        assert (reply["success"], reply["queued"], reply["error"]) == (True, False, None)
        assert (reply["page_url"], reply["warnings"]) == (None, [])
    assert len(bare.ok("get-run-history", agent_name="Scout")["runs"]) == 1
    page = followed(bare, "/dashboard/agent?name=Scout", r"\d\d:\d\d")
    assert "Every mailbox" in page
    assert 'href="https://example.com/task"' in page
    assert (HTML in page, HTML in unescape(page)) == (False, True)
    assert bare.check("Scout")["warnings"] == []


def test_a_review_leads_to_its_digest(bare):
    digest(bare, needs_review=["Renew the domain?"], scope="The registrar")

    assert "The registrar" in followed(bare, "/dashboard/reviews", "Source")


def test_a_handoff_needs_no_link_and_reaches_its_target(bare):
    sent = {"source_agent": "Scout", "target_agent": "Fixer", "escalation_reason": "Leaky tap"}
    first, again = (
        bare.ok("create-handoff-marker", create_task=True, source_digest_url=None, **sent)
        for _ in range(2)
    )

    assert (first["queued"], again["duplicate_prevented"]) == (False, True)
    assert "Source" not in first["handoff_block"]
    assert "Leaky tap" in bare.http.get("/dashboard").text
    (handed,) = bare.ok("start-agent-run", agent_name="Fixer")["handoffs"]
    assert handed["escalation_reason"] == "Leaky tap"


def test_a_snapshot_is_published(bare):
    sent = {"agent_name": "Scout", "name": "stock", "status_value": "ok", "data": {"taps": 3}}

    assert bare.ok("publish-snapshot", **sent)["warnings"] == []
    assert bare.ok("read-snapshot", name="stock")["data"] == {"taps": 3}
    assert "taps" in followed(bare, "/dashboard", "stock")


def test_the_briefing_is_written_once_and_read_on_the_dashboard(bare):
    digest(bare, needs_review=["Renew the domain?"])

    first, again = (bare.ok("compose-morning-briefing") for _ in range(2))

    assert (first["already_written"], again["already_written"]) == (False, True)
    assert any("Renew the domain?" in line for line in first["lines"])
    assert "Renew the domain?" in followed(bare, "/dashboard", "s briefing")
    bare.tick()
    assert bare.alerts == []


def test_the_weekly_report_is_read_on_the_dashboard_all_week(bare):
    digest(bare, usage={"dollars": 4})
    bare.at("2027-01-18 09:00")
    bare.ok("compose-morning-briefing")
    bare.at("2027-01-22 09:00")
    signed_in(bare)

    assert "1 run cost $4.00" in followed(bare, "/dashboard", "Weekly report")


def test_the_briefing_can_go_to_the_channels(bare):
    bare.apply("[briefing]\nto_channels = true\n" + FLEET)
    digest(bare, needs_review=["Renew the domain?"])

    titles = [bare.ok("compose-morning-briefing")["title"] for _ in range(2)]
    bare.recover()

    (alert,) = bare.alerts
    assert titles[0] in alert["subject"]
    assert "Renew the domain?" in alert["message"]


def test_any_page_that_is_sent_through_the_outbox_can_be_read(bare):
    page = NewPage(database="docs", title="Week 2", blocks=(heading("Costs"), paragraph("$4")))

    assert not send(bare.sandbox.operator.begin(10), "week-2", page, None).queued
    assert re.search("<h2[^>]*>Costs</h2>", followed(bare, "/dashboard", "Week 2"))
    assert bare.http.get("/dashboard/page?id=week-3").status_code == 404


def test_a_page_takes_a_sign_in(bare):
    digest(bare, scope="Every mailbox")
    (run,) = bare.ok("get-run-history", agent_name="Scout")["runs"]
    bare.http.cookies.clear()

    assert "Every mailbox" not in bare.http.get(f"/dashboard/page?id={run['delivery_id']}").text


def test_a_delivery_that_waits_for_no_notion_is_kept_and_is_not_stuck(box, unset, monkeypatch):
    box.apply(FLEET)
    box.notion.inject(Fault.UNAVAILABLE, times=None)
    assert box.post("write-agent-digest", {"agent_name": "Scout", "status_value": "ok"})["queued"]
    unset()
    box.notion.heal()
    box.tick("2027-01-13 12:00")

    (waiting,) = box.ok("list-deliveries")["deliveries"]
    assert (waiting["is_stuck"], waiting["needs_person"]) == (False, False)
    assert (box.ok("get-fleet-status")["healthy"], box.alerts) == (True, [])
    signed_in(box)
    assert "Findings" in followed(box, "/dashboard/agent?name=Scout", r"\d\d:\d\d")

    monkeypatch.undo()
    box.recover()
    assert len(box.rows()) == 1


def test_a_database_that_is_no_longer_set_is_told_once(box, unset):
    box.apply(FLEET)
    box.tick()
    unset()
    box.recover()

    assert [each["subject"] for each in box.alerts] == [
        "notion-fleet: The Docs database is no longer set"
    ]
