"""A monthly budget: when its spending is news, and when an agent is paused for it."""

from datetime import date
from typing import Literal, Self

from notion_fleet.base.value import Value

Level = Literal["under", "near", "over"]

_IN_ORDER: tuple[Level, ...] = ("under", "near", "over")


class BudgetState(Value):
    month: date  # This is its first day.
    level: Level = "under"
    told_dollars: float = 0  # This is the spending that the last alert named.
    has_paused: bool = False
    is_waived: bool = False  # The operator resumed the agent after that pause.
    runs_at_pause: int | None = None
    has_told_running_on: bool = False
    has_told_unpriced: bool = False
    told_forecast_over: float | None = None  # The forecast was said to be over this budget.

    @classmethod
    def in_month(cls, stored: Self | None, month: date) -> Self:
        return stored if stored and stored.month == month else cls(month=month)

    def is_news(self, level: Level, spent: float) -> bool:
        """Each level is told as it is reached, and an overrun again whenever it has doubled."""
        has_risen = _IN_ORDER.index(self.level) < _IN_ORDER.index(level)
        return has_risen or (level == "over" and spent >= 2 * self.told_dollars)

    def has_run_on(self, runs: int, spent: float) -> bool:
        """Says whether it has begun runs in its pause that cost something, and that is news."""
        has_run = self.runs_at_pause is not None and runs > self.runs_at_pause
        return has_run and spent > self.told_dollars and not self.has_told_running_on


def level_of(spent: float, budget: float | None, warn_at_percent: float) -> Level:
    percent = percent_of(spent, budget) if budget else 0
    return "over" if percent >= 100 else "near" if percent >= warn_at_percent else "under"


def percent_of(spent: float, budget: float) -> float:
    return round(100 * spent / budget, 6)
