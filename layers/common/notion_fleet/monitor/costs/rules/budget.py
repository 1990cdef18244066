"""An agent's monthly budget: when to say so, and when to pause."""

from datetime import date
from typing import Literal

from notion_fleet.base.value import Value

Level = Literal["under", "near", "over"]

_IN_ORDER: tuple[Level, ...] = ("under", "near", "over")


class BudgetState(Value):
    month: date  # its first day
    level: Level = "under"
    has_paused: bool = False
    is_waived: bool = False  # the operator resumed it after that
    has_told_unpriced: bool = False

    def is_below(self, level: Level) -> bool:
        return _IN_ORDER.index(self.level) < _IN_ORDER.index(level)


def level_of(spent: float, budget: float | None, warn_at_percent: float) -> Level:
    percent = round(100 * spent / budget, 6) if budget else 0
    return "over" if percent >= 100 else "near" if percent >= warn_at_percent else "under"
