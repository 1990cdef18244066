from collections.abc import Iterator

from notion_fleet.monitor.costs.forecast import forecast_month
from notion_fleet.monitor.runs.settings import CreditSettings
from notion_fleet.notion.content import Block, paragraph
from notion_fleet.runtime import Invocation


def lines(invocation: Invocation) -> Iterator[Block]:
    has_budget = invocation.fleet.settings(CreditSettings).monthly_budget_dollars
    today = invocation.today
    if has_budget and (warning := forecast_month(invocation, today).budget_warning):
        yield paragraph(f"⚠️ {warning}")
