"""Taking in what people have done to the rows of the Reviews database.

A check with nothing new makes one query, for the rows that were edited since the last.
No query shows a deletion, so the same one asks for a few open rows in turn, to see which is absent.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from notion_fleet.base.text import fingerprint
from notion_fleet.base.times import minute_of
from notion_fleet.monitor.runs.records import Restore
from notion_fleet.notion.columns import TITLE
from notion_fleet.notion.errors import NotionBlocked
from notion_fleet.notion.rows import AllOf, AnyOf, HasText, IsSet, IsUnticked, Row, When
from notion_fleet.reviews.answers import answer_to
from notion_fleet.reviews.queue import last_resolution, reopen, resolve
from notion_fleet.reviews.records import ResolvedItem
from notion_fleet.reviews.rows.records import DoneReviewRow, OpenReviewRow, ReviewSweep
from notion_fleet.reviews.rows.review_rows import ReviewRows, open_items_by_row
from notion_fleet.reviews.rows.rules import row_page
from notion_fleet.reviews.rules.items import RaisedItems

_OVERLAP = timedelta(minutes=5)  # Queries lag, and clocks differ.
_SOUGHT_AT_ONCE = 25  # One page of results holds these and the ticks.
_TEXT_KEPT = 400  # A person can make a cell longer than a record or a filter should be.


def next_to_seek(rows: ReviewRows, sweep: ReviewSweep) -> list[OpenReviewRow]:
    open_rows = (row for id_, row in rows.open.items() if row.page_id and id_ in rows.items)
    in_turn = sorted(open_rows, key=lambda row: (row.delivery_id <= sweep.after, row.delivery_id))
    return in_turn[:_SOUGHT_AT_ONCE]


def query(
    rows: ReviewRows, read_until: datetime | None, sought: Sequence[OpenReviewRow]
) -> list[Row]:
    if not rows.database.has_checkbox("done"):
        rows.database.fresh_columns()
    if not rows.database.has_checkbox("done"):
        lacks = rows.database.columns().lacks("done")
        raise NotionBlocked(f"{lacks} that is a checkbox. Add it, or name it in fleet.toml.")
    edited = read_until and When("edited", "on_or_after", minute_of(read_until - _OVERLAP))
    still_there = (_open_row_saying(row.title, row.agent) for row in sought)
    wanted = AnyOf((edited or IsSet("done"), *still_there))
    return list(rows.database.rows(wanted, roles=("done", "answer")))


def take_over(rows: ReviewRows, restore: Restore) -> None:
    """The fleet that the backup came from may have made rows for the items that have none."""
    store, fleet = rows.invocation.store, rows.invocation.fleet
    rowless = {id_: item for id_, item in rows.items.items() if id_ not in rows.open}
    if not rowless:
        return
    since = When("created", "on_or_after", minute_of(restore.backed_up_at))
    ours = {row.page_id for row in rows.open.values()}
    pages = {
        (each.title, each.text("agent")): each
        for each in rows.database.rows(since, roles=("done", "answer", "agent"))
        if each.created_at <= restore.at and each.page.id not in ours
    }
    for id_, item in rowless.items():
        question, agent = item.question, fleet.name_of(item.question.agent_id)
        title = row_page(question, None, fleet, is_urgent=item.first.is_urgent).title
        page = pages.pop((title, agent), None)
        if page and not store.get(DoneReviewRow.at(page.page.id)):
            rows.open[id_] = row = OpenReviewRow(
                delivery_id=id_,
                question=question,
                page_id=page.page.id,
                title=title,
                agent=agent,
            )
            store.commit(row)


def take_ticks(rows: ReviewRows, listed: Sequence[Row]) -> bool:
    """Gives False if a tick may have been missed, for lack of time or of a new row's page id."""
    by_page = {row.page_id: row for row in rows.open.values()}
    news = [page for page in listed if page.checked("done") or page.page.id not in by_page]
    found = rows.invocation.store.get_many(DoneReviewRow.at(each.page.id) for each in news)
    for page in news:
        if not rows.has_time():
            return False
        if row := by_page.get(page.page.id):
            _take_tick(rows, page, row)
        elif done := found[DoneReviewRow.at(page.page.id)]:
            _take_edit(rows, page, done)
    return None not in by_page


def take_deletions(
    rows: ReviewRows, sweep: ReviewSweep, sought: Sequence[OpenReviewRow], listed: Sequence[Row]
) -> None:
    found = {each.page.id for each in listed}
    for row in (row for row in sought if row.page_id not in found):
        if not rows.has_time():
            return
        _look_up(rows, row)
    if len(sought) == _SOUGHT_AT_ONCE:
        sweep.after = sought[-1].delivery_id
        rows.invocation.store.commit(sweep)


def _look_up(rows: ReviewRows, row: OpenReviewRow) -> None:
    """A row that was ticked before it was deleted counts."""
    assert row.page_id
    page = rows.database.row(row.page_id)
    if page and page.checked("done"):
        _take_tick(rows, page, row)
        return
    if page is None or page.is_hidden:
        row.page_id, row.replaces, row.has_source = None, row.page_id, False
    else:  # Someone has reworded it.
        row.title, row.agent = page.title[:_TEXT_KEPT], page.text("agent")[:_TEXT_KEPT]
    rows.invocation.store.commit(row)


def _take_tick(rows: ReviewRows, page: Row, row: OpenReviewRow) -> None:
    store, now = rows.invocation.store, rows.invocation.now
    item, answer = rows.items.pop(row.delivery_id, None), page.text("answer").strip()
    noted = row.model_copy(update={"answer_mark": fingerprint(answer)})
    if item and resolve(store, item.id, answer, now, noted):
        row = noted
    else:
        _pass_on(rows, page, row)
    rows.close(row)


def _take_edit(rows: ReviewRows, page: Row, done: DoneReviewRow) -> None:
    """A person has changed a done row's answer, or cleared its Done."""
    store, question = rows.invocation.store, done.question
    delivery_id = OpenReviewRow.id_for(question, rows.database.configured_id)
    if page.checked("done"):
        if delivery_id not in rows.items:
            _pass_on(rows, page, done)
        return
    # A query can lag behind our own tick, so the page itself is asked.
    current = rows.database.row(done.page_id)
    if current is None or current.checked("done"):
        return
    if delivery_id not in rows.items:
        resolved = last_resolution(store, question.item_id, question.raised_at)
        reopen(store, resolved or _resolution_of(done))
        rows.items = open_items_by_row(store, rows.database)
    if delivery_id in rows.items and delivery_id not in rows.open:
        rows.take_up(done, delivery_id)
    else:  # The item has a newer row.
        store.commit(delete=[done])


def _pass_on(rows: ReviewRows, page: Row, row: OpenReviewRow | DoneReviewRow) -> None:
    """Passes on the answer to an item that is resolved already. The later of two counts."""
    store, question = rows.invocation.store, row.question
    text = page.text("answer").strip()
    if not text or row.answer_mark == fingerprint(text):
        return
    row.answer_mark = fingerprint(text)
    resolved = last_resolution(store, question.item_id, question.raised_at)
    if resolved and resolved.answered_at and page.edited_at < minute_of(resolved.answered_at):
        store.commit(row)
        return
    answer = answer_to(question, text, rows.invocation.now, resolved)
    store.commit(row, answer, *filter(None, [resolved]))


def _resolution_of(done: DoneReviewRow) -> ResolvedItem:
    """An earlier release kept no resolved items, so the row's record has to stand in."""
    question = done.question
    raised = RaisedItems(
        id=done.page_id,
        agent_id=question.agent_id,
        kind="needs_review",
        at=question.raised_at,
        descriptions=(question.description,),
        written_in=question.written_in,
    )
    item_id = raised.item_id(question.description)
    return ResolvedItem(item_id=item_id, raised=raised, resolved_at=done.done_at)


def _open_row_saying(title: str, agent: str) -> AllOf:
    cells = (
        HasText(role, "equals" if len(text) < _TEXT_KEPT else "contains", text)
        for role, text in ((TITLE, title), ("agent", agent))
    )
    return AllOf((IsUnticked("done"), *cells))
