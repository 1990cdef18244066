"""Showing times, and counting with them. Inside the program every instant is UTC."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

HISTORY = timedelta(days=400)  # Runs and their pages are remembered for this long.
INSTANT = timedelta(microseconds=1)  # No two times are closer.
FOREVER = datetime.max.replace(tzinfo=UTC)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("is no time zone; use a name such as Europe/Berlin") from None


def show_time(instant: datetime, zone: ZoneInfo) -> str:
    return f"{instant.astimezone(zone):%Y-%m-%d %H:%M} ({zone.key})"


def show_short(instant: datetime, zone: ZoneInfo) -> str:
    return f"{instant.astimezone(zone):%a %Y-%m-%d %H:%M}"


def day_of(instant: datetime, zone: ZoneInfo) -> date:
    return instant.astimezone(zone).date()


def start_of(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)


def minute_of(instant: datetime) -> datetime:
    """Notion rounds the times of pages down to the minute."""
    return instant.replace(second=0, microsecond=0)


def hours_between(earlier: datetime, later: datetime) -> float:
    return max((later - earlier) / timedelta(hours=1), 0.0)


def next_weekday(day: date) -> date:
    return day + timedelta(days={4: 3, 5: 2}.get(day.weekday(), 1))


def is_pending(until: datetime | None, now: datetime, longest: timedelta) -> bool:
    """Says whether a wait is still on. One that ends impossibly late came from a wrong clock."""
    return until is not None and now < until <= now + 2 * longest
