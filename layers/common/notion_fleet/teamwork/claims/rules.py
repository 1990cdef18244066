"""Whether the run that made a claim got to the end of its work."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

from notion_fleet.base.value import Value
from notion_fleet.monitor.runs.rules.runs import Run, Start

Outcome = Literal["going", "finished", "interrupted"]


class ClaimingRun(Value):
    claimed_at: datetime
    started_at: datetime | None  # none if the run did not call start-agent-run
    takes_over: bool = False  # This run took the claim over from one that was interrupted.

    @classmethod
    def current(cls, start: Start | None, timeout: timedelta, now: datetime) -> "ClaimingRun":
        is_running = start is not None and now <= start.last + timeout
        return cls(claimed_at=now, started_at=start.last if start and is_running else None)

    def outcome(self, digests: Sequence[Run], timeout: timedelta, now: datetime) -> Outcome:
        """`digests` are the first two after the claim, since one may be an audit's."""
        deadline = (self.started_at or self.claimed_at) + timeout
        if digests and self._wrote(digests[0], deadline):
            parts = [digests[0], *(each for each in digests[1:] if each.concludes(digests[0]))]
            return "interrupted" if any(part.failure for part in parts) else "finished"
        return "interrupted" if now > deadline else "going"

    def _wrote(self, digest: Run, deadline: datetime) -> bool:
        """A later run's success says nothing of this one's work."""
        if digest.start and digest.start.last > self.claimed_at:
            return False
        return digest.start is not None or digest.arrived_at <= deadline
