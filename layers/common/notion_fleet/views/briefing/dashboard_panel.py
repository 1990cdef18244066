from notion_fleet.contract.panel import Panel, PanelRequest, Shortcut
from notion_fleet.outbox.delivery import live_delivery
from notion_fleet.views.briefing.records import LastBriefing
from notion_fleet.views.briefing.weekly import delivery_id_in


def _gather(request: PanelRequest) -> Shortcut | None:
    store = request.invocation.store
    last = None if request.agent_name else store.get(LastBriefing.at())
    delivery = last and live_delivery(store, last.delivery_id)
    if not (last and delivery):
        return None
    is_todays = last.day == request.invocation.today
    text = "Today's briefing" if is_todays else f"Briefing of {last.day.day} {last.day:%b}"
    return Shortcut(text, delivery.page.url if delivery.page else None, delivery.id)


def _weekly_report(request: PanelRequest) -> Shortcut | None:
    store, today = request.invocation.store, request.invocation.today
    delivery = None if request.agent_name else live_delivery(store, delivery_id_in(today))
    if delivery is None:
        return None
    return Shortcut("Weekly report", delivery.page.url if delivery.page else None, delivery.id)


PANELS = [Panel("briefing", "Briefing", _gather), Panel("weekly", "Weekly report", _weekly_report)]
