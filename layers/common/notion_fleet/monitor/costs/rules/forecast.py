"""What a month of runs costs."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from statistics import mean
from typing import Literal

from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.costs.rules.spending import (
    Spend,
    estimate_of,
    month_bounds,
    total_dollars,
)
from notion_fleet.monitor.costs.settings import CreditSettings

Basis = Literal["measured", "estimate", "mixed"]

_MARGIN = timedelta(days=1)


@dataclass(frozen=True)
class AgentForecast:
    agent: Agent
    settings: CreditSettings
    scheduled_runs: int
    unscheduled_runs: int
    spends: Sequence[Spend]  # of that month
    measured_earlier: Sequence[Spend]

    @cached_property
    def measured(self) -> list[Spend]:
        return [each for each in self.spends if each.cost.is_measured]

    @property
    def unpriced_runs(self) -> int:
        return sum(each.cost.dollars is None for each in self.spends)

    @property
    def spent_dollars(self) -> float | None:
        """None if it has run, and no run has a price."""
        is_unknown = self.spends and self.unpriced_runs == len(self.spends)
        return None if is_unknown else total_dollars(self.spends)

    @cached_property
    def credits_per_run(self) -> float | None:
        if sample := self.measured or self.measured_earlier:
            return self.settings.credits(mean(each.cost.dollars or 0 for each in sample))
        return None if self.unpriced_runs else estimate_of(self.agent)

    @property
    def basis(self) -> Basis | None:
        if self.measured or self.measured_earlier:
            return "measured" if len(self.measured) == len(self.spends) else "mixed"
        return None if self.credits_per_run is None else "estimate"

    @property
    def credits(self) -> float | None:
        """None if it runs, and has neither a measure nor an estimate."""
        runs = self.scheduled_runs + self.unscheduled_runs
        if self.credits_per_run is None:
            return None if runs else 0
        measured = self.settings.credits(total_dollars(self.measured))
        return measured + max(runs - len(self.measured), 0) * self.credits_per_run


@dataclass(frozen=True)
class Forecast:
    agents: Sequence[AgentForecast]
    settings: CreditSettings
    unread: Sequence[str] = ()  # the names of others, which have no known cost

    @property
    def credits(self) -> float:
        return sum(each.credits or 0 for each in self.agents)

    @property
    def credits_with_margin(self) -> float:
        return self.credits * (100 + self.settings.margin_percent) / 100

    @property
    def spent_dollars(self) -> float:
        return sum(each.spent_dollars or 0 for each in self.agents)

    @property
    def without_estimate(self) -> list[str]:
        return [*(each.agent.name for each in self.agents if each.credits is None), *self.unread]

    @property
    def budget_used(self) -> float | None:
        budget = self.settings.monthly_budget_dollars
        return round(self.spent_dollars / budget, 4) if budget else None

    @property
    def budget_warning(self) -> str | None:
        used = self.budget_used
        if used is None or used < self.settings.warn_at_percent / 100:
            return None
        return (
            f"Credits: ${self.spent_dollars:,.2f} spent this month, {used:.0%} of "
            f"the ${self.settings.monthly_budget_dollars:,.2f} budget."
        )


def forecast_agent(
    fleet: Fleet,
    agent: Agent,
    month: date,
    spends: Sequence[Spend],
    is_suspended: Callable[[datetime], bool],
) -> AgentForecast:
    """`spends` are the month's, and perhaps some from before it."""
    schedule, (start, end) = fleet.schedule_of(agent), month_bounds(month, fleet)
    own = [each for each in spends if start <= each.at < end]
    # Slots just outside the month can claim a run just inside it.
    slots = [at for at in schedule.slots(start - _MARGIN, end + _MARGIN) if not is_suspended(at)]
    runs = [each.at for each in own if not is_suspended(each.at)]

    claimed = next_free = 0
    for slot in slots:
        index = bisect_left(runs, schedule.opens(slot), lo=next_free)
        if index < len(runs) and runs[index] <= schedule.deadline(slot):
            claimed, next_free = claimed + 1, index + 1
    return AgentForecast(
        agent,
        fleet.settings(CreditSettings),
        scheduled_runs=sum(start <= slot < end for slot in slots),
        unscheduled_runs=len(runs) - claimed,
        spends=own,
        measured_earlier=[each for each in spends if each.at < start and each.cost.is_measured],
    )
