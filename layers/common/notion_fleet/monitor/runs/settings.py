from typing import Annotated

from pydantic import Field

from notion_fleet.base.settings import Amount, Settings


class CreditSettings(Settings):
    table = "credits"
    margin_percent: Annotated[float, Field(ge=0, le=1000)] = 20
    dollars_per_thousand: Amount = 10
    monthly_budget_dollars: Amount | None = None
    warn_at_percent: Amount = 80
    runaway_factor: Annotated[float, Field(gt=1, le=100_000)] = 3
    runaway_from_dollars: Amount = 1

    def dollars(self, credits: float) -> float:
        return credits * self.dollars_per_thousand / 1000

    def credits(self, dollars: float) -> float:
        return dollars * 1000 / self.dollars_per_thousand
