"""Tells of a digest database that was set and is no longer, since nothing else then fails."""

from contextlib import suppress
from typing import get_args

from notion_fleet.base.store.table import Conflict
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.monitor.steps import HealthCheck, Phase, Step
from notion_fleet.notion.layouts import LAYOUTS, DigestDatabase


def run(check: HealthCheck) -> None:
    invocation, state = check.invocation, check.last_check
    were_read = (name for name in state.read_until if name in get_args(DigestDatabase))
    gone = [name for name in were_read if not invocation.notion.has(name)]
    if not gone:
        return
    news = []
    for name in gone:
        del state.read_until[name]
        headline = f"The {LAYOUTS[name].title} database is no longer set"
        line = (
            f"⚠️ {headline}, so its digests are kept on the dashboard and not written to Notion. "
            f"If you did not mean that, set {LAYOUTS[name].variable} again."
        )
        news.append(News(headline=headline, line=line))
    with suppress(Conflict):  # Another check has told it.
        invocation.store.commit(state, check.alert(*news))


STEPS = [Step(Phase.ALERT, "the digest databases", run)]
