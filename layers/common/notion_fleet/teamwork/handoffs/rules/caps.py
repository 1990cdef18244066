"""The circuit breaker: whether a handoff is new, a repeat, or one too many."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from notion_fleet.base.text import counted
from notion_fleet.base.times import day_of
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Fleet
from notion_fleet.teamwork.handoffs.settings import HandoffLimits


class TaskAsked(Value):
    delivery_id: str
    at: datetime


class Hop(Value):
    """One accepted handoff."""

    id: str  # This is a fingerprint of its source, target, reason and item.
    source: str
    target: str
    at: datetime
    task: TaskAsked | None = None

    @property
    def is_to_an_agent(self) -> bool:
        return not self.target.startswith("@")


@dataclass(frozen=True)
class Repeat:
    of: Hop


@dataclass(frozen=True)
class Capped:
    why: str
    bounced: bool  # an item came back; otherwise a limit was reached


@dataclass(frozen=True)
class Accepted:
    pass


def window_start(fleet: Fleet, now: datetime) -> datetime:
    return now - timedelta(hours=fleet.settings(HandoffLimits).window_hours)


def remembered(hops: Sequence[Hop], fleet: Fleet, now: datetime) -> list[Hop]:
    """The hops that a later decision can still depend on."""
    horizon = min(window_start(fleet, now), now - timedelta(hours=25))
    return [hop for hop in hops if (hop.task.at if hop.task else hop.at) > horizon]


def decide(
    hop: Hop, by_source: Sequence[Hop], by_item: Sequence[Hop], fleet: Fleet
) -> Repeat | Capped | Accepted:
    limits, since = fleet.settings(HandoffLimits), window_start(fleet, hop.at)
    window = f"{limits.window_hours / 24:g} days"
    direction = [h for h in by_source if h.target == hop.target and h.at > since]
    trail = [h for h in by_item if h.at > since]
    today = [h for h in by_source if day_of(h.at, fleet.tz) == day_of(hop.at, fleet.tz)]

    # The two logs are not read at one instant, so a duplicate may be in only one of them.
    if same := next((h for h in (*direction, *trail) if h.id == hop.id), None):
        return Repeat(same)
    if any((h.source, h.target) == (hop.source, hop.target) for h in trail):
        return Capped("this item already went in this direction", bounced=True)
    if len(trail) >= limits.hops_per_item:
        return Capped(f"this item has already made {counted(len(trail), 'hop')}", bounced=True)
    if len(direction) >= limits.per_direction:
        made = counted(len(direction), "handoff")
        return Capped(f"{made} already went in this direction in {window}", bounced=False)
    if len(today) >= limits.per_source_per_day:
        made = counted(len(today), "handoff")
        return Capped(f"this agent has already made {made} today", bounced=False)
    return Accepted()


def latest_task(hop: Hop, by_source: Sequence[Hop]) -> TaskAsked | None:
    tasks = [h.task for h in by_source if h.target == hop.target and h.task]
    return max(tasks, key=lambda task: task.at, default=None)
