"""How one client rates on each dimension of its health, given data that can be trusted."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

from pydantic import NonNegativeInt

from notion_fleet.base.text import counted
from notion_fleet.base.times import day_of
from notion_fleet.base.value import Value
from notion_fleet.extras.audits.rules.evidence import Evidence
from notion_fleet.extras.audits.rules.repos import updated_at
from notion_fleet.extras.consultancy.rules.docs import ClientDocs
from notion_fleet.extras.consultancy.rules.tasks import days_overdue, is_finished
from notion_fleet.extras.consultancy.rules.time_log import ClientHours, percent
from notion_fleet.extras.consultancy.settings import thresholds
from notion_fleet.notion.rows import Row

Level = Literal["good", "fair", "poor", "unavailable"]

REPORT_WEEKS = 4
_REPORTS_EXPECTED = 3  # one week in four may be a holiday
_VISIBLE_DAYS = 14
_MONTH_TOO_YOUNG_DAYS = 7


class Rating(NamedTuple):
    level: Level
    reason: str


class ClientReplies(Value):
    client: str  # its name, id or link
    replies_due: NonNegativeInt
    replies_late: NonNegativeInt


class SlaSnapshot(Value):
    clients: list[ClientReplies]


def unavailable(reason: str) -> Rating:
    return Rating("unavailable", reason)


def task_health(evidence: Evidence, tasks: Sequence[Row]) -> Rating:
    if not tasks:
        return unavailable("it has no tasks")
    still_open = [task for task in tasks if not task.is_done]
    late = sum(days_overdue(evidence, task) > 0 for task in still_open)
    level = _by_misses(late, len(still_open), thresholds(evidence).overdue_poor_percent)
    return Rating(level, f"{late:,} of {counted(len(still_open), 'open task')} overdue")


def sla(evidence: Evidence, replies: ClientReplies | None) -> Rating:
    if replies is None or replies.replies_due == 0:
        return unavailable("the sla snapshot has no replies for it")
    due, late = replies.replies_due, replies.replies_late
    level = _by_misses(late, due, thresholds(evidence).late_replies_poor_percent)
    return Rating(level, f"{late:,} of {counted(due, 'reply', 'replies')} late")


def hours(evidence: Evidence, logged: ClientHours | None, day_of_month: int) -> Rating:
    if logged is None:
        return unavailable("it is not in the hours snapshot")
    if (retainer := logged.retainer_hours or 0) <= 0:
        return unavailable("it has no Retainer Hours")
    settings, used = thresholds(evidence), percent(logged.this_month, retainer)
    this_month = f"{logged.this_month:g} of {retainer:g} hours used this month"
    if used >= 100:
        return Rating("poor", this_month)
    if used >= settings.retainer_warning_percent:
        return Rating("fair", this_month)
    if day_of_month > _MONTH_TOO_YOUNG_DAYS:
        return Rating("good", this_month)

    # A month that has just begun says nothing, so the one that has ended is judged.
    used = percent(logged.last_month, retainer)
    level: Level = "poor" if used > 100 else "fair" if used < settings.underused_percent else "good"
    return Rating(level, f"{logged.last_month:g} of {retainer:g} hours used last month")


def docs(evidence: Evidence, activity: ClientDocs | None) -> Rating:
    if activity is None:
        return unavailable("it is not in the docs snapshot")
    if activity.last_edited is None:
        return Rating("poor", "it has no docs")
    days = (evidence.today - activity.last_edited).days
    return Rating(_by_quiet(evidence, days), f"docs last edited {activity.last_edited}")


def github(evidence: Evidence, items: Sequence[Row]) -> Rating:
    latest = max(filter(None, (updated_at(evidence, item) for item in items)), default=None)
    if latest is None:
        return unavailable("it has no dated GitHub items")
    day = day_of(latest, evidence.zone)
    return Rating(_by_quiet(evidence, (evidence.today - day).days), f"GitHub last active {day}")


def retainer_perception(
    evidence: Evidence,
    client: Row,
    reports: Sequence[Row],
    tasks: Sequence[Row],
    items: Sequence[Row],
) -> Rating:
    """Rates how much of the work the client can see."""
    if (client.number("retainer_hours") or 0) <= 0:
        return unavailable("it has no Retainer Hours")
    ages = ((evidence.today - day_of(each.created_at, evidence.zone)).days for each in reports)
    weeks = len({age // 7 for age in ages} & set(range(REPORT_WEEKS)))
    since = evidence.now - timedelta(days=_VISIBLE_DAYS)
    finished = (task.edited_at for task in tasks if is_finished(task))
    moved = filter(None, (updated_at(evidence, item) for item in items))
    visible = sum(at >= since for at in (*finished, *moved))

    is_served = weeks >= _REPORTS_EXPECTED and visible > 0
    return Rating(
        "good" if is_served else "fair" if weeks or visible else "poor",
        f"reports in {weeks} of {REPORT_WEEKS} weeks, and "
        f"{counted(visible, 'finished task or GitHub update', 'finished tasks or GitHub updates')} "
        f"in {_VISIBLE_DAYS} days",
    )


def _by_misses(missed: int, of: int, poor_percent: float) -> Level:
    """Rates by the share missed. A single miss is never rated poor."""
    if missed == 0:
        return "good"
    return "poor" if missed > 1 and percent(missed, of) >= poor_percent else "fair"


def _by_quiet(evidence: Evidence, days: int) -> Level:
    quiet = thresholds(evidence).quiet_days
    return "good" if days < quiet else "fair" if days < 2 * quiet else "poor"
