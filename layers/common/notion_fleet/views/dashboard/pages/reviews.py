"""The review queue, and the items that have been resolved."""

from notion_fleet.contract.panel import Values
from notion_fleet.reviews.dashboard_panel import OPEN_REVIEWS
from notion_fleet.reviews.workers.list_resolved_reviews import Request, list_resolved_reviews
from notion_fleet.views.dashboard.panels import PANELS, read_panels
from notion_fleet.views.dashboard.view import PageRequest, View


def _gather(request: PageRequest) -> Values:
    return {
        "resolved": request.ask(list_resolved_reviews, Request(limit=request.limit("resolved"))),
        **read_panels(request, offered=[each for each in PANELS if each.panel is OPEN_REVIEWS]),
    }


VIEWS = [View("/reviews", "reviews.html", _gather, tab="Reviews")]
