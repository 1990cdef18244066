from notion_fleet.contract.panel import Done, Panel, PanelContent, PanelRequest, Press
from notion_fleet.outbox.workers import list_deliveries, resolve_delivery

_OUTCOMES = {
    "delivered": "Delivered.",
    "waiting": "It is still waiting.",
    "discarded": "It has been discarded.",
    "not_found": "There is no such delivery.",
}


def _gather(request: PanelRequest) -> PanelContent | None:
    reply = request.ask(list_deliveries.list_deliveries, list_deliveries.Request())
    waiting = [each for each in reply.deliveries if request.agent_name in (None, each.agent_name)]
    if not waiting:
        return None
    waiting.sort(key=lambda delivery: not (delivery.is_stuck or delivery.needs_person))
    return PanelContent(
        {"deliveries": waiting[: request.limit]},
        total=len(waiting) if request.agent_name else reply.total,
        needs_person=any(each.is_stuck or each.needs_person for each in waiting),
    )


def _retry(press: Press) -> Done:
    request = resolve_delivery.Request(id=press.form["id"], action="retry")
    reply = press.ask(resolve_delivery.resolve_delivery, request)
    return Done(f"{_OUTCOMES[reply.state]} {reply.cause or ''}".strip())


PANELS = [Panel("deliveries", "Waiting deliveries", _gather, {"retry-delivery": _retry})]
