from notion_fleet.contract.panel import Panel, PanelContent, PanelRequest


def _gather(request: PanelRequest) -> PanelContent | None:
    if request.agent_name:
        return None
    stats = request.ask("get-routing-stats", days=30)
    return PanelContent(stats) if stats["emails"] else None


PANEL = Panel("routing", "Mail decided by rule", _gather)
