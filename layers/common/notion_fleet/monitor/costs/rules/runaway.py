"""Signs of a runaway: a run far dearer than the agent's usual, or a burst of runs."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Literal

from notion_fleet.base.times import show_short
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.monitor.costs.rules.spending import Spend, total_dollars
from notion_fleet.monitor.costs.settings import CreditSettings

# Signs closer together than this are one event. Older ones are no news.
ONE_EVENT_WITHIN = timedelta(days=1)

_HOUR = timedelta(hours=1)
_RUNS_TO_KNOW_THE_USUAL = 5
_RUNS_IN_THE_USUAL = 20
_SMALLEST_BURST = 6
_SMALLEST_BURST_WHEN_NEW = 30  # more than anyone runs it by hand while setting it up


@dataclass(frozen=True)
class Sign:
    kind: Literal["costly run", "burst of runs"]
    at: datetime
    detail: str


def signs(fleet: Fleet, agent: Agent, spends: Sequence[Spend], now: datetime) -> list[Sign]:
    since = now - ONE_EVENT_WITHIN
    return [*_costly_runs(fleet, spends, since), *_bursts(fleet, agent, spends, since)]


def _costly_runs(fleet: Fleet, spends: Sequence[Spend], since: datetime) -> Iterator[Sign]:
    settings, measured = fleet.settings(CreditSettings), [s for s in spends if s.cost.is_measured]
    dollars = [each.cost.dollars or 0 for each in measured]
    for n, spend in enumerate(measured):
        if n < _RUNS_TO_KNOW_THE_USUAL or spend.updated_at < since:
            continue
        usual = median(dollars[max(n - _RUNS_IN_THE_USUAL, 0) : n])
        if dollars[n] >= max(usual * settings.runaway_factor, settings.runaway_from_dollars):
            when = show_short(spend.at, fleet.tz)
            detail = f"its run of {when} cost ${dollars[n]:,.2f}, and its usual is ${usual:,.2f}"
            yield Sign("costly run", spend.updated_at, detail)


def _bursts(fleet: Fleet, agent: Agent, spends: Sequence[Spend], since: datetime) -> Iterator[Sign]:
    """The busiest hour since then, if it is a burst. Its sign is dated by the latest such hour."""
    settings, times = fleet.settings(CreditSettings), [each.at for each in spends]
    hours = [
        range(bisect_left(times, times[last] - _HOUR), last + 1)
        for last in range(bisect_left(times, since), len(times))
    ]
    if not (busy := [hour for hour in hours if len(hour) >= _SMALLEST_BURST]):
        return
    earlier = times[: busy[0].start]
    per_hour = Counter(at.timestamp() // 3600 for at in earlier).values()
    slots = fleet.schedule_of(agent).slots(since - _HOUR, times[-1])
    scheduled = max(Counter(at.timestamp() // 3600 for at in slots).values(), default=1)
    usual = max(median(per_hour or [1]), scheduled)
    is_new = len(earlier) < _RUNS_TO_KNOW_THE_USUAL
    least = max(usual * settings.runaway_factor, _SMALLEST_BURST_WHEN_NEW if is_new else 0)
    if not (bursts := [hour for hour in busy if len(hour) >= least]):
        return
    busiest = max(bursts, key=len)
    runs = spends[busiest.start : busiest.stop]
    dollars = total_dollars(runs)
    if dollars >= settings.runaway_from_dollars or any(each.unpriced_model for each in runs):
        cost = f", for ${dollars:,.2f}" if dollars else ""
        detail = f"it ran {len(runs)} times in an hour{cost}, and its usual is {usual:.0f}"
        yield Sign("burst of runs", times[bursts[-1][-1]], detail)
