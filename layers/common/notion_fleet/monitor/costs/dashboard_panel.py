from notion_fleet.contract.panel import Panel, PanelContent, PanelRequest
from notion_fleet.monitor.costs.workers.forecast_credits import Request, forecast_credits


def _gather(request: PanelRequest) -> PanelContent | None:
    forecast = request.ask(forecast_credits, Request(with_costs_only=True))
    agents = [each for each in forecast.agents if request.agent_name in (None, each.agent_name)]
    if not agents:
        return None
    agents.sort(key=lambda each: each.spent_dollars or 0, reverse=True)
    whole = None if request.agent_name else forecast
    return PanelContent(
        {"fleet": whole, "agents": agents[: request.limit]}, total=len(agents) if whole else None
    )


PANELS = [Panel("costs", "Cost this month", _gather)]
