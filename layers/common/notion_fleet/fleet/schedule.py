"""When an agent is due. A slot is one scheduled time."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from itertools import islice, takewhile
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    Field,
    PlainSerializer,
    model_validator,
)

from notion_fleet.base.settings import CronLine, Section
from notion_fleet.base.times import INSTANT, day_of, minute_of, start_of, zone_named
from notion_fleet.base.value import Value

_AMOUNT = re.compile(
    r"(\d{1,6}(?:\.\d{1,3})?) *(m(?:in(?:ute)?s?)?|h(?:ou)?r?s?|d(?:ays?)?|w(?:eeks?)?)"
)
_MINUTES = {"m": 1, "h": 60, "d": 24 * 60, "w": 7 * 24 * 60}
_LONGEST_GAP = timedelta(days=3000)

ZoneName = Annotated[str, AfterValidator(lambda name: zone_named(name).key)]


def _calendar_line(line: str) -> str:
    from oncalendar import OnCalendar, OnCalendarError

    advice = 'write it as systemd does, such as "Mon..Fri 09:00"'
    try:
        times = list(islice(OnCalendar(line, datetime(2000, 1, 1, tzinfo=UTC)), 2))
    except OnCalendarError as error:
        raise ValueError(f"is no calendar line ({error}); {advice}") from None
    if not times:
        raise ValueError(f"never fires; {advice}")
    if times[1:] and times[1] - times[0] < timedelta(minutes=1):
        raise ValueError("fires more than once a minute, which is too often to judge")
    return line


def _interval(text: object) -> object:
    words = text.strip().lower() if isinstance(text, str) else ""
    if not re.fullmatch(rf"(?:{_AMOUNT.pattern} *)+", words):
        raise ValueError('is no interval; write one such as "6h", "90m" or "1d 12h"')
    minutes = sum(float(n) * _MINUTES[unit[0]] for n, unit in _AMOUNT.findall(words))
    if not 1 <= minutes <= 366 * _MINUTES["d"]:
        raise ValueError("must be from a minute to a year")
    return timedelta(minutes=minutes)


Interval = Annotated[
    timedelta,
    BeforeValidator(_interval),
    PlainSerializer(lambda span: f"{span / timedelta(minutes=1):g}m", when_used="json"),
]


class Recurrence(Section):
    """A cron line or a systemd calendar line. `every_weeks` thins it out, which neither can."""

    cron: CronLine | None = None
    on_calendar: Annotated[str, AfterValidator(_calendar_line)] | None = None
    every_weeks: Annotated[int, Field(ge=1, le=52)] = 1
    anchor: date | None = None
    until: AwareDatetime | None = None  # It has no slot after this.
    zone: ZoneName | None = None  # The default is the fleet's.
    digest_type: str | None = None  # The default is any of the agent's.

    @model_validator(mode="before")
    @classmethod
    def _from_line(cls, value: object) -> object:
        return {"cron": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.cron is None) == (self.on_calendar is None):
            raise ValueError('needs one of cron and on_calendar, such as cron = "0 9 * * MON"')
        if self.every_weeks > 1 and self.anchor is None:
            raise ValueError("needs a day on which it runs; add one, such as anchor = 2027-01-04")
        return self

    def runs_in_week_of(self, day: date) -> bool:
        if self.anchor is None:
            return True
        monday = self.anchor - timedelta(days=self.anchor.weekday())
        return (day - monday).days // 7 % self.every_weeks == 0


class Slot(Value):
    """One scheduled run, with the window in which a run counts for it."""

    at: datetime
    digest_type: str | None
    opens: datetime
    deadline: datetime
    cycle_began: datetime  # Data from before this time belongs to an earlier slot.

    def holds(self, instant: datetime) -> bool:
        return minute_of(self.opens) <= instant <= self.deadline


@lru_cache(maxsize=4096)  # Every health check asks again about the same slots.
def _nearest(line: Recurrence, zone: ZoneInfo, to: datetime, *, before: bool) -> datetime | None:
    zone = ZoneInfo(line.zone) if line.zone else zone
    if line.until and before:
        to = min(to, line.until + timedelta(seconds=1))
    if line.cron:
        times: Iterator[datetime] = CronSim(line.cron, to.astimezone(zone), reverse=before)
    else:
        times = (_calendar_before if before else _calendar_after)(line, to.astimezone(zone))
    for local in times:
        # In the hour that autumn repeats, cron can name a time on the wrong side.
        at = local.astimezone(UTC)
        if line.runs_in_week_of(local.date()) and (at < to if before else at > to):
            return None if line.until and at > line.until else at
    return None


def _calendar_after(line: Recurrence, start: datetime) -> Iterator[datetime]:
    from oncalendar import OnCalendar

    return OnCalendar(line.on_calendar or "", start)


def _calendar_before(line: Recurrence, end: datetime) -> Iterator[datetime]:
    """The library only goes forwards, so this looks back over ever longer spans."""
    span, upper = timedelta(minutes=2), end.astimezone(UTC)
    while span < _LONGEST_GAP:
        after = _calendar_after(line, (upper - span).astimezone(end.tzinfo))
        yield from reversed(list(takewhile(upper.__ge__, after)))
        span, upper = span * 2, upper - span


class SlotRange(Value):
    """Slots in a row. It holds their schedule, which may change before the range is read."""

    first: datetime
    last: datetime
    lines: tuple[Recurrence, ...] = ()
    zone: str = "UTC"
    every: timedelta | None = None
    typed_lines: tuple[Recurrence, ...] = ()  # Where one of these fires, an untyped line adds none.

    @property
    def schedule(self) -> "Schedule":
        return Schedule(self.lines, ZoneInfo(self.zone), every=self.every, anchor=self.first)

    def backwards(self) -> Iterator[datetime]:
        return takewhile(lambda at: at >= self.first, self.schedule.backwards(self.last))

    def count_by_day(self) -> dict[date, int]:
        if self.first == self.last and not self.typed_lines:
            return {day_of(self.first, ZoneInfo(self.zone)): 1}
        counts = self._counts(*self.lines, *self.typed_lines)
        return dict(counts - self._counts(*self.typed_lines) if self.typed_lines else counts)

    def _counts(self, *lines: Recurrence) -> Counter[date]:
        schedule = replace(self.schedule, recurrences=lines)
        return Counter(schedule.count_by_day(self.first, self.last))


@dataclass(frozen=True)
class Schedule:
    """`early` and `grace` shrink to fit between two slots. An agent's own figures do not."""

    recurrences: tuple[Recurrence, ...]
    zone: ZoneInfo
    early: timedelta = timedelta()
    grace: timedelta = timedelta()
    own_early: timedelta | None = None
    own_grace: timedelta | None = None
    # In place of recurrences, slots can come this far apart from the last run, which is `anchor`.
    every: timedelta | None = None
    anchor: datetime = datetime(2000, 1, 1, tzinfo=UTC)

    def slot_after(self, instant: datetime) -> datetime | None:
        if self.every:
            return self.anchor + self.every * (max((instant - self.anchor) // self.every, 0) + 1)
        slots = (_nearest(each, self.zone, instant, before=False) for each in self.recurrences)
        return min(filter(None, slots), default=None)

    def slot_before(self, instant: datetime) -> datetime | None:
        if self.every:
            steps = (instant - INSTANT - self.anchor) // self.every
            return self.anchor + self.every * steps if steps >= 0 else None
        slots = (_nearest(each, self.zone, instant, before=True) for each in self.recurrences)
        return max(filter(None, slots), default=None)

    def backwards(self, slot: datetime | None) -> Iterator[datetime]:
        """Gives that slot, and then those before it."""
        while slot:
            yield slot
            slot = self.slot_before(slot)

    def ranges(self, after: datetime, until: datetime) -> dict[str | None, SlotRange]:
        """Gives the slots of that period, for each digest type that has any."""
        ranges, typed = {}, tuple(line for line in self.recurrences if line.digest_type)
        for each in dict.fromkeys(line.digest_type for line in self.recurrences) or [None]:
            lines = tuple(line for line in self.recurrences if line.digest_type == each)
            own = replace(self, recurrences=lines)
            first, last = own.slot_after(after), own.slot_before(until + INSTANT)
            if first and last and first <= last:
                ranges[each] = SlotRange(
                    first=first,
                    last=last,
                    lines=lines,
                    zone=self.zone.key,
                    every=self.every,
                    typed_lines=() if each else typed,
                )
        return ranges

    def count_by_day(self, first: datetime, last: datetime) -> dict[date, int]:
        """Counts the slots from `first` to `last` without going through them."""
        counts, day = {}, day_of(first, self.zone)
        start = start_of(day, self.zone)
        while start <= last:
            end = start_of(day + timedelta(days=1), self.zone)
            if self.every:
                since = (max(start, first, self.anchor) - INSTANT - self.anchor) // self.every
                count = (min(end - INSTANT, last) - self.anchor) // self.every - since
            else:
                times = _times_of_day(self._day(start, end))
                count = bisect_right(times, last - start) - bisect_left(times, first - start)
            if count > 0:
                counts[day] = count
            day, start = day + timedelta(days=1), end
        return counts

    def _day(self, start: datetime, end: datetime) -> "_Day":
        shape: list[object] = []
        for line in self.recurrences:
            zone = ZoneInfo(line.zone) if line.zone else self.zone
            first = _nearest(line, self.zone, start - INSTANT, before=False)
            # A line in another zone has parts of two of its own days in this one.
            last = _nearest(line, self.zone, end, before=True) if line.zone or line.until else start
            offsets = (at.astimezone(zone).utcoffset() for at in (start, end))
            shape.append(first and last and first < end and (first - start, last - start, *offsets))
        return _Day(self.recurrences, self.zone, tuple(shape), start, end)

    def slots(self, after: datetime, until: datetime) -> Iterator[datetime]:
        slot = self.slot_after(after)
        while slot and slot <= until:
            yield slot
            slot = self.slot_after(slot)

    def opens(self, slot: datetime) -> datetime:
        if self.every:
            return slot - self.every
        if self.own_early is not None:
            return slot - self.own_early
        before = self.slot_before(slot)
        return slot - (min(self.early, (slot - before) / 2) if before else self.early)

    def deadline(self, slot: datetime) -> datetime:
        if self.own_grace is not None:
            return slot + self.own_grace
        return min(filter(None, (slot + self.grace, self.slot_after(slot))))

    def expected_at(self, at: datetime) -> list[Slot]:
        """Gives a slot for each digest type that is due then. A line that names none adds none."""
        eve, before, opens = at - timedelta(seconds=1), self.slot_before(at), self.opens(at)
        lines = (r for r in self.recurrences if _nearest(r, self.zone, eve, before=False) == at)
        types: list[str | None] = [*dict.fromkeys(r.digest_type for r in lines if r.digest_type)]
        began = min(opens, self.deadline(before)) if before else opens
        window = {"opens": opens, "deadline": self.deadline(at), "cycle_began": began}
        return [Slot(at=at, digest_type=each, **window) for each in types or [None]]

    def owed_after(self, run_at: datetime) -> datetime | None:
        """Gives the first slot that a run at this time does not count for."""
        if self.every:
            return run_at + self.every
        slot = self.slot_after(run_at)
        return self.slot_after(slot) if slot and self.opens(slot) <= run_at else slot

    def is_missed(self, slot: datetime, now: datetime) -> bool:
        return now > self.deadline(slot)

    def last_closed(self, now: datetime) -> datetime | None:
        """Gives the latest slot whose grace has run out."""
        slot = self.slot_before(now - (self.own_grace or timedelta()))
        return self.slot_before(slot) if slot and not self.is_missed(slot, now) else slot


@dataclass(frozen=True)
class _Day:
    """Days on which each line fires first at the same time, at the same offset, are alike."""

    recurrences: tuple[Recurrence, ...]
    zone: ZoneInfo
    shape: tuple[object, ...]
    start: datetime = field(compare=False)
    end: datetime = field(compare=False)


@lru_cache(maxsize=128)
def _times_of_day(day: _Day) -> list[timedelta]:
    slots = Schedule(day.recurrences, day.zone).slots(day.start - INSTANT, day.end - INSTANT)
    return [slot - day.start for slot in slots]
