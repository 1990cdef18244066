from datetime import date
from functools import partial

from notion_fleet.base.store.record import Found
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.costs.records import MeterVersion
from notion_fleet.monitor.costs.rules.forecast import AgentForecast, Forecast, forecast_agent
from notion_fleet.monitor.costs.rules.spending import estimate_of, month_bounds
from notion_fleet.monitor.costs.settings import CreditSettings
from notion_fleet.monitor.costs.spending import has_costs, is_measured, read_spends
from notion_fleet.monitor.runs.records import StoredRunSummary
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.runtime import Invocation

# By agent id, with all that it rested on. An open dashboard asks again and again.
_last: dict[str, tuple[object, AgentForecast]] = {}


def forecast_month(
    invocation: Invocation, month: date, *, with_costs_only: bool = False
) -> Forecast:
    """`with_costs_only` spares reading the runs of agents that add nothing to a total."""
    fleet, kinds = invocation.fleet, (StoredRunSummary, MeterVersion)
    found = invocation.store.get_many(kind.at(each.id) for each in fleet.agents for kind in kinds)
    agents, unread = [], []
    for agent in fleet.agents:
        stored = found[StoredRunSummary.at(agent.id)]
        summary = stored.summary if stored else AgentRunSummary()
        may_run = summary.latest or (agent.schedule and agent.suspended is not True)
        if not with_costs_only or has_costs(agent, summary):
            agents.append(_agent(invocation, agent, month.replace(day=1), found))
        elif may_run and estimate_of(agent) is None:
            unread.append(agent.name)
    return Forecast(agents, fleet.settings(CreditSettings), unread)


def _agent(invocation: Invocation, agent: Agent, month: date, found: Found) -> AgentForecast:
    fleet = invocation.fleet
    stored, meter = found[StoredRunSummary.at(agent.id)], found[MeterVersion.at(agent.id)]
    rests_on = fleet, month, stored and stored.revision, meter and meter.revision
    if (last := _last.get(agent.id)) and last[0] == rests_on:
        return last[1]
    summary = stored.summary if stored else AgentRunSummary()
    measured = meter is not None or is_measured(agent, summary)
    spends = read_spends(invocation, agent, *month_bounds(month, fleet), measured=measured)
    is_suspended = partial(Tracker(fleet, agent).is_suspended, summary)
    forecast = forecast_agent(fleet, agent, month, spends, is_suspended)
    _last[agent.id] = rests_on, forecast
    return forecast
