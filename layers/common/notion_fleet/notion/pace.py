"""Sharing Notion's rate between background work and the requests that someone waits for.

Notion gives a connection 180 calls a minute. All background work together keeps to 120, by
booking its turns in the table, so that a request finds room without asking anyone.
"""

from collections import deque
from datetime import datetime, timedelta

from notion_fleet.base.clock import Deadline
from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import Store, StoreUnavailable
from notion_fleet.notion.errors import OutOfTime

_SECONDS_A_TURN = 0.5
_TURNS_A_BOOKING = 10
_FREE_TURNS = 20  # With these, a short job neither waits nor books a turn.
# All jobs together cannot book this far ahead, so a longer wait means a clock jump.
_LONGEST_QUEUE_SECONDS = 60


class BookedTurns(Record):
    pk = "RATE"
    until: datetime


class Pace:
    """Decides when one job may call Notion. The job's threads share it."""

    def __init__(self, store: Store) -> None:
        self._store, self._clock = store, store.deadline.clock
        began = self._clock.monotonic()
        self._epoch = self._clock.now() - timedelta(seconds=began)
        self._turns = deque([began] * _FREE_TURNS)
        self._paused_until = began

    def wait_for_turn(self, deadline: Deadline, *, is_retry: bool) -> None:
        """A retry keeps the turn of the call that Notion did not serve."""
        if not is_retry:
            turn = self._next_turn()
            try:
                self._wait_until(turn, deadline)
            except OutOfTime:
                self._turns.appendleft(turn)
                raise
        self._wait_until(self._paused_until, deadline)

    def pause(self, seconds: float) -> None:
        """A rate limit is the connection's, so every thread waits it out."""
        self._paused_until = max(self._paused_until, self._clock.monotonic() + seconds)

    def _wait_until(self, moment: float, deadline: Deadline) -> None:
        wait = moment - self._clock.monotonic()
        if wait > 0 and not deadline.wait(wait):
            raise OutOfTime("Notion's rate limit left no time to call it.", retry_after=wait)

    def _next_turn(self) -> float:
        try:
            return self._turns.popleft()
        except IndexError:
            pass
        try:
            start = self._store.until_committed(self._book)
        except StoreUnavailable:  # This job then paces itself without the others.
            start = self._clock.monotonic() + _TURNS_A_BOOKING * _SECONDS_A_TURN
        self._turns.extend([start] * (_TURNS_A_BOOKING - 1))
        return start

    def _book(self) -> float:
        """Gives the time from which the new turns may be used."""
        booked = self._store.get(BookedTurns.at()) or BookedTurns(until=self._epoch)
        now, free_from = self._clock.monotonic(), (booked.until - self._epoch).total_seconds()
        start = free_from if now < free_from < now + _LONGEST_QUEUE_SECONDS else now
        booked.until = self._epoch + timedelta(seconds=start + _TURNS_A_BOOKING * _SECONDS_A_TURN)
        self._store.commit(booked)
        return start
