import time
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta

from notion_fleet.base.clock import Clock


class SandboxClock(Clock):
    """A clock that can be set, and runs on from there."""

    def __init__(self) -> None:
        self._offset = timedelta()
        # This is the time skipped by this thread and by those that started it.
        self._skipped = ContextVar("skipped", default=0.0)
        # Below 1, pauses are that much shorter, while deadlines still count them in full.
        self.pace = 1.0

    def set(self, now: datetime) -> None:
        self._offset = now - datetime.now(UTC)

    def advance(self, **span: float) -> None:
        self._offset += timedelta(**span)

    def now(self) -> datetime:
        return datetime.now(UTC) + self._offset

    def monotonic(self) -> float:
        return time.monotonic() + self._skipped.get()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds * self.pace)
        self._skipped.set(self._skipped.get() + seconds * (1 - self.pace))
