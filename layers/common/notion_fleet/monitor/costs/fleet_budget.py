"""Tells of the budget of the fleet as a whole."""

from contextlib import suppress

from notion_fleet.base.store.table import Conflict
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.monitor.costs.forecast import forecast_month
from notion_fleet.monitor.costs.records import WHOLE_FLEET, SpendingWatch
from notion_fleet.monitor.costs.rules.budget import BudgetState, percent_of
from notion_fleet.monitor.costs.rules.months import month_days
from notion_fleet.monitor.runs.settings import CreditSettings
from notion_fleet.monitor.steps import HealthCheck


def check_fleet_budget(check: HealthCheck) -> None:
    invocation, fleet = check.invocation, check.invocation.fleet
    budget = fleet.settings(CreditSettings).monthly_budget_dollars
    if budget is None:
        check.last_check.over_budget = None
        return
    forecast, store = forecast_month(invocation, invocation.today), invocation.store
    check.last_check.over_budget = forecast.budget_warning if forecast.is_over_budget else None

    watch = store.get(SpendingWatch.at(WHOLE_FLEET)) or SpendingWatch(agent_id=WHOLE_FLEET)
    was = BudgetState.in_month(watch.budget, month_days(invocation.today, fleet)[0])
    spent, headline = forecast.spent_dollars, None
    if was.is_news(forecast.level, spent):
        headline = f"The fleet is at {int(percent_of(spent, budget))}% of its budget"
    elif forecast.is_over_budget and was.told_forecast_over != budget:
        headline = "The fleet's forecast is over its budget"
    state = was.but(
        level=forecast.level,
        told_dollars=spent if headline else was.told_dollars,
        told_forecast_over=budget if forecast.is_over_budget else was.told_forecast_over,
    )
    if state != was:
        watch.budget, line = state, f"💸 {forecast.budget_warning}"
        alerts = [check.alert(News(headline=headline, line=line))] if headline else []
        with suppress(Conflict):  # Another check has told it.
            store.commit(watch, *alerts)
