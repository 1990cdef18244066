"""Signs of a runaway: a run far dearer than the agent's usual, or a burst of runs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from statistics import median
from typing import Literal

from notion_fleet.base.times import show_short
from notion_fleet.fleet.model import Fleet
from notion_fleet.monitor.runs.rules.rates import Rates
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.totals import Totals

# Signs closer together than this are one event. Older ones are no news.
ONE_EVENT_WITHIN = timedelta(days=1)

_HOUR, _QUARTER = timedelta(hours=1), timedelta(minutes=15)
_RUNS_TO_KNOW_THE_USUAL = 5
_RUNS_IN_THE_USUAL = 20
_SMALLEST_BURST = 6
_SMALLEST_BURST_WHEN_NEW = 30  # Nobody runs it this often by hand while setting it up.


@dataclass(frozen=True)
class Sign:
    kind: Literal["costly run", "burst of runs"]
    at: datetime
    detail: str
    dollars: float = 0


def costly_runs(
    fleet: Fleet, rates: Rates, summary: AgentRunSummary, now: datetime
) -> Iterator[Sign]:
    runs, settings = sorted(summary.measured_runs, key=lambda run: run.at), rates.settings
    dollars = [rates.dollars(run.dollars, run.credits) for run in runs]
    for n, run in enumerate(runs):
        if n < _RUNS_TO_KNOW_THE_USUAL or now - run.noted_at > ONE_EVENT_WITHIN:
            continue
        usual = median(dollars[max(n - _RUNS_IN_THE_USUAL, 0) : n])
        if dollars[n] >= max(usual * settings.runaway_factor, settings.runaway_from_dollars):
            when = show_short(run.at, fleet.tz)
            detail = f"its run of {when} cost ${dollars[n]:,.2f}, and its usual is ${usual:,.2f}"
            yield Sign("costly run", run.noted_at, detail, dollars[n])


def bursts(
    fleet: Fleet, rates: Rates, days: Mapping[date, Totals], now: datetime
) -> Iterator[Sign]:
    """Gives the last day's busiest hour, if it is a burst, dated by the latest such hour."""
    since, settings = now - ONE_EVENT_WITHIN, rates.settings
    quarters = {
        datetime.combine(day, time(), fleet.tz) + number * _QUARTER: runs
        for day, totals in days.items()
        for number, runs in totals.runs_by_quarter_hour.items()
    }
    hours = {
        last: sum(quarters.get(last - back * _QUARTER, 0) for back in range(4))
        for last in sorted(quarters)
        if last >= since
    }
    if not (busy := [last for last, runs in hours.items() if runs >= _SMALLEST_BURST]):
        return
    earlier = Counter[datetime]()
    for at in (at for at in quarters if at <= busy[0] - _HOUR):
        earlier[at.replace(minute=0)] += quarters[at]
    schedule, busiest = fleet.schedule_of(rates.agent), max(busy, key=lambda last: hours[last])
    scheduled = schedule.count_by_day(busiest + _QUARTER - _HOUR, busiest + _QUARTER).values()
    usual = max(median(earlier.values() or [1]), sum(scheduled))
    is_new = earlier.total() < _RUNS_TO_KNOW_THE_USUAL
    least = max(usual * settings.runaway_factor, _SMALLEST_BURST_WHEN_NEW if is_new else 0)
    if hours[busiest] < least:
        return
    of_its_day = days[busiest.date()]
    dollars = rates.spent(of_its_day) * hours[busiest] / max(of_its_day.runs, hours[busiest])
    if dollars >= settings.runaway_from_dollars or of_its_day.runs_by_unpriced_model:
        cost = f", for about ${dollars:,.2f}" if dollars else ""
        detail = f"it ran {hours[busiest]} times in an hour{cost}, and its usual is {usual:.0f}"
        yield Sign("burst of runs", max(last for last in busy if hours[last] >= least), detail)
