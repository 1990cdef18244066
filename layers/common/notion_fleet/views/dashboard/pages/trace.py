"""What happened to one item."""

from notion_fleet.contract.panel import Values
from notion_fleet.contract.trail import KEPT
from notion_fleet.teamwork.trail.workers.trace_item import LONGEST_KEY, Request, trace_item
from notion_fleet.views.dashboard.view import PageRequest, View


def _gather(request: PageRequest) -> Values:
    item = request.query.get("item", "").strip()[:LONGEST_KEY]
    trail = request.ask(trace_item, Request(item_key=item)) if item else None
    return {"item": item, "trail": trail, "days": KEPT.days}


VIEWS = [View("/trace", "trace.html", _gather, tab="Trace", is_live=False)]
