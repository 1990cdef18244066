"""The month for which costs are added up."""

from datetime import date, datetime, timedelta

from notion_fleet.base.times import start_of
from notion_fleet.fleet.model import Fleet


def month_days(day: date) -> tuple[date, date]:
    """The first and the last."""
    first = day.replace(day=1)
    return first, (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)


def month_bounds(day: date, fleet: Fleet) -> tuple[datetime, datetime]:
    first, last = month_days(day)
    return start_of(first, fleet.tz), start_of(last + timedelta(days=1), fleet.tz)
