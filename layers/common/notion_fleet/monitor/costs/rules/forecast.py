"""What a month of runs costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from statistics import mean
from typing import Literal

from notion_fleet.base.times import INSTANT
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.costs.rules.budget import Level, level_of
from notion_fleet.monitor.costs.rules.months import month_bounds
from notion_fleet.monitor.runs.rules.pauses import unsuspended
from notion_fleet.monitor.runs.rules.rates import Rates
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.runs.settings import CreditSettings

Basis = Literal["measured", "estimate", "mixed"]


@dataclass(frozen=True)
class AgentForecast:
    """The sum of what was spent and what the slots that are still ahead will add."""

    rates: Rates
    totals: Totals
    scheduled_runs: int
    runs_ahead: int
    recent_dollars: Sequence[float]  # These are of its last measured runs, in whatever month.

    @property
    def agent(self) -> Agent:
        return self.rates.agent

    @property
    def unscheduled_runs(self) -> int:
        return max(self.totals.runs - self.totals.slots_met, 0)

    @property
    def unpriced_runs(self) -> int:
        return self.rates.unpriced_runs(self.totals)

    @property
    def spent_dollars(self) -> float | None:
        """Gives None if it has run, and no run has a price."""
        is_unknown = self.totals.runs and self.unpriced_runs == self.totals.runs
        return None if is_unknown else self.rates.spent(self.totals)

    @property
    def dollars_per_run(self) -> float | None:
        totals = self.totals
        if self.agent.run_on_schedule:  # A worker does those runs alone.
            return 0.0
        if totals.measured_runs:
            return self.rates.dollars(totals.dollars, totals.credits) / totals.measured_runs
        return mean(self.recent_dollars) if self.recent_dollars else self.rates.estimate

    @property
    def basis(self) -> Basis | None:
        if self.totals.measured_runs or self.recent_dollars:
            return "mixed" if self.totals.estimated_runs else "measured"
        return None if self.dollars_per_run is None else "estimate"

    @property
    def dollars_ahead(self) -> float:
        return self.runs_ahead * (self.dollars_per_run or 0)

    @property
    def dollars(self) -> float | None:
        """Gives None if it runs, and has neither a measure nor an estimate."""
        if self.dollars_per_run is None and (self.runs_ahead or self.unpriced_runs):
            return None
        return (self.spent_dollars or 0) + self.dollars_ahead


@dataclass(frozen=True)
class Forecast:
    agents: Sequence[AgentForecast]
    settings: CreditSettings

    @property
    def dollars(self) -> float:
        return self.spent_dollars + self._dollars_ahead

    @property
    def dollars_with_margin(self) -> float:
        """What is spent is known, so the margin is only on what is ahead."""
        return self.dollars + self._dollars_ahead * self.settings.margin_percent / 100

    @property
    def _dollars_ahead(self) -> float:
        return sum(each.dollars_ahead for each in self.agents)

    @property
    def spent_dollars(self) -> float:
        return sum(each.spent_dollars or 0 for each in self.agents)

    @property
    def without_estimate(self) -> list[str]:
        return [each.agent.name for each in self.agents if each.dollars is None]

    @property
    def budget_used(self) -> float | None:
        budget = self.settings.monthly_budget_dollars
        return round(self.spent_dollars / budget, 4) if budget else None

    @property
    def level(self) -> Level:
        budget, warn_at = self.settings.monthly_budget_dollars, self.settings.warn_at_percent
        return level_of(self.spent_dollars, budget, warn_at)

    @property
    def is_over_budget(self) -> bool:
        """Says whether the budget is spent, or the forecast exceeds it."""
        budget = self.settings.monthly_budget_dollars
        return bool(
            budget and (self.level == "over" or round(self.dollars_with_margin, 2) > budget)
        )

    @property
    def budget_warning(self) -> str | None:
        if self.level == "under" and not self.is_over_budget:
            return None
        spent = (
            f"The fleet has spent ${self.spent_dollars:,.2f} this month, {self.budget_used:.0%} of "
            f"the ${self.settings.monthly_budget_dollars:,.2f} budget."
        )
        if self.is_over_budget and self.level != "over":
            return f"{spent} Its forecast of ${self.dollars_with_margin:,.2f} is over the budget."
        return spent


def forecast_agent(
    tracker: Tracker, summary: AgentRunSummary, totals: Totals, month: date, now: datetime
) -> AgentForecast:
    fleet, agent, summary = tracker.fleet, tracker.agent, tracker.at(summary, now)
    rates, (start, end) = Rates.of(fleet, agent), month_bounds(month, fleet)
    after, last = start - INSTANT, end - INSTANT
    # A run that has started, or that came early for its slot, is among the spent.
    slots = tracker.slots(summary)
    coming = slots.next_due_at()

    def slots_after(at: datetime) -> int:
        spans = unsuspended(fleet, agent, summary, at, last)
        return sum(sum(slots.schedule.count_by_day(a + INSTANT, b).values()) for a, b in spans)

    late = [slot for slot in summary.due if start <= slot.at < end and not summary.running]
    ahead = slots_after(max(after, coming - INSTANT)) if coming else 0
    return AgentForecast(
        rates,
        totals,
        scheduled_runs=slots_after(after),
        runs_ahead=ahead + len(late),
        recent_dollars=[rates.dollars(r.dollars, r.credits) for r in summary.measured_runs],
    )
