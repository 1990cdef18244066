"""The sla snapshot, from the reply deadlines."""

from collections import Counter

from pydantic import JsonValue

from notion_fleet.extras.mail.records import ReplyOutcome
from notion_fleet.extras.mail.reply_deadlines import open_deadlines
from notion_fleet.extras.mail.rules.deadlines import SLA_WINDOW
from notion_fleet.runtime import Invocation


def _sla(invocation: Invocation) -> tuple[str, JsonValue] | None:
    store, fleet, now = invocation.store, invocation.fleet, invocation.now
    unanswered = [
        ReplyOutcome.of(each.deadline, now)
        for each in open_deadlines(store, now)
        if each.deadline.due_at < now and not each.deadline.is_provisional
    ]
    outcomes = [
        each
        for each in (*store.query(ReplyOutcome.since(now - SLA_WINDOW)), *unanswered)
        if not fleet.is_personal_text(each.agent_id, each.due_at, each.written_in)
    ]
    if not outcomes:
        return None
    due = Counter(each.client_id for each in outcomes)
    late = Counter(each.client_id for each in outcomes if each.is_late)
    names = {each.client_id: each.client_name for each in outcomes}
    clients: list[JsonValue] = [
        {"client": id_, "name": name, "replies_due": due[id_], "replies_late": late[id_]}
        for id_, name in names.items()
    ]
    return outcomes[-1].agent_id, {"clients": clients}


SNAPSHOTS = {"sla": _sla}
