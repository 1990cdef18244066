from notion_fleet.contract.panel import Panel, PanelContent, PanelRequest
from notion_fleet.monitor.costs.workers.forecast_credits import Request, forecast_credits


def _gather(request: PanelRequest) -> PanelContent | None:
    forecast = request.ask(forecast_credits, Request(with_costs_only=True))
    agents = [each for each in forecast.agents if request.agent_name in (None, each.agent_name)]
    whole = None if request.agent_name else forecast
    is_over = bool(whole and whole.is_over_budget)
    if not (agents or is_over):
        return None
    agents.sort(key=lambda each: each.spent_dollars or 0, reverse=True)
    is_spent = (forecast.budget_used or 0) >= 1
    alarm = "The fleet is over its budget" if is_spent else "The forecast is over the budget"
    return PanelContent(
        {"fleet": whole, "agents": agents[: request.limit]},
        total=len(agents) if whole else None,
        needs_person=is_over,
        alarm=alarm if is_over else None,
    )


PANELS = [Panel("costs", "Cost this month", _gather)]
