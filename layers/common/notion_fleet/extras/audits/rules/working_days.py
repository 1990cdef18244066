"""The days on which the operator works: a week of their own, less holidays and days off."""

from collections.abc import Container
from datetime import date, timedelta
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from notion_fleet.base.value import Value

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def public_holidays(place: str) -> Container[date]:
    """`place` is a country's code, perhaps with a region's: US, or DE-BY."""
    from holidays import country_holidays  # It is slow to import, and most fleets never need it.

    country, _, region = place.upper().partition("-")
    return country_holidays(country, subdiv=region or None)


def _place(place: str) -> str:
    try:
        public_holidays(place)
    except NotImplementedError:
        raise ValueError('is no known place; use an ISO 3166 code: "US", "DE-BY"') from None
    return place


def _weekday(name: str) -> str:
    for weekday in WEEKDAYS:
        if len(name) >= 3 and weekday.startswith(name.capitalize()):
            return weekday
    raise ValueError('is no weekday; write its name, such as "Mon"')


Place = Annotated[str, AfterValidator(_place)]
Weekday = Annotated[str, AfterValidator(_weekday)]


class DaysOff(Value):
    """A date alone stands for a range of one day."""

    first: date = Field(alias="from")
    last: date = Field(alias="to")

    @model_validator(mode="before")
    @classmethod
    def _of_one_day(cls, entry: object) -> object:
        return entry if isinstance(entry, dict) else {"from": entry, "to": entry}

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.last < self.first:
            raise ValueError("ends before it begins; swap the two dates")
        return self

    def __contains__(self, day: object) -> bool:
        return isinstance(day, date) and self.first <= day <= self.last


def days_from(first: date, last: date) -> list[date]:
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]
