from collections.abc import Iterator

from notion_fleet.monitor.costs.forecast import forecast_month
from notion_fleet.monitor.runs.records import HealthCheckState
from notion_fleet.monitor.runs.settings import CreditSettings
from notion_fleet.notion.content import Block, paragraph
from notion_fleet.runtime import Invocation


def lines(invocation: Invocation) -> Iterator[Block]:
    if not invocation.fleet.settings(CreditSettings).monthly_budget_dollars:
        return
    last_check = invocation.store.get(HealthCheckState.at())
    if last_check and last_check.over_budget:
        return  # The briefing has it among the fleet's own problems.
    if warning := forecast_month(invocation, invocation.today).budget_warning:
        yield paragraph(f"⚠️ {warning}")
