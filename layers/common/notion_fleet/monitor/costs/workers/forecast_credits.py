import re
from datetime import date

from pydantic import Field

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.text import counted, quoted
from notion_fleet.base.time_reading import read_time
from notion_fleet.base.times import day_of
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Output, worker
from notion_fleet.monitor.costs.forecast import forecast_month
from notion_fleet.monitor.costs.rules.forecast import AgentForecast, Basis
from notion_fleet.monitor.costs.rules.months import month_days, renewal_in
from notion_fleet.runtime import Invocation


class Request(Input):
    month: str | None = Field(None, description="YYYY-MM. Default: this month.")
    with_costs_only: bool = Field(
        False, description="List only agents that have a cost or a budget."
    )


class AgentCredits(Output):
    agent_name: str
    scheduled_runs: int = Field(description="Its slots in the whole month.")
    unscheduled_runs: int = Field(description="Runs seen so far that belong to no slot.")
    runs_so_far: int
    runs_ahead: int = Field(description="The slots that are still to come.")
    measured_runs: int
    unpriced_runs: int = Field(description="With no measure or estimate, so not in spent_dollars.")
    basis: Basis | None = Field(description="mixed if only some of its runs were measured.")
    credits_per_run: float | None = Field(description="The mean measure, or else the estimate.")
    credits: float | None = Field(
        description="Spent and ahead. Null if it runs with no measure or estimate."
    )
    dollars: float | None = Field(description="The same in dollars, without the margin.")
    spent_dollars: float | None = Field(description="Null if it has run and no run has a price.")
    budget_dollars: float | None


class Reply(Answer):
    month: str
    first_day: date = Field(description="The month starts on credits.month_starts_on.")
    last_day: date
    agents: list[AgentCredits]
    agents_without_estimate: list[str] = Field(description="They are in none of the totals.")
    credits: float
    credits_with_margin: float
    dollars: float = Field(description="Spent, and ahead with the margin.")
    spent_credits: float
    spent_dollars: float
    budget_dollars: float | None
    budget_used: float | None = Field(description="Spend so far as a share of the budget.")
    is_over_budget: bool = Field(description="The budget is spent, or the forecast exceeds it.")


@worker(read_only=True)
def forecast_credits(request: Request, invocation: Invocation) -> Reply:
    """What the fleet's runs will cost in a month, and what they have cost so far."""
    month, last_day = month_days(_month(request.month, invocation), invocation.fleet)
    forecast = forecast_month(invocation, month)
    if unknown := forecast.without_estimate:
        invocation.warn(
            f"The totals leave out {', '.join(unknown)}: set credits_per_run in fleet.toml."
        )
    invocation.warn(*filter(None, [*map(_unpriced, forecast.agents), forecast.budget_warning]))
    rate = forecast.settings
    return Reply(
        month=f"{month:%Y-%m}",
        first_day=month,
        last_day=last_day,
        agents=[_agent(e) for e in forecast.agents if _has_costs(e) or not request.with_costs_only],
        agents_without_estimate=unknown,
        credits=round(rate.credits(forecast.dollars), 2),
        credits_with_margin=round(rate.credits(forecast.dollars_with_margin), 2),
        dollars=round(forecast.dollars_with_margin, 2),
        spent_credits=round(rate.credits(forecast.spent_dollars), 2),
        spent_dollars=round(forecast.spent_dollars, 4),
        budget_dollars=forecast.settings.monthly_budget_dollars,
        budget_used=forecast.budget_used,
        is_over_budget=forecast.is_over_budget,
    )


def _has_costs(each: AgentForecast) -> bool:
    agent, is_measured = each.agent, each.recent_dollars or each.totals.runs_by_unpriced_model
    is_set = agent.credits_per_run or agent.monthly_budget_dollars or agent.notion_agent_id
    return bool(is_set or is_measured or each.spent_dollars)


def _agent(each: AgentForecast) -> AgentCredits:
    rate, per_run = each.rates.settings, each.dollars_per_run
    return AgentCredits(
        agent_name=each.agent.name,
        scheduled_runs=each.scheduled_runs,
        unscheduled_runs=each.unscheduled_runs,
        runs_so_far=each.totals.runs,
        runs_ahead=each.runs_ahead,
        measured_runs=each.totals.measured_runs,
        unpriced_runs=each.unpriced_runs,
        basis=each.basis,
        credits_per_run=per_run and round(rate.credits(per_run), 4),
        credits=each.dollars and round(rate.credits(each.dollars), 2),
        dollars=each.dollars and round(each.dollars, 2),
        spent_dollars=each.spent_dollars,
        budget_dollars=each.agent.monthly_budget_dollars,
    )


def _unpriced(each: AgentForecast) -> str | None:
    models = each.totals.runs_by_unpriced_model
    if not models:
        return None
    return (
        f"{each.agent.name} has {counted(sum(models.values()), 'run')} whose tokens are unpriced "
        f"(model {quoted(max(models))}). Set its price under [prices] in fleet.toml, or send "
        "usage.dollars."
    )


def _month(sent: str | None, invocation: Invocation) -> date:
    if sent is None:
        return invocation.today
    text, zone = re.sub(r"^(\d\d?)[-/.](\d{4})$", r"\2-\1", sent.strip()), invocation.fleet.tz
    # A month is read as its first day. Of a whole date, the month counts as written.
    year_first = re.fullmatch(r"(\d{4})[-/.](\d\d?)(-\d\d([T ]\d[\d:.+Z-]*)?)?", text)
    first = read_time(f"{year_first[1]}-{year_first[2]}-1" if year_first else f"1 {text}", zone)
    if first.instant is None or first.is_guess:
        raise InvalidRequest(f"month: {quoted(sent)} is no month. Send YYYY-MM, such as 2027-01.")
    return renewal_in(day_of(first.instant, zone), invocation.fleet)
