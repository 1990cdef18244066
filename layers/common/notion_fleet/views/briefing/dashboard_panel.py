from notion_fleet.contract.panel import Panel, PanelRequest, Shortcut
from notion_fleet.outbox.delivery import pages_of
from notion_fleet.views.briefing.records import LastBriefing


def _gather(request: PanelRequest) -> Shortcut | None:
    store = request.invocation.store
    last = None if request.agent_name else store.get(LastBriefing.at())
    page = last and pages_of(store, [last.delivery_id]).get(last.delivery_id)
    if not (last and page):
        return None
    is_todays = last.day == request.invocation.today
    text = "Today's briefing" if is_todays else f"Briefing of {last.day.day} {last.day:%b}"
    return Shortcut(text, page.url)


PANELS = [Panel("briefing", "Briefing", _gather)]
