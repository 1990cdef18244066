"""When an open item is brought up again: on days 3 and 6 by default, and from then on daily."""

from datetime import datetime

from notion_fleet.base.times import day_of
from notion_fleet.fleet.model import Fleet
from notion_fleet.reviews.rules.items import ReviewItem
from notion_fleet.reviews.settings import ReviewSettings


def age_days(item: ReviewItem, at: datetime, fleet: Fleet) -> int:
    """The day on which it was first raised is day 0."""
    return (day_of(at, fleet.tz) - day_of(item.first.at, fleet.tz)).days


def resurfaces(item: ReviewItem, last_briefing: datetime, now: datetime, fleet: Fleet) -> bool:
    days = range(age_days(item, last_briefing, fleet) + 1, age_days(item, now, fleet) + 1)
    return any(day in days for day in fleet.settings(ReviewSettings).resurface_days)


def needs_manual_review(item: ReviewItem, now: datetime, fleet: Fleet) -> bool:
    last_reminder = max(fleet.settings(ReviewSettings).resurface_days)
    return item.first.kind == "capped_handoff" or age_days(item, now, fleet) > last_reminder
