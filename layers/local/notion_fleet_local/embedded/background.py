"""EventBridge's part, and Lambda's for jobs: work that no request waits for."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime

from cronsim import CronSim

_SECONDS_BEFORE_RETRIES = (60, 120)  # Lambda waits as long.

Work = Callable[[], object]


def next_firing(expression: str, after: datetime) -> datetime:
    """Reads an EventBridge `cron(...)`. That numbers weekdays differently, so use their names."""
    *fields, _year = expression.removeprefix("cron(").removesuffix(")").replace("?", "*").split()
    return next(CronSim(" ".join(fields), after.astimezone(UTC)))


class Background:
    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._threads: set[threading.Thread] = set()

    def on_schedule(self, expression: str, work: Work) -> None:
        """Runs it on its schedule, and at once, to catch up on the time when nothing ran."""

        def repeat() -> None:
            while not self._stopping.is_set():
                _succeeds(work)
                now = datetime.now(UTC)
                self._stopping.wait((next_firing(expression, now) - now).total_seconds())

        self._start(repeat)

    def every(self, seconds: float, work: Work) -> None:
        def repeat() -> None:
            while not self._stopping.is_set():
                _succeeds(work)
                self._stopping.wait(seconds)

        self._start(repeat)

    def once(self, work: Work) -> None:
        self._start(lambda: _succeeds(work))

    def with_retries(self, work: Work) -> None:
        def attempt() -> None:
            for pause in (*_SECONDS_BEFORE_RETRIES, 0):
                if _succeeds(work) or self._stopping.wait(pause):
                    return

        self._start(attempt)

    def stop(self, seconds: float) -> None:
        """Repeats nothing more, and waits that long for what is running."""
        self._stopping.set()
        ends = time.monotonic() + seconds
        while (running := list(self._threads)) and time.monotonic() < ends:
            running[0].join(ends - time.monotonic())

    def _start(self, work: Work) -> None:
        def run() -> None:
            self._threads.add(thread)
            is_listed.set()
            try:
                work()
            finally:
                self._threads.remove(thread)

        is_listed = threading.Event()
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        is_listed.wait()


def _succeeds(work: Work) -> bool:
    try:
        work()
    except Exception:  # It has logged the failure.
        return False
    return True
