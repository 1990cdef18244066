from notion_fleet.contract.panel import Panel, PanelContent, PanelRequest


def _gather(request: PanelRequest) -> PanelContent | None:
    forecast = request.ask("forecast-credits", with_costs_only=True)
    agents = [
        each for each in forecast["agents"] if request.agent_name in (None, each["agent_name"])
    ]
    if not agents:
        return None
    agents.sort(key=lambda each: each["spent_dollars"] or 0, reverse=True)
    whole = None if request.agent_name else forecast
    return PanelContent(
        {"fleet": whole, "agents": agents[: request.limit]}, total=len(agents) if whole else None
    )


PANEL = Panel("costs", "Cost this month", _gather)
