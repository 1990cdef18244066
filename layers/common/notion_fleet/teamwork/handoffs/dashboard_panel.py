from notion_fleet.contract.panel import Panel, PanelContent, PanelRequest


def _gather(request: PanelRequest) -> PanelContent:
    handoffs = [
        each
        for each in request.ask("list-handoffs", days=7)["handoffs"]
        if request.agent_name in (None, each["source_agent"], each["target_agent"])
    ]
    return PanelContent({"handoffs": handoffs[: request.limit]}, total=len(handoffs))


PANEL = Panel("handoffs", "Handoffs, last 7 days", _gather)
