"""Simulated time and concurrency. One thread runs at a time, so a seed decides everything."""

import heapq
import itertools
import threading
from datetime import timedelta

from notion_fleet.base.clock import Clock


class Scheduler(Clock):
    """A thread runs until it sleeps; then the one that is due first goes on."""

    def __init__(self, start):
        self._start, self._seconds = start, 0.0
        self._sleepers, self._order = [], itertools.count()
        self._errors = []

    def restart(self):
        self._seconds = 0.0

    def now(self):
        return self._start + timedelta(seconds=self._seconds)

    def monotonic(self):
        return self._seconds

    def sleep(self, seconds):
        turn = self._turn_in(seconds)
        self._pass_on()
        turn.acquire()

    def spawn(self, action, after=0.0):
        turn = self._turn_in(after)

        def run():
            turn.acquire()
            try:
                action()
            except BaseException as error:
                self._errors.append(error)
            self._pass_on()

        threading.Thread(target=run, daemon=True).start()

    def side_by_side(self, work, threads):
        ends = []

        def run():
            try:
                ends.append(work())
            except BaseException as error:
                ends.append(error)

        for _ in range(threads - 1):
            self.spawn(run)
        run()
        while len(ends) < threads:
            self.sleep(0.05)
        for error in filter(None, ends):
            raise error

    def run_until_idle(self):
        while self._sleepers:
            self.sleep(max(due for due, *_ in self._sleepers) - self._seconds)
        errors, self._errors = self._errors, []
        if errors:
            raise errors[0]

    def jump(self, seconds):
        assert not self._sleepers, "a jump would outrun the lease of a function that is alive"
        self._seconds += seconds

    def _turn_in(self, seconds):
        turn = threading.Lock()
        turn.acquire()
        heapq.heappush(self._sleepers, (self._seconds + seconds, next(self._order), turn))
        return turn

    def _pass_on(self):
        self._seconds, _, turn = heapq.heappop(self._sleepers)
        turn.release()
