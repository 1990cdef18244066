"""A month of the fleet in docs/two-models.toml: two agents call as models, nine run on schedule."""

import io
from collections import Counter
from contextlib import closing
from datetime import date, timedelta

import pytest

from notion_fleet.base.links import notion_id
from notion_fleet.fleet.titles import digest_type_in
from notion_fleet_local.embedded.sqlite import SqliteTable
from notion_fleet_local.hosting.template import ROOT
from notion_fleet_sandbox.rows import RowMaker
from notion_fleet_sandbox.sandbox import Sandbox
from notion_fleet_sandbox.standin.github_json import SITE
from tests.support.box import KEY, Box
from tests.support.pages import cell, title_of

INBOX, PERSONAL = "Inbox Manager", "Personal Ops Manager"
MAIL_RUNS = {"07:00": INBOX, "07:30": PERSONAL, "12:00": INBOX, "17:00": INBOX, "17:30": PERSONAL}
DAYS = [date(2027, 1, 2) + timedelta(days=n) for n in range(31)]
HOLIDAY = date(2027, 1, 18)
CLIENTS = ("Acme", "Birch")


@pytest.fixture
def box(tmp_path):
    """On SQLite, since moto copies its table for every transaction."""
    logs = io.StringIO()
    with (
        closing(SqliteTable(tmp_path / "fleet.db")) as table,
        Sandbox(KEY, logs=logs, database=table) as sandbox,
        closing(Box(sandbox, logs)) as box,
    ):
        yield box


class Month:
    def __init__(self, box):
        self.box, self.add, self.github = box, RowMaker(box.sandbox), box.sandbox.github
        box.at(f"{DAYS[0]} 06:00")
        box.apply((ROOT / "docs" / "two-models.toml").read_text("utf-8"))
        self.keys = {name: box.key_for(name) for name in (INBOX, PERSONAL)}
        self.clients, self.repos = {}, {}
        self.add("docs", "Proposal", doc_type="Template", project=self.add("projects", "Studio"))
        for name in CLIENTS:
            self.onboard(name)
        box.tick()

    def onboard(self, name):
        client = self.add("clients", name, status="Active", retainer_hours=60)
        project = self.add("projects", f"{name} site", status="Active", client=client)
        repo = self.github.add_repo(f"birchworks/{name.lower()}")
        links = {"client": client, "project": project}
        url = f"{SITE}/{repo.full_name}"
        self.add("github_items", repo.full_name, type="Repo", repo=repo.full_name, url=url, **links)
        self.clients[name], self.repos[name] = client, repo
        self.add("docs", f"{name} brief", **links)

    def work(self, day):
        for name, client in self.clients.items():
            cells = {"date": str(day), "hours": 2, "billable": True, "rate": 150}
            self.add("time_log", "Work", client=client, **cells)
            if day.weekday() == 2:
                self.add("tasks", f"Ship {day}", client=client, status="Done")
                self.add("docs", f"Notes of {day}", client=client)
                self.github.add_issue(self.repos[name], f"Bug of {day}", state="closed")

    def read_mail(self, agent, day, time):
        box, key = self.box, self.keys[agent]
        due = box.ok("start-agent-run", key)["replies_due"]
        if due:
            box.ok("record-replies", key, replies=[{"id": each["id"]} for each in due])
        if time == "07:00" and day.weekday() < 5:
            emails = [{"id": f"{day}@{name}", "labels": [], "client": name} for name in CLIENTS]
            box.ok("route-emails", key, emails=emails)
        assert box.digest(agent, key).status == 200

    def play(self, day):
        weekly = {0: ["08:30"], 4: ["17:00", "18:00"]}.get(day.weekday(), [])
        jobs = ["08:00", "09:00", *weekly, *(["10:00"] if day.day == 1 else [])]
        # A problem stays open until its agent's next good run, so two checks a day meet each one.
        checks = ["11:30", "19:30"]
        for time in sorted({*MAIL_RUNS, *jobs, *checks}):
            self.box.at(f"{day} {time}")
            if time == "12:00" and day.weekday() < 5 and day != HOLIDAY:
                self.work(day)
            if time in MAIL_RUNS:
                self.read_mail(MAIL_RUNS[time], day, time)
            if time in jobs:
                self.box.sandbox.run_due_jobs()
            if time in checks:
                self.box.sandbox.tick()


@pytest.mark.slow
def test_a_month_ends_with_every_report_six_dimensions_and_no_false_alarm(box):
    month = Month(box)
    for day in DAYS:
        month.play(day)

    assert [alert["message"] for alert in box.alerts] == []
    assert [a.name for a in box.fleet.agents if not a.run_on_schedule] == [INBOX, PERSONAL]
    for agent in box.ok("get-fleet-status")["agents"]:
        history = box.ok("get-run-history", agent_name=agent["agent_name"], days=40)
        assert (agent["state"], history["missed_slots"]) == ("ok", [])
        assert {run["outcome"] for run in history["runs"]} == {"success"}
        if agent["agent_name"] != "Morning Briefing":
            assert not any(run["flagged_count"] for run in history["runs"]), agent["agent_name"]

    pages = [*box.rows(), *box.rows("home_docs")]
    assert Counter(filter(None, (digest_type_in(title_of(p)) for p in pages))).items() >= {
        ("Email Triage", 93),
        ("Personal Triage", 62),
        ("GitHub Sync", 31),
        ("Morning Briefing", 31),
        ("Client Repo Audit", 5),
        ("Home & Life Weekly Digest", 5),
        ("Time Log Audit", 4),
        ("VEP Weekly Activity Report", 4 * (len(CLIENTS) + 1)),
        ("Docs Quick Scan", 2),  # the third falls on the 1st, and gives way to the next
        ("Docs Cleanup Report", 1),
        ("Setup Template Freshness Report", 1),
        ("Client Health Scorecard", 1),
    }
    reports = (page for page in box.rows() if "Activity Report" in title_of(page))
    reported_on = Counter(notion_id(each) for page in reports for each in cell(page, "Client"))
    assert reported_on == {client.id: 4 for client in month.clients.values()}

    (scorecard,) = (page for page in pages if "Scorecard" in title_of(page))
    assert {
        f"{name} is 🟢 Healthy (score 100 on 6 dimensions; all good)" for name in CLIENTS
    } <= set(box.lines(scorecard["id"]))
