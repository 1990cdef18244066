"""Giving each open item a row in the Reviews database, and ticking those of resolved items."""

from functools import partial

from notion_fleet.base.text import fingerprint
from notion_fleet.notion.errors import NotionRefused
from notion_fleet.outbox.delivery import live_delivery, pages_of, send
from notion_fleet.reviews.queue import source_urls
from notion_fleet.reviews.rows.records import DoneReviewRow, OpenReviewRow
from notion_fleet.reviews.rows.review_rows import ReviewRows
from notion_fleet.reviews.rows.rules import row_page, source_link
from notion_fleet.reviews.rules.items import ReviewItem


def write(rows: ReviewRows) -> None:
    """What there is no time for is left to the next check. A refused row holds up no other."""
    lacking = {
        id_: item
        for id_, item in sorted(rows.items.items(), key=lambda each: not each[1].first.is_urgent)
        if not ((row := rows.open.get(id_)) and row.page_id and row.has_source)
    }
    sources = source_urls(rows.invocation.store, list(lacking.values()))
    steps = [
        *(partial(_tick, rows, row) for id_, row in rows.open.items() if id_ not in rows.items),
        *(partial(_show, rows, id_, item, sources[item.id]) for id_, item in lacking.items()),
    ]
    refusal = None
    for step in steps:
        try:
            if not (rows.has_time() and step()):
                break
        except NotionRefused as error:
            refusal = error
    if refusal:
        raise refusal


def _show(rows: ReviewRows, delivery_id: str, item: ReviewItem, source: str | None) -> bool:
    """Makes the item's row. Gives False if it waits in the outbox, so no more are queued."""
    store, fleet = rows.invocation.store, rows.invocation.fleet
    row = rows.open.get(delivery_id)
    if row and row.page_id:
        if source:
            rows.database.update_unless_gone(
                row.page_id, {"source": source_link(item.question, source, fleet)}
            )
            row.has_source = True
            store.commit(row)
        return True
    page = row_page(item.question, source, fleet, is_urgent=item.first.is_urgent)
    if row is None and item.first.is_reopened and _untick(rows, delivery_id):
        return True
    if row is None:
        row = OpenReviewRow(
            delivery_id=delivery_id,
            replaces=item.first.id if item.first.is_reopened else None,
            question=item.question,
            has_source=source is not None,
            title=page.title,
            agent=fleet.name_of(item.question.agent_id),
        )
        store.commit(row)
    made = send(rows.invocation, row.page_delivery_id, page, None)
    if made.page:
        row.page_id = made.page.id
        store.commit(row)
    return made.page is not None or isinstance(made.error, NotionRefused)


def _tick(rows: ReviewRows, row: OpenReviewRow) -> bool:
    """Ticks the row of an item that was resolved elsewhere."""
    if row.page_id:
        page = rows.database.row(row.page_id)
        if page and (draft := page.text("answer").strip()) and not page.checked("done"):
            # Nobody ticked this answer, so our own tick must not pass it on.
            row.answer_mark = fingerprint(draft)
            rows.invocation.store.commit(row)
        rows.database.update_unless_gone(row.page_id, {"done": True})
        rows.close(row)
    elif not live_delivery(rows.invocation.store, row.page_delivery_id):
        rows.invocation.store.commit(delete=[row])
    return True


def _untick(rows: ReviewRows, delivery_id: str) -> bool:
    """Takes up the old row of an item that was reopened elsewhere, if it is still there."""
    store = rows.invocation.store
    made = pages_of(store, [delivery_id]).get(delivery_id)
    done = made and store.get(DoneReviewRow.at(made.id))
    if not (done and rows.database.update_unless_gone(done.page_id, {"done": False})):
        return False
    rows.take_up(done, delivery_id)
    return True
