from typing import Annotated

from pydantic import ConfigDict, Field

from notion_fleet.base.settings import Amount, Section, Settings


class CreditSettings(Settings):
    table = "credits"
    margin_percent: Annotated[float, Field(ge=0, le=1000)] = 20
    dollars_per_thousand: Amount = 10
    monthly_budget_dollars: Amount | None = None
    month_starts_on: Annotated[int, Field(ge=1, le=31)] = 1  # The subscription renews then.
    warn_at_percent: Amount = 80
    runaway_factor: Annotated[float, Field(gt=1, le=100_000)] = 3
    runaway_from_dollars: Amount = 1

    def dollars(self, credits: float) -> float:
        return credits * self.dollars_per_thousand / 1000

    def credits(self, dollars: float) -> float:
        return dollars * 1000 / self.dollars_per_thousand


class Price(Section):
    """Dollars for a million tokens."""

    input: Annotated[float, Field(ge=0, le=100_000)]
    output: Annotated[float, Field(ge=0, le=100_000)]

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class Prices(Settings):
    """The operator's own prices, each under its model's name."""

    table = "prices"
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Price] = Field(init=False)
