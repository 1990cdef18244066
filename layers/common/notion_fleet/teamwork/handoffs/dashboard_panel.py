from notion_fleet.contract.panel import Panel, PanelContent, PanelRequest
from notion_fleet.teamwork.handoffs.workers.list_handoffs import Request, list_handoffs


def _gather(request: PanelRequest) -> PanelContent | None:
    handoffs = [
        each
        for each in request.ask(list_handoffs, Request(days=7)).handoffs
        if request.agent_name in (None, each.source_agent, each.target_agent)
    ]
    if not handoffs:
        return None
    return PanelContent({"handoffs": handoffs[: request.limit]}, total=len(handoffs))


PANELS = [Panel("handoffs", "Handoffs, last 7 days", _gather)]
