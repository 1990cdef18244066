"""The text of a digest, a briefing or any other page that Notion does not have."""

from itertools import groupby

from notion_fleet.contract.panel import Values
from notion_fleet.outbox.keeping import page_in_the_table
from notion_fleet.views.dashboard.view import NotFound, PageRequest, View


def _gather(request: PageRequest) -> Values:
    page = page_in_the_table(request.invocation.store, request.query.get("id", "")[:200])
    if page is None:
        raise NotFound("It is in Notion by now, was discarded or has expired.", "No such page")
    blocks = (each for each in page.blocks if each.text.strip())
    return {
        "page": page,
        "groups": [(k, list(its)) for k, its in groupby(blocks, lambda b: b.kind)],
    }


VIEWS = [View("/page", "kept_page.html", _gather, is_live=False)]
