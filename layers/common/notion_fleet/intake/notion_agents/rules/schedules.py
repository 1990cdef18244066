"""Notion's triggers as the schedule of fleet.toml."""

from datetime import date

from notion_fleet.fleet.schedule import Recurrence
from notion_fleet.intake.notion_agents.rules.models import NotionAgent, TriggerSchedule

_DAYS = {day[:2]: day for day in ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")}
# The SDK's types say only that a frequency is text.
_UNITS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}


def schedule_of(agent: NotionAgent) -> list[Recurrence] | None:
    """None if some trigger cannot be written as a cron line."""
    try:
        return [_recurrence(t.schedule) for t in agent.triggers if t.enabled and t.schedule]
    except (ValueError, LookupError):
        return None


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
