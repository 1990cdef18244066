"""What the last briefing covered."""

from datetime import date, datetime

from pydantic import Field

from notion_fleet.base.store.record import Record
from notion_fleet.base.value import Value


class Coverage(Value):
    """A digest can come to light, or be edited, after the briefing that should have had it.

    So the next one looks back further, and skips what is covered.
    """

    until: datetime
    look_from: datetime
    covered: tuple[str, ...] = ()
    said: dict[str, dict[str, date]] = Field(default_factory=dict)  # see rules.Said; by agent id


class LastBriefing(Record):
    pk = "BRIEFING"
    day: date
    title: str
    delivery_id: str
    is_partial: bool = False
    coverage: Coverage
    coverage_before: Coverage  # what counts if this one is discarded
