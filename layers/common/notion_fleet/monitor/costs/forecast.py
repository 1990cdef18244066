from datetime import date

from notion_fleet.monitor.costs.rules.forecast import Forecast, forecast_agent
from notion_fleet.monitor.costs.rules.months import month_days
from notion_fleet.monitor.runs.daily_totals import read_days
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.runs.settings import CreditSettings
from notion_fleet.runtime import Invocation


def forecast_month(invocation: Invocation, month: date) -> Forecast:
    """A retired agent is in it for as long as it has runs in that month."""
    fleet, forecasts = invocation.fleet, []
    first, last = month_days(month, fleet)
    days = read_days(invocation, [*fleet.agents, *fleet.retired], first, last)
    for agent in (*fleet.agents, *fleet.retired):
        summary, totals = days[agent.id].summary, days[agent.id].between(first, last)
        if totals.runs or fleet.by_id(agent.id):
            tracker = Tracker(fleet, agent)
            forecasts.append(forecast_agent(tracker, summary, totals, month, invocation.now))
    return Forecast(forecasts, fleet.settings(CreditSettings))
