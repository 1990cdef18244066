"""A problem that keeps coming back is told once, and again when it has settled."""

from datetime import datetime, timedelta
from typing import Self

from notion_fleet.base.value import Value

OPENINGS, WITHIN = 3, timedelta(hours=1)
SETTLED_AFTER = timedelta(minutes=30)


class Recurrence(Value):
    """The recent past of one kind of problem with one piece of work."""

    opened_at: tuple[datetime, ...] = ()
    is_flapping: bool = False

    def opened(self, at: datetime) -> Self:
        times = tuple(sorted({*self.opened_at, at}))[-OPENINGS:]
        is_often = len(times) == OPENINGS and times[-1] - times[0] <= WITHIN
        return self.but(opened_at=times, is_flapping=self.is_flapping or is_often)

    def is_over(self, steady_since: datetime, now: datetime) -> bool:
        """Says whether it has settled, or is too old to count. A future time counts as too old."""
        return abs(now - steady_since) >= (SETTLED_AFTER if self.is_flapping else WITHIN)
