"""Adding to the totals that are filed by month."""

from collections.abc import Mapping
from datetime import date

from notion_fleet.monitor.runs.records import MonthOfTotals
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.runtime import Invocation


def with_totals(
    invocation: Invocation, agent_id: str, days: Mapping[date, Totals]
) -> list[MonthOfTotals]:
    """Gives the records to commit."""
    keys = {month: MonthOfTotals.at(agent_id, month) for month in {d.replace(day=1) for d in days}}
    found = invocation.store.get_many(keys.values())
    months = {m: found[key] or MonthOfTotals(agent_id=agent_id, month=m) for m, key in keys.items()}
    for day, more in days.items():
        filed = months[day.replace(day=1)].days
        filed[day] = more + filed.get(day)
    return list(months.values())
