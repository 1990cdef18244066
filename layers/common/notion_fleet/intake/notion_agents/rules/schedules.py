"""Notion's triggers as the schedule of fleet.toml."""

from datetime import date, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from notion_fleet.base.times import FOREVER
from notion_fleet.fleet.schedule import Recurrence, Schedule
from notion_fleet.intake.notion_agents.rules.models import NotionAgent, TriggerSchedule

_MOST_RUNS = 10_000
_DAYS = {day[:2]: day for day in ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")}
# The SDK's types say only that a frequency is text.
_UNITS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}


def lines_of(agent: NotionAgent, zone: ZoneInfo, now: datetime) -> list[Recurrence] | None:
    """Gives the triggers that will still fire, or None if cron cannot express one of them."""
    schedules = [each.schedule for each in agent.triggers if each.enabled and each.schedule]
    try:
        ends = [(each, _end(each, zone)) for each in schedules]
        return [_recurrence(s).but(until=end) for s, end in ends if end is None or now < end]
    except (ValueError, LookupError):
        return None


def _end(given: TriggerSchedule, zone: ZoneInfo) -> datetime | None:
    if given.end is None:
        return None
    zone = ZoneInfo(given.timezone) if given.timezone else zone
    if given.end.end_at:
        is_a_day = len(given.end.end_at) == len("2027-01-31")
        return _instant(given.end.end_at + ("T23:59" if is_a_day else ""), zone)
    start = _instant(given.start_date or "", zone) - timedelta(seconds=1)
    slots = Schedule((_recurrence(given),), zone).slots(start, FOREVER)
    return max(islice(slots, min(given.end.occurrences or 0, _MOST_RUNS)))


def _instant(text: str, zone: ZoneInfo) -> datetime:
    instant = datetime.fromisoformat(text)
    return instant if instant.tzinfo else instant.replace(tzinfo=zone)


def _recurrence(given: TriggerSchedule) -> Recurrence:
    unit = _UNITS.get(given.frequency.lower(), given.frequency.lower())
    names = [_DAYS[each[:2].upper()] for each in given.weekdays]
    nth = [f"{name}{'L' if n == -1 else f'#{n}'}" for name in names for n in given.week_numbers]
    weekdays = ",".join(nth or names)
    monthdays = ",".join("L" if day == -1 else str(day) for day in given.monthdays)
    minute, every = given.minute or 0, given.interval
    if unit == "hour" and every > 0 and 24 % every == 0:
        hours = "*" if every == 1 else f"{(given.hour or 0) % every}-23/{every}"
        return Recurrence(cron=f"{minute} {hours} * * {weekdays or '*'}", zone=given.timezone)
    has_days = {"day": True, "week": weekdays, "month": monthdays or nth}[unit]
    if given.hour is None or not has_days or (every != 1 and unit != "week"):
        raise ValueError("is no cron line")
    return Recurrence(
        cron=f"{minute} {given.hour} {monthdays or '*'} * {weekdays or '*'}",
        every_weeks=every,
        anchor=date.fromisoformat((given.start_date or "")[:10]) if every > 1 else None,
        zone=given.timezone,
    )
