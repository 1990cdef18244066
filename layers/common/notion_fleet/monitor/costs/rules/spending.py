"""What each run cost, counted once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from notion_fleet.base.times import minute_of, start_of
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.costs.settings import CreditSettings
from notion_fleet.monitor.runs.rules.runs import ONE_RUN_WITHIN, Run, separate_runs
from notion_fleet.monitor.runs.rules.usage import UNPRICED, Cost, Usage

_CLOCK_SLACK = timedelta(minutes=2)


class MeteredRun(Value):
    """A run as the platform that charges for it saw it."""

    id: str
    began_at: datetime
    updated_at: datetime
    status: str  # in the platform's words
    is_over: bool
    credits: float | None

    def was_going(self, at: datetime) -> bool:
        """We may never hear of its end, and it must not hide the cost of every later run."""
        return at <= self.updated_at + (_CLOCK_SLACK if self.is_over else ONE_RUN_WITHIN)


@dataclass(frozen=True)
class Spend:
    """One run, known by its digests, by the meter or by both."""

    at: datetime
    updated_at: datetime
    cost: Cost
    run_ids: tuple[str, ...] = ()
    unpriced_model: str | None = None


@dataclass(frozen=True)
class Rates:
    agent: Agent
    settings: CreditSettings
    price_of: Callable[[Usage, datetime], float | None]

    def measured(self, run: Run) -> Cost | None:
        if run.usage is None:
            return None
        if run.usage.dollars is not None:
            return Cost(run.usage.dollars, "reported")
        if run.usage.credits is not None:
            return Cost(self.settings.dollars(run.usage.credits), "reported")
        price = self.price_of(run.usage, run.arrived_at)
        return None if price is None else Cost(price, "tokens")

    def estimated(self, *, used_a_model: bool) -> Cost:
        credits = self.agent.credits_per_run if used_a_model else estimate_of(self.agent)
        return UNPRICED if credits is None else Cost(self.settings.dollars(credits), "estimate")


def estimate_of(agent: Agent) -> float | None:
    runs_no_model = agent.run_on_schedule and agent.credits_per_run is None
    return 0.0 if runs_no_model else agent.credits_per_run


def month_bounds(month: date, fleet: Fleet) -> tuple[datetime, datetime]:
    first = month.replace(day=1)
    following = (first + timedelta(days=31)).replace(day=1)
    return start_of(first, fleet.tz), start_of(following, fleet.tz)


def total_dollars(spends: Iterable[Spend]) -> float:
    return round(sum(each.cost.dollars or 0 for each in spends), 6)


def spends_of(rates: Rates, runs: Sequence[Run], metered: Sequence[MeteredRun]) -> list[Spend]:
    """All in order of time. A digest is part of the newest metered run that was still going."""
    coming, begun = list(reversed(range(len(metered)))), list[int]()
    within: list[list[Run]] = [[] for _ in metered]
    apart: list[Run] = []
    for run in runs:
        while coming and minute_of(metered[coming[-1]].began_at) <= run.arrived_at:
            begun.append(coming.pop())
        while begun and not metered[begun[-1]].was_going(run.arrived_at):
            begun.pop()
        (within[begun[-1]] if begun else apart).append(run)
    firsts = {run.id for run in separate_runs(apart)}
    groups: list[list[Run]] = []
    for run in apart:
        groups += [[]] if run.id in firsts else []
        groups[-1].append(run)
    spends = [_spend(rates, each, None) for each in groups]
    spends += (_spend(rates, *each) for each in zip(within, metered, strict=True))
    return sorted(spends, key=lambda spend: spend.at)


def _spend(rates: Rates, digests: Sequence[Run], metered: MeteredRun | None) -> Spend:
    ids = tuple(run.id for run in digests)
    at = metered.began_at if metered else digests[0].arrived_at
    updated_at = metered.updated_at if metered else digests[-1].arrived_at
    if metered and metered.credits is not None:
        return Spend(at, updated_at, Cost(rates.settings.dollars(metered.credits), "meter"), ids)
    if costs := list(filter(None, map(rates.measured, digests))):
        cost = Cost(sum(each.dollars or 0 for each in costs), costs[0].basis)
        return Spend(at, updated_at, cost, ids)
    usage = next((run.usage for run in digests if run.usage), None)
    cost = rates.estimated(used_a_model=bool(usage or metered))
    return Spend(at, updated_at, cost, ids, usage.model or "unnamed" if usage else None)
