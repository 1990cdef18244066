from collections.abc import Container
from datetime import date
from typing import Annotated

from pydantic import Field

from notion_fleet.base.settings import Amount, Settings
from notion_fleet.extras.audits.rules.working_days import (
    WEEKDAYS,
    DaysOff,
    Place,
    Weekday,
    days_from,
    public_holidays,
)


class ListSettings(Settings):
    table = "audits"
    listed: Annotated[int, Field(ge=1, le=1000)] = 100  # entries in a list of a reply or a digest


class EvidenceSettings(Settings):
    table = "audits"
    active_statuses: tuple[str, ...] = ("Active", "In progress")
    sync_silence_hours: Amount = 24


class WorkingDays(Settings):
    table = "audits"
    working_days: tuple[Weekday, ...] = WEEKDAYS[:5]
    holidays: Place | None = None
    days_off: tuple[DaysOff, ...] = ()

    def between(self, first: date, last: date) -> list[date]:
        holidays = public_holidays(self.holidays) if self.holidays else ()
        free: list[Container[date]] = [holidays, *self.days_off]
        usual = (
            day for day in days_from(first, last) if WEEKDAYS[day.weekday()] in self.working_days
        )
        return [day for day in usual if not any(day in each for each in free)]
