"""Reading a time as mail headers, calendars, JavaScript and people write it.

The date, the clock and the zone are each taken out of the text, and whatever is left is reported.
A parser that skips what it does not know, as dateutil's does, is silently wrong instead.
"""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple

from notion_fleet.base.text import one_line, quoted
from notion_fleet.base.zones import abbreviations_of, find_zone

UNTIL = " → "  # Notion shows this between the ends of a range.

_LONGEST = 200
_YEARS = range(1970, 3000)  # Date arithmetic on these cannot overflow.
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "mon tue wed thu fri sat sun".split()  # noqa: SIM905

# Patterns are compiled on first use, since most times are ISO 8601 and need only the first.
_ISO = (
    r"\d{4}-?(\d\d-?\d\d|W\d\d-?\d)"
    r"([T ]\d\d(:?\d\d(:?\d\d([.,]\d+)?)?)?(Z|[+-](0\d|1[0-4])(:?[0-5]\d)?)?)?"
)
_EPOCH = r"(?!20\d\d[01]\d[0-3]\d)(\d{10})(\d{3}|\.\d+)?"  # 2027011308 is a date.
_ICALENDAR = r'^(?:DTSTART)?(?:;VALUE=[\w-]+)?(?:;?TZID="?([^":;]+)"?)?(?:;VALUE=[\w-]+)?:(.+)'
_BRACKETS = r"[(\[](?![AaPp][Mm][)\]])!?([^()\[\]]*)[)\]]"
_IANA_NAME = r"\b[a-z]{2,}(?:/[a-z][\w+-]*)+"
_YEAR_FIRST = r"(?<!\d)(\d{4})([-/.]|(?=\d{4}(?!\d)))(\d\d?)\2(\d\d?)(?!\d)"
_YEAR_LAST = r"\b(\d\d?)([-/.])(\d\d?)\2(\d{4})\b"
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_THEN_YEAR = r"\b(?:[ ,./-]+(?P<year>\d{4})\b)?"
_WORDED = (
    rf"(?<![\w+-]){_DAY}(?: of)?[ ./-]*{_MONTH}{_THEN_YEAR}",
    rf"\b{_MONTH}[ ./-]*{_DAY}{_THEN_YEAR}",
)
_WEEKDAY = r"\b(mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b"
_SECOND = r"(?P<second>\d\d(?:[.,]\d+)?)"
_HALF = r" ?(?P<half>[ap])\.? ?m\b"
_CLOCKS = (
    rf"(?<![\d:.+-])T?(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?::{_SECOND})?)?{_HALF}",
    rf"(?<![\d:.+-])T?(?P<hour>\d\d?):(?P<minute>\d\d)(?::{_SECOND})?(?![\d:])",
    rf"\bT(?P<hour>\d\d)(?:(?P<minute>\d\d){_SECOND}?)?(?![\d:.])",
)
_AFTER_CLOCK = "\n"  # This marks where the time stood. A bare -10 is an offset only after it.
_OFFSET = (
    rf"(?:\b(?:GMT|UTC) ?|{_AFTER_CLOCK} *(?=[+-]\d\d))"
    r"([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?(?![\d:])"
)
_HOURS_RANGE = r" (\d\d?):\d\d ?-(\d\d)(?!\d)"
_FILLER = (
    r"\b(?:at|on|the|date|sent|local time)\b|[,;*`~\"'@|·•—\u2013]|(?<!\w)[.:_-]+|[.:_]+(?!\S)"
)


class TimeReading(NamedTuple):
    instant: datetime | None
    # Why there is no instant, or why it may be the wrong one. It reads on from the quoted text.
    problem: str | None = None
    is_guess: bool = False  # Some of the text was ignored, or could mean another time.


class _Unreadable(Exception):
    pass


def read_time(text: str, zone: tzinfo) -> TimeReading:
    """Never raises. A time that names no zone, and any date alone, is in `zone`.

    Of a range in Notion's form, this is the start.
    """
    try:
        return _read(_plain(text).partition(UNTIL)[0], zone)
    except _Unreadable as why:
        return TimeReading(None, str(why))
    except (ValueError, OverflowError):
        return TimeReading(None, "names a day or an hour that does not exist")


def is_date_alone(text: str, zone: tzinfo) -> bool:
    """Says whether it is a date with no time of day, which is read as its midnight."""
    instant = read_time(text, zone).instant
    is_midnight = instant is not None and instant.astimezone(zone).time() == time()
    return is_midnight and not re.search(r"\d:\d|\dT\d|\d ?[ap]\.?m|midnight|\d{9}", text, re.I)


def _plain(text: str) -> str:
    if len(text := one_line(text)) > _LONGEST:
        raise _Unreadable("is too long for a time")
    if text.isascii():
        return text
    # Browsers put narrow spaces, direction marks and real minus signs in their times.
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    return "".join(each for each in text if unicodedata.category(each) != "Cf")


def _read(text: str, home: tzinfo) -> TimeReading:
    if epoch := re.fullmatch(_EPOCH, text):
        return TimeReading(datetime.fromtimestamp(int(epoch[1]), UTC))
    if re.fullmatch(_ISO, text):
        stated, doubt = datetime.fromisoformat(text), None
    else:
        stated, doubt = _Parts(text, home).read()
    if stated.year not in _YEARS:
        raise _Unreadable(f"is in the year {stated.year}")
    local = stated.replace(tzinfo=stated.tzinfo or home)
    instant = local.astimezone(UTC)

    hours = re.search(_HOURS_RANGE, text)
    if hours and int(hours[1]) <= int(hours[2]) and instant != stated.replace(tzinfo=home):
        doubt = doubt or "could be a range of hours, but its end was read as an offset from UTC"
    if doubt:
        return TimeReading(instant, doubt, is_guess=True)
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        # Of two instants this is the earlier, which never makes data look fresher.
        return TimeReading(instant, f"falls in a clock change, and was read as {local:%H:%M %z}")
    return TimeReading(instant)


class _Parts:
    """A text from which each part is removed as it is recognised."""

    def __init__(self, text: str, home: tzinfo) -> None:
        if line := re.match(_ICALENDAR, text, re.IGNORECASE):
            text = f"{line[2]} [{line[1] or ''}]"
        self.home = home
        self.remarks = [each for each in re.findall(_BRACKETS, text) if each.strip()]
        self.rest = re.sub(_BRACKETS, " ", text)
        self.doubt: str | None = None

    def read(self) -> tuple[datetime, str | None]:
        zone_name = self._take(_IANA_NAME)
        days = self._numeric_days()
        clock = self._clock()
        day = self._on_the_weekday(days or [self._worded_day()])
        offset = _offset(self._take(_OFFSET)) if clock is not None else None
        words = one_line(re.sub(_FILLER, " ", self.rest, flags=re.IGNORECASE))
        if re.search(r"\d" if clock is None else r"\d:|\d ?[ap]\.?m\b", words, re.IGNORECASE):
            raise _Unreadable(f"has {quoted(words)} in it, which is not part of one time")

        abbreviation = re.findall(r"^([A-Z]{2,4}) ", words)  # As in `CT, as scheduled`.
        names = [*filter(None, [zone_name and zone_name[0], words]), *abbreviation, *self.remarks]
        wall = datetime.combine(day, clock or time())
        if offset:  # Mail and JavaScript follow an offset with the zone's name, in any language.
            self._ignore([words] if words and not re.fullmatch("[A-Z]{2,5}", words) else [])
            return wall.replace(tzinfo=offset), self.doubt
        stated = self._in_named_zone(wall, names)
        return (wall if clock is None else stated), self.doubt

    def _take(self, *patterns: str, leaving: str = " ") -> re.Match[str] | None:
        for pattern in patterns:
            if found := re.search(pattern, self.rest, re.IGNORECASE):
                self.rest = self.rest[: found.start()] + leaving + self.rest[found.end() :]
                return found
        return None

    def _numeric_days(self) -> list[date]:
        if found := self._take(_YEAR_FIRST):
            return [date(int(found[1]), int(found[3]), int(found[4]))]
        if not (found := self._take(_YEAR_LAST)):
            return []
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if found[2] == "." or first > 12:  # Nobody writes dots with the month first.
            return [date(year, second, first)]
        month_first = date(year, first, second)
        return [month_first] if second > 12 else sorted({month_first, date(year, second, first)})

    def _worded_day(self) -> date:
        if not (found := self._take(*_WORDED)):
            raise _Unreadable("has no day, month and four-digit year")
        # In `Wed Jan 13 15:00:00 CET 2027` the year stands apart.
        year = found["year"] or ((apart := self._take(r"(?<![\w+-])\d{4}\b")) and apart[0])
        if not year:
            raise _Unreadable("has no four-digit year")
        return date(int(year), _MONTHS.index(found["month"][:3].lower()) + 1, int(found["day"]))

    def _on_the_weekday(self, days: list[date]) -> date:
        if named := self._take(_WEEKDAY):
            fitting = [day for day in days if _WEEKDAYS[day.weekday()] == named[1][:3].lower()]
            if not fitting:
                self.doubt = f"has the wrong weekday, since {days[0]} is a {days[0]:%A}"
            days = fitting or days
        if len(days) > 1:
            raise _Unreadable(f"could be {days[0]} or {days[1]}")
        return days[0]

    def _clock(self) -> time | None:
        if not (found := self._take(*_CLOCKS, leaving=_AFTER_CLOCK)):
            return time(12) if self._take(r"\b(?:12 )?noon\b") else None
        hour, second = int(found["hour"]), float((found["second"] or "0").replace(",", "."))
        if half := found.groupdict().get("half"):
            if hour > 12 and half in "aA":
                raise ValueError
            hour = hour if hour > 12 else hour % 12 + (12 if half in "pP" else 0)
        return time(hour, int(found["minute"] or 0), int(second), int(second % 1 * 1e6))

    def _in_named_zone(self, wall: datetime, names: list[str]) -> datetime:
        """The first name that is a zone decides, and what follows a zone only remarks on it."""
        for position, name in enumerate(names):
            offset = _offset(
                re.fullmatch(_OFFSET, _AFTER_CLOCK + name if name[0] in "+-" else name)
            )
            if zone := offset or find_zone(name, self.home):
                self._ignore(names[:position])
                return self._in_season(wall.replace(tzinfo=zone), name.upper())
        self._ignore(names)
        return wall

    def _in_season(self, stated: datetime, name: str) -> datetime:
        """CST in July is a slip for CDT when a person writes it, and exact when a program does."""
        if stated.tzinfo is None or name not in abbreviations_of(stated.tzinfo):
            return stated
        for each in (stated, stated.replace(fold=1)):
            if each.tzname() == name:
                return each.replace(tzinfo=timezone(each.utcoffset() or timedelta()))
        self.doubt = f"says {name} on a day of {stated.tzname()}, and was read as {stated.tzname()}"
        return stated

    def _ignore(self, words: list[str]) -> None:
        if words:
            self.doubt = f"has {quoted(' '.join(words))} in it, which is no known time zone"


def _offset(found: re.Match[str] | None) -> timezone | None:
    """GMT+0100 is an hour ahead of UTC, as everyone but POSIX means it."""
    if found is None:
        return None
    size = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return timezone(-size if found[1] == "-" else size)
