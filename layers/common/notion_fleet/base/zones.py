"""Time zones by the names that calendars, mail and people give them."""

from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_UTC = ("UTC", "UT", "GMT", "Z", "ZULU", "COORDINATED UNIVERSAL TIME")
# Mail defines some of these, and the rest have one common meaning. IST has three, so is left out.
_ABBREVIATIONS = {
    "America/New_York": ("EST", "EDT", "ET", "EASTERN", "EASTERN TIME", "EASTERN DAYLIGHT TIME"),
    "America/Chicago": ("CST", "CDT", "CT", "CENTRAL", "CENTRAL TIME", "CENTRAL DAYLIGHT TIME"),
    "America/Denver": ("MST", "MDT", "MT", "MOUNTAIN", "MOUNTAIN TIME", "MOUNTAIN DAYLIGHT TIME"),
    "America/Los_Angeles": ("PST", "PDT", "PT", "PACIFIC", "PACIFIC TIME", "PACIFIC DAYLIGHT TIME"),
    "America/Anchorage": ("AKST", "AKDT"),
    "Pacific/Honolulu": ("HST",),
    "Europe/London": ("BST",),
    "Europe/Berlin": ("CET", "CEST", "CENTRAL EUROPEAN TIME"),
    "Europe/Athens": ("EET", "EEST"),
    "Asia/Tokyo": ("JST",),
    "Australia/Sydney": ("AEST", "AEDT"),
    "Pacific/Auckland": ("NZST", "NZDT"),
}


def find_zone(name: str, home: tzinfo) -> tzinfo | None:
    """Reads an IANA name, a Windows name or an abbreviation, preferring those of `home`."""
    name = name.strip()
    upper = name.upper()
    if upper in _UTC:
        return UTC
    if upper in abbreviations_of(home):
        return home
    if upper.removesuffix(" TIME") == str(home).rpartition("/")[2].replace("_", " ").upper():
        return home  # An example is "Chicago time".
    key = next((key for key, names in _ABBREVIATIONS.items() if upper in names), None)
    key = key or _from_windows(upper)
    return _iana(key) if key else _iana(name) or _iana(name.title())


def abbreviations_of(zone: tzinfo) -> set[str | None]:
    """Gives the zone's names in winter and in summer, such as CST and CDT."""
    return {zone.tzname(datetime(2026, month, 1, tzinfo=zone)) for month in (1, 7)}


def _iana(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def _from_windows(upper: str) -> str | None:
    """Outlook's "Pacific Standard Time" is Los Angeles all year round."""
    if "TIME" not in upper:
        return None
    from tzlocal.windows_tz import win_tz  # It is rarely needed, so cold starts skip it.

    return next((key for name, key in win_tz.items() if name.upper() == upper), None)
