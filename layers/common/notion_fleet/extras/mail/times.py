from datetime import datetime, timedelta

from notion_fleet.base.text import quoted
from notion_fleet.contract.time_input import required_time
from notion_fleet.runtime import Invocation

_CLOCK_SLACK = timedelta(minutes=5)


def past_time(invocation: Invocation, field: str, text: str | None) -> datetime:
    """Reads a time that must be past. One that is absent or in the future gives now."""
    if text is None:
        return invocation.now
    instant = required_time(field, text, invocation.fleet.tz, invocation.warnings)
    if instant > invocation.now + _CLOCK_SLACK:
        invocation.warn(f"{field}: {quoted(text)} is in the future, so now was used.")
        return invocation.now
    return instant
