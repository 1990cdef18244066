"""Time, behind one seam, so that the sandbox can set it."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from datetime import UTC, datetime


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def monotonic(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def side_by_side(self, work: Callable[[], None], threads: int) -> None:
        """Runs `work` in each. It is here since a simulated clock must know who else may sleep."""
        with ThreadPoolExecutor(max(threads, 1)) as pool:
            for running in [pool.submit(copy_context().run, work) for _ in range(threads)]:
                running.result()


@dataclass(frozen=True)
class Deadline:
    clock: Clock
    ends: float

    @classmethod
    def after(cls, seconds: float, clock: Clock) -> "Deadline":
        return cls(clock, clock.monotonic() + seconds)

    @property
    def remaining(self) -> float:
        return self.ends - self.clock.monotonic()

    def within(self, seconds: float) -> "Deadline":
        return Deadline(self.clock, min(self.ends, self.clock.monotonic() + seconds))

    def sooner_by(self, seconds: float) -> "Deadline":
        return Deadline(self.clock, self.ends - seconds)

    def wait(self, seconds: float) -> bool:
        """Sleeps, unless that would use up the time left. Says whether it slept."""
        if seconds >= self.remaining:
            return False
        self.clock.sleep(seconds)
        return True


def backoff(attempt: int, first: float, longest: float = 1.0) -> float:
    """Seconds to wait after failure number `attempt`, jittered so that rivals spread out."""
    return random.uniform(0.5, 1.5) * min(first * 2.0 ** min(attempt - 1, 10), longest)
