"""Whether the run that made a claim got to the end of its work."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

from notion_fleet.base.value import Value
from notion_fleet.monitor.runs.rules.runs import Run

Outcome = Literal["going", "finished", "interrupted"]


class ClaimingRun(Value):
    claimed_at: datetime
    started_at: datetime | None  # This is None if the run did not call start-agent-run.
    takes_over: bool = False  # This run took the claim over from one that was interrupted.

    @classmethod
    def current(cls, running: Sequence[Run], timeout: timedelta, now: datetime) -> "ClaimingRun":
        starts = (run.began_at for run in running if now <= run.began_at + timeout)
        return cls(claimed_at=now, started_at=max(starts, default=None))

    def outcome(self, runs: Sequence[Run], timeout: timedelta, now: datetime) -> Outcome:
        """`runs` are the first few that were stored after the claim."""
        deadline = (self.started_at or self.claimed_at) + timeout
        ended = next((run for run in runs if run.has_ended), None)
        if ended and self._is(ended, deadline):
            return "interrupted" if ended.failure else "finished"
        return "interrupted" if now > deadline else "going"

    def _is(self, run: Run, deadline: datetime) -> bool:
        """A later run's success says nothing of this one's work."""
        if run.started_at:
            return max(filter(None, (run.started_at, run.briefed_at))) <= self.claimed_at
        return run.arrived_at <= deadline
