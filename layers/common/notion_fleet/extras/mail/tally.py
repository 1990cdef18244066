"""The day's count of mail, and of how much of it rules decided."""

from collections.abc import Mapping, Sequence

from notion_fleet.base.text import fingerprint
from notion_fleet.extras.mail.records import Decision, RoutedMails, RoutesOfDay, RoutingDay
from notion_fleet.extras.mail.rules.deadlines import plain_id
from notion_fleet.extras.mail.rules.labels import label_key
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation


def mail_mark(mail_id: str) -> str:
    return fingerprint(plain_id(mail_id))[:12]


def tally(
    invocation: Invocation, agent: Agent, decided: Mapping[str, Decision], labels: Sequence[str]
) -> None:
    """`decided` is by mail id. A mail counts once, as first routed."""
    store, today, now = invocation.store, invocation.today, invocation.now
    keys = RoutingDay.at(today), RoutedMails.at(agent.id), RoutesOfDay.at(today, agent.id)
    found = store.get_many(keys)
    day = found[keys[0]] or RoutingDay(day=today)
    routed = found[keys[1]] or RoutedMails(agent_id=agent.id, changed_at=now)
    routes = found[keys[2]] or RoutesOfDay(day=today, agent_id=agent.id)
    marks = {mail_mark(id_): each for id_, each in decided.items()}
    known, had = set(routed.marks), (day.emails, len(day.labels))
    new = [each.action != "reason" for mark, each in marks.items() if mark not in known]
    day.count(new, map(label_key, labels))
    noted = [routes] if routes.note(marks, known, now) else []
    if (day.emails, len(day.labels)) == had:
        store.commit(*noted)
        return
    routed.remember(marks, now)
    log = RunLog.read(invocation, agent)
    log.count("emails_routed", len(new))
    log.commit(day, routed, *noted)
