"""When an agent is due. A slot is one scheduled time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim
from pydantic import AfterValidator, Field, model_validator

from notion_fleet.base.settings import CronLine, Section
from notion_fleet.base.times import zone_named
from notion_fleet.base.value import Value

ZoneName = Annotated[str, AfterValidator(lambda name: zone_named(name).key)]


class Recurrence(Section):
    """A cron line. Cron cannot say "every second week", so `every_weeks` thins it out."""

    cron: CronLine
    every_weeks: Annotated[int, Field(ge=1, le=52)] = 1
    anchor: date | None = None
    zone: ZoneName | None = None  # default: the fleet's
    digest_type: str | None = None  # default: any of the agent's

    @model_validator(mode="before")
    @classmethod
    def _from_line(cls, value: object) -> object:
        return {"cron": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_anchor(self) -> Self:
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
    cycle_began: datetime  # data from before this is an earlier slot's


@lru_cache(maxsize=4096)  # every health check asks again about the same slots
def _nearest(line: Recurrence, zone: ZoneInfo, to: datetime, *, before: bool) -> datetime | None:
    zone = ZoneInfo(line.zone) if line.zone else zone
    for local in CronSim(line.cron, to.astimezone(zone), reverse=before):
        # In the hour that autumn repeats, cron can name a time on the wrong side.
        at = local.astimezone(UTC)
        if line.runs_in_week_of(local.date()) and (at < to if before else at > to):
            return at
    return None


@dataclass(frozen=True)
class Schedule:
    """`early` and `grace` shrink to fit between two slots. An agent's own figures do not."""

    recurrences: tuple[Recurrence, ...]
    zone: ZoneInfo
    early: timedelta = timedelta()
    grace: timedelta = timedelta()
    own_early: timedelta | None = None
    own_grace: timedelta | None = None

    def slot_after(self, instant: datetime) -> datetime | None:
        slots = (_nearest(each, self.zone, instant, before=False) for each in self.recurrences)
        return min(filter(None, slots), default=None)

    def slot_before(self, instant: datetime) -> datetime | None:
        slots = (_nearest(each, self.zone, instant, before=True) for each in self.recurrences)
        return max(filter(None, slots), default=None)

    def slots(self, after: datetime, until: datetime) -> Iterator[datetime]:
        slot = self.slot_after(after)
        while slot and slot <= until:
            yield slot
            slot = self.slot_after(slot)

    def opens(self, slot: datetime) -> datetime:
        if self.own_early is not None:
            return slot - self.own_early
        before = self.slot_before(slot)
        return slot - (min(self.early, (slot - before) / 2) if before else self.early)

    def deadline(self, slot: datetime) -> datetime:
        if self.own_grace is not None:
            return slot + self.own_grace
        return min(filter(None, (slot + self.grace, self.slot_after(slot))))

    def expected_at(self, at: datetime) -> list[Slot]:
        """One for each digest type that is due then. A line that names none adds nothing."""
        eve, before, opens = at - timedelta(seconds=1), self.slot_before(at), self.opens(at)
        lines = (r for r in self.recurrences if _nearest(r, self.zone, eve, before=False) == at)
        types: list[str | None] = [*dict.fromkeys(r.digest_type for r in lines if r.digest_type)]
        began = min(opens, self.deadline(before)) if before else opens
        window = {"opens": opens, "deadline": self.deadline(at), "cycle_began": began}
        return [Slot(at=at, digest_type=each, **window) for each in types or [None]]

    def owed_after(self, run_at: datetime) -> datetime | None:
        """The first slot that a run at this time does not count for."""
        slot = self.slot_after(run_at)
        return self.slot_after(slot) if slot and self.opens(slot) <= run_at else slot

    def is_missed(self, slot: datetime, now: datetime) -> bool:
        return now > self.deadline(slot)

    def last_closed(self, now: datetime) -> datetime | None:
        """The latest slot whose grace has run out."""
        slot = self.slot_before(now - (self.own_grace or timedelta()))
        return self.slot_before(slot) if slot and not self.is_missed(slot, now) else slot
