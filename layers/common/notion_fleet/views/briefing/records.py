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
    # This is by agent id. See rules.Said.
    said: dict[str, dict[str, date]] = Field(default_factory=dict)


class LastBriefing(Record):
    pk = "BRIEFING"
    day: date
    title: str
    delivery_id: str
    is_partial: bool = False
    coverage: Coverage
    coverage_before: Coverage  # This counts again if the briefing is discarded.
