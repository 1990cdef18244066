"""A few days of the default fleet. Every reply that it prints came from a real handler."""

import json
from datetime import datetime

from notion_fleet.base.times import show_short
from notion_fleet.fleet.file import default_fleet_text
from notion_fleet.fleet.model import Agent
from notion_fleet.notion.blocks import read_block
from notion_fleet.runtime import fleet_of
from notion_fleet.wiring import CAPABILITIES
from notion_fleet_local.cli.output import print_status, say
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.target import Json, Target
from notion_fleet_sandbox.github import OWNER, seed_github
from notion_fleet_sandbox.history import Body, add_label_rules, digest_body, play
from notion_fleet_sandbox.sandbox import Sandbox
from notion_fleet_sandbox.standin.github import Fault

_SYNC, _INBOX, _HOME = "GitHub Insyncerator", "Inbox Manager", "Personal Ops Manager"
_HANDOFF_FIELDS = ("task_created", "duplicate_prevented", "escalation_capped")


class Demo:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox, self.fleet = sandbox, fleet_of(None)
        self.api = Target(url=sandbox.url, key=sandbox.key)

    def play(self) -> None:
        say(
            "notion-fleet over HTTP, with moto for AWS and stand-ins for Notion and GitHub.", "bold"
        )
        self.sandbox.clock.set(self._time("2027-01-11 06:55"))
        add_label_rules(self.sandbox)
        self.sandbox.tick()
        if "extras.mail" in CAPABILITIES:
            self._mail()
        self._claims()
        self._handoffs()
        self._upstream()
        self._silence()
        if "extras.github" in CAPABILITIES:
            self._github()
        self._quiet_failure()
        say(
            "\nNext: `make sandbox`, or `notion-fleet sandbox --history`, has the dashboard.",
            "bold",
        )

    def _mail(self) -> None:
        self._scene("2027-01-11 07:00", "Rules route the mail before any model reads it")
        labels = ("newsletters", "Receipts", "Contracts", "Receipt")
        emails = [{"id": f"mail-{n}", "labels": [label]} for n, label in enumerate(labels, 1)]
        reply = self._show(
            "route-emails",
            {"agent_name": _INBOX, "emails": emails},
            *("bypass_rate", "pending_labels", "drift"),
        )
        for label, route in zip(labels, reply["routes"], strict=True):
            self._indented(f"{label} → {route['action']} {route['destination'] or ''}")

    def _claims(self) -> None:
        self._scene("2027-01-11 07:01", "Two agents see one event, in different zones")
        for agent, start in ((_INBOX, "2027-01-12T14:00-06:00"), (_HOME, "2027-01-12T20:00Z")):
            event = {"uid": "dentist@example.com", "starts_at": start}
            self._show("claim-item", {"agent_name": agent, "event": event}, "granted", "owner")

    def _handoffs(self) -> None:
        self._scene("2027-01-11 07:04", "Inbox Manager writes its digest and hands work over")
        review = [{"description": "Is the Larkspur invoice a duplicate?"}]
        digest = self._digest(_INBOX, needs_review=review, summary="Four emails triaged.")

        def hand_over(reason: str, *fields: str) -> None:
            body = {
                "source_agent": _INBOX,
                "target_agent": _HOME,
                "escalation_reason": reason,
                "source_digest_url": digest["page_url"],
                "create_task": True,
            }
            self._show("create-handoff-marker", body, *_HANDOFF_FIELDS, *fields)

        hand_over("A dentist's bill came to the work inbox", "handoff_block")
        self._scene("2027-01-11 07:05", "The same handoff again is deduplicated")
        hand_over("A dentist's bill came to the work inbox", "existing_task_url")
        self._scene("2027-01-11 07:06", "A second reason joins the open task; a third is capped")
        hand_over("A school form is due")
        hand_over("The car insurance renews", "needs_manual_review", "handoff_block")

        self._scene("2027-01-11 07:30", "A run with nothing to report leaves a heartbeat")
        self._digest(_HOME)

    def _upstream(self) -> None:
        self._scene("2027-01-11 08:00", "The GitHub sync is only partial")
        flagged = [{"description": "2 of 14 repos were rate-limited", "no_task_reason": "Retried"}]
        self._digest(_SYNC, status_value="partial", flagged_items=flagged)
        self.sandbox.tick()

        play(self.sandbox, self._time("2027-01-11 08:55"), lambda *_: {})
        self._scene("2027-01-11 08:55", "Client Repo Auditor checks its upstream, and is warned")
        fields = ("status", "run_time_age_hours", "degraded", "data_completeness_notice")
        self._show("check-upstream-status", {"agent_name": _SYNC}, *fields)

    def _silence(self) -> None:
        silent_from = self._time("2027-01-13 00:00")

        def script(agent: Agent, slot: datetime) -> Body | None:
            tasks = {"created_tasks": [{"name": "Reply about the renewal"}], "updated_tasks": []}
            if agent.name == _SYNC and slot > silent_from:
                return None
            return {"actions_taken": tasks} if agent.name == _INBOX else {}

        play(self.sandbox, self._time("2027-01-13 09:01"), script)
        self._scene("2027-01-13 09:01", "Two days on, the GitHub sync has gone silent")
        alert = self._new_alert()
        say(f"  Alert: {alert['subject']}", "cyan")
        self._indented(alert["message"])

        play(self.sandbox, self._time("2027-01-14 08:55"), script)
        self._scene("2027-01-14 09:00", "The morning briefing writes itself")
        self.sandbox.tick()
        briefing = self._show("compose-morning-briefing", {}, "title")
        for block in map(read_block, self.sandbox.notion.blocks(briefing["page_id"])):
            self._indented({"heading": "# ", "bullet": "  • "}.get(block.kind, "") + block.text)

        self._scene("2027-01-14 09:02", "notion-fleet status")
        print_status(self.api.ask("get-fleet-status"))

    def _github(self) -> None:
        github, apply = self.sandbox.github, {"apply": True}
        self._scene("2027-01-14 09:10", "The GitHub sync is handed to sync-github, with no model")
        seed_github(github, self.sandbox.clock.now())
        text = default_fleet_text().replace('"audit-github-items"', '"sync-github"', 2)
        apply_fleet(self.sandbox.operator, f'{text}\n[github]\nowner = "{OWNER}"')
        self.sandbox.forget_caches()
        self._show("sync-github", apply, "status_value", "summary", "rows_created")

        self._scene("2027-01-14 09:20", "A PR is merged, an issue deleted, and one repo is down")
        site = github.repos[0]
        github.edit(site.issues[2], state="closed", is_merged=True)
        github.delete(site.issues[3])
        github.faults.append(Fault("/billing/", 403))
        reply = self._show("sync-github", apply, "status_value", "data_completeness_notice")
        self._listed(reply["changes"])

        self._scene("2027-01-14 09:30", "The next run catches up, and the repos are audited")
        github.faults.clear()
        self._show("sync-github", apply, "status_value", "change_count")
        self._listed(self._show("audit-github-items", {}, "status_value")["findings"])

    def _quiet_failure(self) -> None:
        self._scene("2027-01-14 11:00", "Inbox Manager reads about 12 emails a run, and says so")
        inbox = self.fleet.find(_INBOX)
        assert inbox
        slots = self.fleet.schedule_of(inbox).slots(
            self.sandbox.clock.now(), self._time("2027-01-21")
        )
        for number, slot in enumerate(slots):
            self.sandbox.clock.set(slot)
            is_broken = slot > self._time("2027-01-20")
            news = {"metrics": {"emails": 0 if is_broken else 9 + number * 5 % 7}}
            body = digest_body(inbox, slot, **news, version="c07e" if is_broken else "a41f")
            self.sandbox.call("write-agent-digest", body)
        self._scene("2027-01-20 17:05", 'After a change it reads none, and still says "complete"')
        lines = self._new_alert()["message"].splitlines()
        self._indented(next(line for line in lines if f"{_INBOX} — suspect" in line))

    def _listed(self, findings: list[Json]) -> None:
        for finding in findings:
            self._indented(f"{finding['rule']}: {finding['description']}")

    def _new_alert(self) -> Json:
        self.api.ask("_sandbox/tick")
        return dict(self.api.ask("_sandbox/alerts")["alerts"][-1])

    def _digest(self, name: str, **changes: object) -> Json:
        agent = self.fleet.find(name)
        assert agent
        body = digest_body(agent, self.sandbox.clock.now(), **changes)
        return self._show("write-agent-digest", body, "title", "is_error_titled", "is_heartbeat")

    def _show(self, worker: str, body: Body, *fields: str) -> Json:
        status, reply = self.api.post(worker, json.dumps(body).encode())
        say(f"  POST /{worker} → {status}", "cyan")
        for field in fields:
            value = reply[field]
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            self._indented(f"{field}: " + text.replace("\n", "\n  "))
        return reply

    def _scene(self, at: str, title: str) -> None:
        self.sandbox.clock.set(self._time(at))
        say(f"\n{show_short(self._time(at), self.fleet.tz)}  {title}", "bold")

    def _indented(self, text: str) -> None:
        for line in text.splitlines():
            say(f"    {line}".rstrip())

    def _time(self, wall_time: str) -> datetime:
        return datetime.fromisoformat(wall_time).replace(tzinfo=self.fleet.tz)
