"""One alert for each reply deadline that is about to pass."""

from contextlib import suppress
from datetime import timedelta

from notion_fleet.base.store.table import Conflict
from notion_fleet.extras.mail.reply_deadlines import open_deadlines
from notion_fleet.extras.mail.rules.deadlines import described
from notion_fleet.extras.mail.settings import MailSettings
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.monitor.steps import HealthCheck, Phase, Step

_IN_ONE_ALERT = 50  # the next check has the rest


def run(check: HealthCheck) -> None:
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
