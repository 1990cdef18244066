"""Notion's dates and times."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import DateRange

_ISO_8601 = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?")


def to_the_minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)


def is_whole_day(field: Field) -> bool:
    return len(field.string()) == len("YYYY-MM-DD")


def parse_instant(field: Field, zone: tzinfo = UTC) -> datetime:
    """Reads a time to the millisecond, in `zone` unless the text has an offset."""
    try:
        moment = datetime.fromisoformat(field.string())
    except ValueError:
        moment = None
    if moment is None or not _ISO_8601.fullmatch(field.value):
        field.refuse("a valid ISO 8601 date string")
    milliseconds = moment.microsecond // 1000
    return moment.replace(microsecond=milliseconds * 1000, tzinfo=moment.tzinfo or zone)


def parse_date_range(field: Field) -> DateRange:
    field.only("start", "end", "time_zone")
    start, end, time_zone = field["start"], field["end"], field["time_zone"]
    zone = _parse_zone(time_zone) if time_zone.filled else UTC
    instant = to_the_minute(parse_instant(start, zone))
    if end.filled and parse_instant(end, zone) < instant:
        end.refuse("after the start")
    return DateRange(
        start=_normalised(start, zone),
        end=_normalised(end, zone) if end.filled else None,
        time_zone=time_zone.value if time_zone.filled else None,
        instant=instant,
    )


def _normalised(field: Field, zone: tzinfo) -> str:
    if is_whole_day(field):
        return field.string()
    return to_the_minute(parse_instant(field, zone)).isoformat(timespec="milliseconds")


def _parse_zone(field: Field) -> tzinfo:
    try:
        return ZoneInfo(field.string())
    except (ZoneInfoNotFoundError, ValueError, OSError):
        field.refuse("an IANA time zone")
