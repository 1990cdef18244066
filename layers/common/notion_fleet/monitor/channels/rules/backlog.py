"""Folding the alerts that have piled up for a channel into what is true now."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from notion_fleet.base.text import counted
from notion_fleet.base.times import show_short
from notion_fleet.base.value import Value
from notion_fleet.monitor.channels.rules.alert import Alert, News, fits_one_alert

MOST_UNFOLDED = 5  # So few are easier to read as they were.


class Backlog(Value):
    """The alerts that a folded alert stands for."""

    since: datetime
    alerts: int = 1
    passed: int = 0  # This many pieces of news gave way to later ones.


def folded(waiting: Sequence[tuple[Alert, Backlog]], tz: ZoneInfo) -> tuple[Alert, Backlog] | None:
    """Keeps each topic's latest news and all one-off news. Gives None if that is too long."""
    all_news = [news for alert, _ in waiting for news in alert.news]
    latest: dict[str | News, News] = {news.topic or news: news for news in all_news}
    current = sorted(latest.values(), key=lambda news: news.is_recovery)
    # The last two lines of an alert that was folded before are a note that this one replaces.
    footers = (alert.footer[: -2 if each.alerts > 1 else None] for alert, each in waiting)
    footer = [line for lines in dict.fromkeys(footers) for line in lines]
    if not fits_one_alert(current, footer):
        return None
    backlog = Backlog(
        since=min(each.since for _, each in waiting),
        alerts=sum(each.alerts for _, each in waiting),
        passed=sum(each.passed for _, each in waiting) + len(all_news) - len(current),
    )
    passed = f" It leaves out {counted(backlog.passed, 'update')} that later ones replaced."
    note = (
        f"This is the latest from {backlog.alerts:,} alerts that have waited for this channel "
        f"since {show_short(backlog.since, tz)}.{passed if backlog.passed else ''}"
    )
    alert = Alert.of(current, is_urgent=any(alert.is_urgent for alert, _ in waiting))
    links = {link for each, _ in waiting for link in each.links}
    return alert.with_footer(footer, links).followed_by(note), backlog
