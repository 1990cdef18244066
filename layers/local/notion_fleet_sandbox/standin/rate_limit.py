"""Notion's standing rate limits, as opposed to a 429 that a test orders for one call."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

from notion_fleet_sandbox.standin.faults import Outcome, rate_limited

_WINDOW = timedelta(seconds=60)


@dataclass
class RateLimit:
    per_minute: int = 180  # This is the connection's budget, which may be spent in one burst.
    crowded: float = 0.0  # This share of calls is refused because other connections are busy.
    seed: int = 0

    _window_ends: datetime | None = field(default=None, init=False)
    _spent: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        self._random = Random(self.seed)
        self._draws: list[int] = []

    def refusal(self, now: datetime) -> Outcome | None:
        """Gives None if the call may go ahead, which spends some of the budget."""
        if self._window_ends is None or now >= self._window_ends:
            self._window_ends, self._spent = now + _WINDOW, 0
        if self._spent >= self.per_minute:
            wait = math.ceil((self._window_ends - now).total_seconds())
            return rate_limited("public_api_request_rate_limit", wait)
        if self._is_crowded_out():
            return rate_limited("public_api_space_request_rate_limit", 1)
        self._spent += 1
        return None

    def _is_crowded_out(self) -> bool:
        """Refuses a random but exact share of every hundred calls, so that no seed is lucky."""
        self._draws = self._draws or self._random.sample(range(100), 100)
        return self._draws.pop() < round(100 * self.crowded)
