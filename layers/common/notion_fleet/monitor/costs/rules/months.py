"""The month for which costs are added up. It starts on the day that the subscription renews."""

from calendar import monthrange
from datetime import date, datetime, timedelta

from notion_fleet.base.times import start_of
from notion_fleet.fleet.model import Fleet
from notion_fleet.monitor.runs.settings import CreditSettings

_DAY = timedelta(days=1)


def renewal_in(month: date, fleet: Fleet) -> date:
    """A calendar month that is too short for the day renews on its last."""
    day = fleet.settings(CreditSettings).month_starts_on
    return month.replace(day=min(day, monthrange(month.year, month.month)[1]))


def month_days(day: date, fleet: Fleet) -> tuple[date, date]:
    """Gives the first and the last day of the month that has this day."""
    first = renewal_in(day, fleet)
    if day < first:
        first = renewal_in(day.replace(day=1) - _DAY, fleet)
    return first, renewal_in(first.replace(day=1) + 31 * _DAY, fleet) - _DAY


def month_bounds(day: date, fleet: Fleet) -> tuple[datetime, datetime]:
    first, last = month_days(day, fleet)
    return start_of(first, fleet.tz), start_of(last + _DAY, fleet.tz)
