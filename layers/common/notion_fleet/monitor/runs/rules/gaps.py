"""The times when notion-fleet could take no reports, so that no agent is blamed for them."""

from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from notion_fleet.base.times import show_short
from notion_fleet.base.value import Value
from notion_fleet.monitor.runs.rules.problems import Incident

_KEPT = 20


class Gap(Value):
    since: datetime
    until: datetime
    cause: str  # It follows "because".

    def describe(self, tz: ZoneInfo) -> str:
        since, until = show_short(self.since, tz), show_short(self.until, tz)
        return f"notion-fleet was not watching from {since} to {until}"


def with_gap(gaps: Iterable[Gap], new: Gap) -> tuple[Gap, ...]:
    """A gap that reaches into the new one becomes part of it."""
    earlier = []
    for gap in gaps:
        if gap.until < new.since:
            earlier.append(gap)
        elif gap.since < new.since:
            new = new.but(since=gap.since, cause=gap.cause)
    return (*earlier, new)[-_KEPT:]


def gap_behind(incident: Incident, gaps: Iterable[Gap]) -> Gap | None:
    """Gives the gap in which the missing report may have been lost."""
    found = (gap for gap in gaps if gap.since <= incident.known_at and incident.at <= gap.until)
    return next(found, None) if incident.is_silence else None
