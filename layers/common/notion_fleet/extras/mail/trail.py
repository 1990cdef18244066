"""How a mail was routed, and what became of its reply deadline."""

from collections.abc import Iterator
from datetime import datetime

from notion_fleet.base.text import quoted
from notion_fleet.base.times import show_short
from notion_fleet.contract.trail import KEPT, Item, Step
from notion_fleet.extras.mail.records import ClosedDeadline, Decision, OpenDeadline, RoutesOfDay
from notion_fleet.extras.mail.rules.deadlines import deadline_id
from notion_fleet.extras.mail.tally import mail_mark
from notion_fleet.runtime import Invocation


def steps(invocation: Invocation, item: Item) -> Iterator[Step]:
    mark = mail_mark(item.key)
    routed = [
        Step("routed", each.at, day.agent_id, _described(each.decision))
        for day in invocation.store.query(RoutesOfDay.since(invocation.today - KEPT))
        for each in day.routed
        if mark in each.marks
    ]
    yield from routed
    yield from _replies(invocation, item, {step.agent_id: step.at for step in routed})


def _described(decision: Decision) -> str:
    if decision.action == "reason":
        return "No rule decided, so the agent was to read it."
    if decision.label:
        return f"The rule {quoted(decision.label)} said to {decision.action} it."
    by = "A personal rule" if decision.is_by_rule else "Its subject or an attachment"
    return f"{by} said to {decision.action} it."


def _replies(invocation: Invocation, item: Item, routed_at: dict[str, datetime]) -> Iterator[Step]:
    fleet = invocation.fleet
    ids = {a.id: deadline_id(a.id, item.key) for a in (*fleet.agents, *fleet.retired)}
    keys = (key for id_ in ids.values() for key in (OpenDeadline.at(id_), ClosedDeadline.at(id_)))
    found = invocation.store.get_many(keys)
    for agent_id, id_ in ids.items():
        if record := found[OpenDeadline.at(id_)]:
            deadline = record.deadline
            state = "was" if deadline.due_at < invocation.now else "is"
            due = f"{state} due {show_short(deadline.due_at, fleet.tz)}"
            text = f"A reply to {deadline.client_name} {due}, and none is recorded."
            yield Step("reply_due", routed_at.get(agent_id, deadline.received_at), agent_id, text)
        if (closed := found[ClosedDeadline.at(id_)]) and closed.replied_at:
            yield Step("replied", closed.replied_at, agent_id, "A reply was sent.")
        elif closed:
            yield Step("closed", closed.closed_at, agent_id, "Its reply deadline was closed.")
