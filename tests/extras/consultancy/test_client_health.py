from datetime import datetime, timedelta

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.consultancy.support import ago, cards, query_of, row, skipped, titles
from tests.support.pages import cell

WORKER, HARBOR = "score-client-health", "Harbor & Pine Outfitters"


def rating(reply, dimension, client=HARBOR):
    return cards(reply)[client]["dimensions"][dimension]["rating"]


def grade_in_notion(box, client=HARBOR):
    return cell(row(box, "clients", client), "Health Grade")


def publish_sla(box, data, agent="Inbox Manager"):
    box.ok("publish-snapshot", agent_name=agent, name="sla", status_value="complete", data=data)


def on_schedule(box, *workers):
    lines = [f'worker = "{worker}"' for worker in workers]
    box.apply(replace={line: f"{line}\nrun_on_schedule = true" for line in lines})


def test_hours_logged_lead_to_a_24_hour_deadline_and_the_briefing(box, add):
    acme = add("clients", "Acme", status="Active", retainer_hours=10)
    add("docs", "Brief", client=acme)
    add("github_items", "acme/site", type="Repo", client=acme, updated="2027-01-13")
    for name in ("Fix the form", "Renew the domain"):
        add("tasks", name, client=acme, due="2027-01-08")

    def score_and_route():
        for worker in ("audit-time-log", "audit-docs", WORKER):
            box.ok(worker, apply=True)
        box.clock.advance(minutes=2)
        email = {"id": "1", "labels": [], "client": "Acme", "received_at": "2027-01-13T14:00:00Z"}
        (route,) = box.ok("route-emails", agent_name="Inbox Manager", emails=[email])["routes"]
        due, received = map(datetime.fromisoformat, (route["reply_due_at"], email["received_at"]))
        return (
            grade_in_notion(box, "Acme"),
            (due - received) / timedelta(hours=1),
            route["priority"],
        )

    assert score_and_route() == ("🟡 Watch", 48, "normal")
    for day in ("2027-01-11", "2027-01-12"):
        add("time_log", "Rescue work", date=day, hours=6, client=acme)
    assert score_and_route() == ("🔴 At Risk", 24, "high")

    box.at("2027-01-13 09:00")
    briefing = "\n".join(box.lines(box.ok("compose-morning-briefing")["page_id"]))
    assert "Acme has used 12 of 10 retainer hours this month (120%)" in briefing
    assert "Acme is 🔴 At Risk" in briefing


def test_snapshots_past_48_hours_are_unavailable_and_the_grade_stays(box, consultancy):
    box.ok("audit-time-log")
    box.ok("audit-docs")
    box.clock.advance(hours=47)
    box.digest()
    assert rating(box.ok(WORKER), "hours") == "poor"
    box.clock.advance(hours=2)

    reply = box.ok(WORKER, apply=True)

    assert (rating(reply, "hours"), rating(reply, "docs")) == ("unavailable", "unavailable")
    assert (reply["status_value"], skipped(reply)) == ("partial", {"hours", "docs"})
    assert (reply["changes"], grade_in_notion(box)) == ([], "🟢 Healthy")


def test_an_agent_that_follows_its_instructions_gets_a_complete_scorecard(box, consultancy):
    box.ok("audit-time-log", apply=True)
    box.ok("audit-docs", apply=True)
    box.at("2027-02-01 10:00")
    box.digest()
    key = box.key_for("Client Health Scorecard")

    box.ok("start-agent-run", key)
    reply = box.ok(WORKER, key, apply=True)

    assert (reply["status_value"], skipped(reply)) == ("complete", set())


def test_a_scheduled_run_refreshes_both_snapshots_and_judges_the_month_that_ended(box, consultancy):
    on_schedule(box, WORKER)
    box.at("2027-02-01 10:00")
    box.digest()

    box.sandbox.run_due_jobs()

    assert box.ok("read-snapshot", name="hours")["agent_name"] == "Time Log Auditor"
    assert box.ok("read-snapshot", name="docs")["age_hours"] == 0
    assert not box.check("Time Log Auditor")["found"]
    digest = row(box, "docs", "🩺 Client Health Scorecard — 2027-02-01")
    assert "score" in "\n".join(box.lines(digest["id"]))
    assert cell(row(box, "clients", HARBOR), "Health Grade Date") == "2027-02-01"
    hours = cards(box.ok(WORKER))[HARBOR]["dimensions"]["hours"]
    assert hours == {"rating": "good", "reason": "20 of 20 hours used last month"}


def test_every_other_audit_can_run_on_its_agents_schedule(box, add):
    add("clients", "Acme")
    report = 'worker = "write-client-report"'
    lines = [f'worker = "audit-{each}"' for each in ("time-log", "github-items", "docs", "tasks")]
    scheduled = {line: f"{line}\nrun_on_schedule = true" for line in (*lines, report)}
    scheduled[report] += '\nworker_input = { client = "Acme" }'
    box.apply(replace=scheduled)

    for slot in ("15 17:00", "15 18:00", "18 08:30", "18 09:00"):
        box.at(f"2027-01-{slot}")
        box.sandbox.run_due_jobs()

    assert {
        "⏱️ Time Log Audit — 2027-01-15",
        "📊 VEP Weekly Activity Report — 2027-01-15",
        "🏡 Home & Life Weekly Digest — 2027-01-18",
        "🔍 Client Repo Audit — 2027-01-18",
        "📚 Docs Quick Scan — 2027-01-18",
    } <= {*titles(box), *titles(box, "home_docs")}


@pytest.mark.parametrize(("late", "level"), [(0, "good"), (1, "fair"), (2, "poor")])
def test_late_replies_come_from_the_sla_snapshot(box, add, late, level):
    add("clients", HARBOR, status="Active")
    publish_sla(box, {"clients": [{"client": HARBOR, "replies_due": 10, "replies_late": late}]})

    assert rating(box.ok(WORKER), "sla") == level


def test_an_sla_snapshot_in_another_form_is_unavailable_and_named(box, add):
    add("clients", HARBOR, status="Active")
    publish_sla(box, ["fine"])

    reply = box.ok(WORKER)

    assert (rating(reply, "sla"), "sla" in skipped(reply)) == ("unavailable", True)


def test_a_personal_agents_snapshot_never_reaches_the_scorecard(box, add):
    add("clients", HARBOR, status="Active")
    data = {"clients": [{"client": HARBOR, "replies_due": 10, "replies_late": 9}]}
    publish_sla(box, data, agent="Personal Ops Manager")

    assert rating(box.ok(WORKER), "sla") == "unavailable"


def test_partly_read_tasks_and_a_failed_sync_rate_neither_good_nor_bad(box, consultancy):
    box.digest(status_value="failed")
    box.notion.inject(Fault.INCOMPLETE, None, query_of(box, "tasks"))

    reply = box.ok(WORKER, refresh_snapshots=True, apply=True)

    assert skipped(reply) == {"tasks", "github", "retainer_perception"}
    assert reply["changes"] == []


@pytest.mark.parametrize(("days_ago", "level"), [((1, 8, 27), "good"), ((1, 2, 8, 28), "fair")])
def test_perception_takes_reports_in_three_weeks_of_four(box, add, days_ago, level):
    client = add("clients", HARBOR, status="Active", retainer_hours=10)
    add("github_items", "Fix", type="PR", client=client, updated="2027-01-13")
    for made in (ago(box, days=days) for days in days_ago):
        add("docs", f"📊 VEP Weekly Activity Report — {made:%Y-%m-%d}", made, client=client)

    assert rating(box.ok(WORKER), "retainer_perception") == level


def test_a_grade_that_its_column_cannot_take_is_not_claimed(box, consultancy):
    box.change_columns("clients", {"Health Grade": None})
    box.change_columns("clients", {"Health Grade": {"status": {}}})

    reply = box.ok(WORKER, refresh_snapshots=True, apply=True)

    assert (reply["changes"], skipped(reply)) == ([], {"write_grade"})
