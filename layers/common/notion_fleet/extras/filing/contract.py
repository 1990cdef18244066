"""What the filing workers' requests and replies share."""

import re
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Self

from pydantic import Field

from notion_fleet.base.times import day_of
from notion_fleet.contract.fields import Text
from notion_fleet.contract.time_input import required_time
from notion_fleet.contract.worker import Queueable
from notion_fleet.outbox.delivery import Outcome
from notion_fleet.runtime import Invocation

Name = Annotated[Text, Field(max_length=200)]


class Filed(Queueable):
    is_repeat: bool = Field(description="It was filed before, so nothing was added.")
    page_url: str | None = Field(description="Null while it is queued.")

    @classmethod
    def of(cls, invocation: Invocation, outcome: Outcome, **fields: Any) -> Self:
        if outcome.queued:
            invocation.warn(f"{outcome.cause} It is saved, and Notion gets it later.")
        return cls(queued=outcome.queued, page_url=outcome.page and outcome.page.url, **fields)


def read_day(invocation: Invocation, field: str, text: str) -> date:
    """Takes the day as written, with no zone conversion, since a flight's date is local."""
    if written := re.match(r"\s*(\d{4}-\d\d-\d\d)(?!\d)", text):
        with suppress(ValueError):
            return date.fromisoformat(written[1])
    zone = invocation.fleet.tz
    return day_of(required_time(field, text, zone, [], may_guess=False), zone)
