"""Reading a time from a request, wherever a calendar has put its zone."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.text import bare, quoted
from notion_fleet.base.time_reading import read_time
from notion_fleet.base.times import show_time
from notion_fleet.contract.json_input import unquoted

_ZONE_KEYS = ("timezone", "tz", "tzid", "zone", "starttimezone")
_TIME_KEYS = ("datetime", "date", "start")  # Google, Outlook and Notion use these.


def with_zone_inside(sent: dict[str, Any], field: str) -> dict[str, Any]:
    """Moves a zone that was sent in a key of its own into the time's text."""
    zones = [value for key, value in sent.items() if bare(key) in _ZONE_KEYS]
    time = unquoted(sent.get(field), [])
    if isinstance(time, dict):
        inside = {bare(key): value for key, value in time.items()}
        zones = [*map(inside.get, _ZONE_KEYS), *zones]
        time = next(filter(None, map(inside.get, _TIME_KEYS)), time)
    zone = next(filter(None, zones), None)
    if zone and isinstance(time, str) and time.strip():
        time = f"{time} [{zone}]"
    rest = {key: value for key, value in sent.items() if bare(key) not in _ZONE_KEYS}
    return rest | {field: time} if field in sent else rest


def required_time(
    field: str, text: str, zone: ZoneInfo, warnings: list[str], *, may_guess: bool = True
) -> datetime:
    instant, problem, is_guess = read_time(text, zone)
    if instant is None or (is_guess and not may_guess):
        raise InvalidRequest(
            f"{field}: {quoted(text)} {problem}. Send ISO 8601, such as 2027-01-13T14:00:00-06:00."
        )
    if problem:
        warnings.append(f"{field}: {quoted(text)} {problem}. {show_time(instant, zone)} was used.")
    return instant
