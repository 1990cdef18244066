"""Confirms provisional reply deadlines, and alerts once of each that is about to pass."""

from contextlib import suppress
from datetime import timedelta

from notion_fleet.base.store.table import Conflict
from notion_fleet.extras.mail.clients import Clients
from notion_fleet.extras.mail.reply_deadlines import open_deadlines
from notion_fleet.extras.mail.rules.deadlines import described
from notion_fleet.extras.mail.settings import MailSettings
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.monitor.steps import HealthCheck, Phase, Step
from notion_fleet.runtime import Invocation

_IN_ONE_ALERT = 50  # the next check has the rest


def _confirm_provisional(invocation: Invocation) -> None:
    """These mails were routed while the Clients database could not be read."""
    store, settings = invocation.store, invocation.fleet.settings(MailSettings)
    waiting = [r for r in open_deadlines(store, invocation.now) if r.deadline.is_provisional]
    if not (waiting and invocation.notion.has("clients")):
        return
    clients = Clients.read(invocation)
    for record in waiting if clients.is_current else ():
        client = clients.find(record.deadline.client_name)
        with suppress(Conflict):  # it was closed or routed again meanwhile
            if client and (deadline := record.deadline.for_client(client, settings)):
                record.has_alerted &= deadline.due_at <= record.deadline.due_at
                record.deadline = deadline
                store.commit(record)
            else:
                store.commit(delete=[record])


def run(check: HealthCheck) -> None:
    _confirm_provisional(check.invocation)
    store, fleet, now = check.invocation.store, check.invocation.fleet, check.invocation.now
    soon = now + timedelta(hours=fleet.settings(MailSettings).reply_alert_hours)
    near = [
        each
        for each in open_deadlines(store, now)
        if each.deadline.due_at <= soon and not each.has_alerted
    ][:_IN_ONE_ALERT]
    if not near:
        return
    news = []
    for each in near:
        each.has_alerted = True
        state = "overdue" if each.deadline.due_at < now else "due soon"
        line = f"⏰ {described(each.deadline, fleet, now)}"
        news.append(News(headline=f"A reply to a client is {state}", line=line))
    with suppress(Conflict):  # one was closed meanwhile; the next check alerts of the others
        store.commit(*near, check.alert(*news))


STEPS = [Step(Phase.JUDGE, "mail", run)]
