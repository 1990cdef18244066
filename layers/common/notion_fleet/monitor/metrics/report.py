"""What each agent did in a period and in the one before, and what that cost."""

from datetime import date, timedelta
from typing import Self

from pydantic import Field

from notion_fleet.base.times import INSTANT, start_of
from notion_fleet.contract.worker import Output
from notion_fleet.monitor.runs.daily_totals import read_days
from notion_fleet.monitor.runs.rules.metrics import BUILT_IN
from notion_fleet.monitor.runs.rules.rates import Rates
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.runtime import Invocation


class MetricTotal(Output):
    total: float
    cost_per_unit: float | None = Field(description="In dollars. Null if the total is zero.")


class Period(Output):
    runs: int
    on_time: float | None = Field(description="The share of its slots that a run met, 0 to 1.")
    missed: int
    failures: int = Field(description="Runs that failed, were partial or timed out.")
    median_duration_seconds: float | None = Field(description="To two digits.")
    cost_dollars: float | None = Field(description="Null if it ran and no run has a price.")
    unpriced_runs: int
    metrics: dict[str, MetricTotal]

    @classmethod
    def of(cls, totals: Totals, rates: Rates, *, shows_own_metrics: bool) -> Self:
        slots, unpriced = totals.slots_met + totals.slots_missed, rates.unpriced_runs(totals)
        cost = None if totals.runs and unpriced == totals.runs else rates.spent(totals)
        names = [n for n in sorted(totals.runs_by_metric) if shows_own_metrics or n in BUILT_IN]
        sums = {name: totals.metric_totals.get(name, 0) for name in names}
        return cls(
            runs=totals.runs,
            on_time=round(max(totals.slots_met - totals.timed_out, 0) / slots, 4)
            if slots
            else None,
            missed=totals.slots_missed,
            failures=totals.failed + totals.partial + totals.timed_out,
            median_duration_seconds=totals.median_seconds,
            cost_dollars=cost,
            unpriced_runs=unpriced,
            metrics={
                name: MetricTotal(
                    total=round(total, 6),
                    cost_per_unit=round(cost / total, 6)
                    if cost is not None and total > 0
                    else None,
                )
                for name, total in sums.items()
            },
        )


class AgentReport(Period):
    agent_name: str
    is_retired: bool
    previous: Period


def agent_reports(
    invocation: Invocation, last: date, days: int, *, is_for_a_page: bool = False
) -> list[AgentReport]:
    """A retired agent is listed for as long as it has runs in either period."""
    fleet, span, day = invocation.fleet, timedelta(days=days), timedelta(days=1)
    agents, reports = [*fleet.agents, *fleet.retired], []
    first = last - 2 * span + day
    found, start = read_days(invocation, agents, first, last), start_of(first, fleet.tz)
    for agent in agents:
        rates, is_retired = Rates.of(fleet, agent), fleet.by_id(agent.id) is None
        added_at = None if agent.identity.has_personal_past else agent.identity.added_at
        since = max(start, added_at + INSTANT) if added_at else start  # It wrote nothing earlier.
        is_shown = (
            not fleet.is_personal_text(agent.id, since, None)
            if is_for_a_page
            else invocation.may_read(agent.id, since, None)
        )
        now, before = (
            Period.of(
                found[agent.id].between(end - span + day, end), rates, shows_own_metrics=is_shown
            )
            for end in (last, last - span)
        )
        if now.runs or before.runs or not is_retired:
            named = {"agent_name": agent.name, "is_retired": is_retired, "previous": before}
            reports.append(AgentReport(**dict(now), **named))
    return reports
