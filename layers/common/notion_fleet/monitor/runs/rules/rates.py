"""Turning what was measured, or else the agent's estimate, into dollars."""

from dataclasses import dataclass
from typing import Self

from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.spending import measure_of, used_no_model
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.monitor.runs.rules.usage import UNPRICED, Cost
from notion_fleet.monitor.runs.settings import CreditSettings


@dataclass(frozen=True)
class Rates:
    agent: Agent
    settings: CreditSettings

    @classmethod
    def of(cls, fleet: Fleet, agent: Agent) -> Self:
        return cls(agent, fleet.settings(CreditSettings))

    @property
    def estimate(self) -> float | None:
        """Gives the dollars for a run that nothing measured."""
        credits = self.agent.credits_per_run
        if credits is None:
            return 0.0 if self.agent.run_on_schedule else None
        return self.settings.dollars(credits)

    def dollars(self, dollars: float, credits: float) -> float:
        return dollars + self.settings.dollars(credits)

    def cost_of(self, run: Run) -> Cost:
        if measure := measure_of(run):
            return Cost(self.dollars(measure.dollars, measure.credits), measure.basis)
        estimate = 0.0 if used_no_model(run) else self.estimate
        return UNPRICED if estimate is None else Cost(estimate, "estimate")

    def spent(self, totals: Totals) -> float:
        """It leaves out the runs that are unpriced."""
        estimated = totals.estimated_runs * (self.estimate or 0)
        return round(self.dollars(totals.dollars, totals.credits) + estimated, 6)

    def unpriced_runs(self, totals: Totals) -> int:
        return totals.estimated_runs if self.estimate is None else 0
