"""Days in the life of the default fleet, played through the real handlers."""

import random
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any

from notion_fleet.base.times import day_of, start_of
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.runtime import fleet_of
from notion_fleet.wiring import CAPABILITIES
from notion_fleet_sandbox.sandbox import Sandbox
from notion_fleet_sandbox.standin.faults import Fault

Body = dict[str, Any]

_LABEL_RULES = (
    ("Newsletters", "Skip", ""),
    ("Receipts", "File", "Finance / Receipts"),
    ("Contracts", "Flag", ""),
)
_REVIEWS = {  # These are by days ago and hour.
    (8, 7): "Is the Larkspur invoice a duplicate of October's?",
    (2, 12): "Mail from an unknown sender mentions the Harbor contract",
}
_CREDITS = {"docs": 40, "home_docs": 15}  # This is what a run costs, by its agent's database.
_CHORES = ("Reply about the renewal", "Confirm Thursday's workshop", "Send the revised estimate")


def digest_body(agent: Agent, now: datetime, **changes: object) -> Body:
    """Gives a run with nothing to report, unless `changes` say otherwise."""
    return {
        "agent_name": agent.name,
        "agent_emoji": agent.emoji,
        "status_type": "sync",
        "status_value": "complete",
        "run_time_chicago": now.isoformat(timespec="seconds"),
        "scope": "Everything since the last run",
        "input_versions": "None",
        "flagged_items": [],
        "actions_taken": {"created_tasks": [], "updated_tasks": []},
        "summary": "Nothing new.",
        "needs_review": [],
        "escalations": [],
        "target_database": agent.database,
        "doc_type": agent.digest_types[0],
        **changes,
    }


def add_label_rules(sandbox: Sandbox) -> None:
    for label, action, destination in _LABEL_RULES:
        properties = {
            "Name": {"title": [{"text": {"content": label}}]},
            "Status": {"select": {"name": "Active"}},
            "Routing Action": {"select": {"name": action}},
            "Destination": {"rich_text": [{"text": {"content": destination}}]},
        }
        parent = {"database_id": sandbox.databases["label_registry"]}
        sandbox.notion.request("POST", "pages", {"parent": parent, "properties": properties})


def slots_between(fleet: Fleet, since: datetime, until: datetime) -> list[tuple[datetime, Agent]]:
    due = (
        (slot, agent)
        for agent in fleet.agents
        for slot in fleet.schedule_of(agent).slots(since, until)
        if not fleet.is_suspended(agent, slot)
    )
    # The briefing goes first, as it would, since it waits for no model.
    return sorted(due, key=lambda each: (each[0], not each[1].run_on_schedule))


def play(
    sandbox: Sandbox, until: datetime, script: Callable[[Agent, datetime], Body | None]
) -> None:
    """Runs every agent at its times. `script` gives a run's news, or none to skip the run."""
    fleet = fleet_of(None)
    for slot, agent in slots_between(fleet, sandbox.clock.now(), until):
        sandbox.clock.set(max(slot, sandbox.clock.now()))
        if agent.worker and agent.run_on_schedule:
            sandbox.tick()
            sandbox.call(agent.worker, agent.scheduled_request())
        elif (news := script(agent, slot)) is not None:
            for due in fleet.schedule_of(agent).expected_at(slot):
                kind = {"doc_type": due.digest_type} if due.digest_type else {}
                sandbox.call("write-agent-digest", digest_body(agent, slot, **kind | news))
    sandbox.clock.set(until)


def seed_month(sandbox: Sandbox) -> None:
    """Makes thirty days up to now, with a little of everything that can go wrong."""
    fleet, now, chance = fleet_of(None), sandbox.clock.now(), random.Random(11)
    today = day_of(now, fleet.tz)
    sandbox.clock.set(start_of(today - timedelta(days=30), fleet.tz))
    add_label_rules(sandbox)
    sandbox.tick()

    def script(agent: Agent, slot: datetime) -> Body | None:
        days_ago = (today - day_of(slot, fleet.tz)).days
        match agent.name, days_ago, slot.astimezone(fleet.tz).hour:
            case ("GitHub Insyncerator", 0 | 1 | 2, _) | ("Inbox Manager", 17, 12 | 17):
                return None
            case ("GitHub Insyncerator", 11, _) | ("Personal Ops Manager", 22, 7):
                return {"status_value": "failed", "summary": "The connection was refused."}
            case "GitHub Insyncerator", 3 | 19, _:
                return {"status_value": "partial", "summary": "12 of 14 repositories synced."}
            case "Inbox Manager", _, hour:
                if "extras.mail" in CAPABILITIES:
                    sandbox.call("route-emails", _mail(agent, slot, chance))
                # It goes on saying "complete" after a change has stopped its drafts.
                drafts, version = (chance.randint(9, 15), "a41f") if days_ago > 3 else (0, "c07e")
                news = {"metrics": {"drafts": drafts}, "version": version}
                return news | _triage(chance, _REVIEWS.get((days_ago, hour)))
            case "Personal Ops Manager", _, _:
                return {"metrics": {"emails": chance.randint(9, 15)}}
        return {}

    def with_usage(agent: Agent, slot: datetime) -> Body | None:
        news = script(agent, slot)
        return None if news is None else {"usage": {"credits": _CREDITS[agent.database]}} | news

    play(sandbox, now, with_usage)
    for handoff in _handoffs():
        sandbox.call("create-handoff-marker", handoff)
    sandbox.tick()
    sandbox.notion.inject(Fault.RATE_LIMITED_LONG)
    sandbox.call("create-handoff-marker", _handoff("Time Log Auditor", "Sam", "Approve 9 hours"))


def _mail(agent: Agent, slot: datetime, chance: random.Random) -> Body:
    labels = [["Newsletters"], ["Newsletters"], ["Receipts"], ["Contracts"], [], []]
    emails = [{"id": f"{slot:%j%H}-{n}", "labels": chance.choice(labels)} for n in range(12)]
    return {"agent_name": agent.name, "emails": emails}


def _triage(chance: random.Random, for_review: str | None) -> Body:
    tasks = [{"name": name} for name in chance.sample(_CHORES, chance.choice((0, 0, 1, 2)))]
    return {
        "actions_taken": {"created_tasks": tasks, "updated_tasks": []},
        "needs_review": [{"description": for_review}] if for_review else [],
        "usage": {"credits": 22 + 9 * len(tasks)},
    }


def _handoffs() -> Iterator[Body]:
    reasons = ("A dentist's bill came to work", "A school form is due", "Car insurance renews")
    for number, reason in enumerate(reasons, 1042):  # The manual's examples trace the first.
        item = {"item_key": f"message-{number}"}
        yield _handoff("Inbox Manager", "Personal Ops Manager", reason) | item


def _handoff(source: str, target: str, reason: str) -> Body:
    return {
        "source_agent": source,
        "target_agent": target,
        "escalation_reason": reason,
        "source_digest_url": "https://example.com/digest",
        "create_task": True,
    }
