"""Each agent's totals by day. The summary has the newest, until the check files them by month."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

from notion_fleet.base.times import start_of
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.migration.moving import uncounted_totals
from notion_fleet.monitor.runs.months import with_totals
from notion_fleet.monitor.runs.prices import own_price
from notion_fleet.monitor.runs.records import MonthOfTotals
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.monitor.runs.summaries import stored_summary, summary_keys
from notion_fleet.runtime import Invocation


@dataclass(frozen=True)
class Days:
    summary: AgentRunSummary
    totals: Mapping[date, Totals]

    def between(self, first: date, last: date) -> Totals:
        return Totals.sum(each for day, each in self.totals.items() if first <= day <= last)


def read_days(
    invocation: Invocation, agents: Sequence[Agent], first: date, last: date
) -> dict[str, Days]:
    """Gives them by agent id. Months are read first, so a day being filed never counts twice."""
    store, zone, months = invocation.store, invocation.fleet.tz, list(_months(first, last))
    filed = store.get_many(MonthOfTotals.at(a.id, month) for a in agents for month in months)
    found, days = store.get_many(summary_keys(*agents)), {}
    for agent in agents:
        summary = stored_summary(invocation, agent, found).summary
        parts = [each.days for m in months if (each := filed[MonthOfTotals.at(agent.id, m)])]
        parts += [Tracker(invocation.fleet, agent).at(summary, invocation.now).recent_totals]
        parts += [uncounted_totals(invocation, agent, found, start_of(first, zone))]
        totals: dict[date, Totals] = {}
        for day, more in (each for part in parts for each in part.items()):
            if first <= day <= last:
                totals[day] = more.priced(partial(own_price, invocation.fleet)) + totals.get(day)
        days[agent.id] = Days(summary, totals)
    return days


def file_totals(invocation: Invocation, agent: Agent) -> None:
    """Moves the days before today out of the summary. May raise Conflict."""
    log, today = RunLog.read(invocation, agent), invocation.today
    recent = log.summary.recent_totals
    log.summary = log.summary.but(recent_totals={d: recent[d] for d in recent if d == today})
    log.commit(*with_totals(invocation, agent.id, {d: recent[d] for d in recent if d != today}))


def _months(first: date, last: date) -> Iterator[date]:
    month = first.replace(day=1)
    while month <= last:
        yield month
        month = (month + timedelta(days=31)).replace(day=1)
