from itertools import islice

from notion_fleet.contract.panel import Done, Panel, PanelContent, PanelRequest, Press
from notion_fleet.outbox.records import KeptPage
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


def _kept_pages(request: PanelRequest) -> PanelContent | None:
    """Lists the kept pages. An agent's own page has no list, since its runs link to them."""
    if request.agent_name:
        return None
    invocation, limit = request.invocation, request.limit
    newest = invocation.store.query(KeptPage.all(), newest_first=True, page_size=limit + 1)
    pages = [
        (page, page.agent_id and invocation.fleet.name_of(page.agent_id))
        for page in islice(newest, limit + 1)
    ]
    return PanelContent({"pages": pages[:limit], "has_more": len(pages) > limit}) if pages else None


PANELS = [
    Panel("deliveries", "Waiting deliveries", _gather, {"retry-delivery": _retry}),
    Panel("pages", "Latest pages", _kept_pages, template="kept_pages.html"),
]
