"""The day's count of mail, and of how much of it rules decided."""

from collections.abc import Mapping, Sequence

from notion_fleet.base.text import fingerprint
from notion_fleet.extras.mail.records import RoutedMails, RoutingDay
from notion_fleet.extras.mail.rules.deadlines import plain_id
from notion_fleet.extras.mail.rules.labels import label_key
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation


def tally(
    invocation: Invocation, agent: Agent, by_rule: Mapping[str, bool], labels: Sequence[str]
) -> None:
    """`by_rule` says by mail id whether a rule decided. A mail counts once, as first routed."""
    store, today, now = invocation.store, invocation.today, invocation.now
    found = store.get_many([RoutingDay.at(today), RoutedMails.at(agent.id)])
    day = found[RoutingDay.at(today)] or RoutingDay(day=today)
    routed = found[RoutedMails.at(agent.id)] or RoutedMails(agent_id=agent.id, changed_at=now)
    marks = {fingerprint(plain_id(id_))[:12]: each for id_, each in by_rule.items()}
    known, had = set(routed.marks), (day.emails, len(day.labels))
    new = [each for mark, each in marks.items() if mark not in known]
    day.count(new, map(label_key, labels))
    if (day.emails, len(day.labels)) != had:
        routed.remember(marks, now)
        log = RunLog.read(invocation, agent)
        log.count("emails_routed", len(new))
        log.commit(day, routed)
