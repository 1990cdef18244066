"""Keeps the Reviews database and the review queue in step.

A check with nothing new makes one query, for the rows that were edited since the last.
No query shows a deletion, so the same one asks for a few open rows in turn, to see which is absent.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from notion_fleet.base.store.table import Conflict, Store
from notion_fleet.base.text import fingerprint
from notion_fleet.base.times import minute_of
from notion_fleet.monitor.runs.records import Restore
from notion_fleet.monitor.steps import HealthCheck, Phase, Step
from notion_fleet.notion.columns import TITLE
from notion_fleet.notion.database import Database
from notion_fleet.notion.errors import NotionBlocked, NotionRefused
from notion_fleet.notion.rows import AllOf, AnyOf, HasText, IsSet, IsUnticked, Row, When
from notion_fleet.outbox.delivery import live_delivery, pages_of, send
from notion_fleet.reviews.answers import answer_to
from notion_fleet.reviews.queue import last_resolution, open_reviews, reopen, resolve, source_urls
from notion_fleet.reviews.records import ResolvedItem
from notion_fleet.reviews.rows.records import DoneReviewRow, OpenReviewRow, ReviewSweep
from notion_fleet.reviews.rows.rules import row_page, source_link
from notion_fleet.reviews.rules.items import RaisedItems, ReviewItem
from notion_fleet.runtime import Invocation

_SECONDS = 35
_SECONDS_FOR_ONE_MORE = 5
_OVERLAP = timedelta(minutes=5)  # for query lag, and for clocks that differ
_AFTER_A_RESTORE = timedelta(days=1)  # By then, digests since the backup have been read again.
_SOUGHT_AT_ONCE = 25  # so that one page of results holds them and the ticks
_TEXT_KEPT = 400  # a person can make a cell longer than a record or a filter should be


def run(check: HealthCheck) -> None:
    if not check.invocation.notion.has("reviews"):
        return
    invocation = check.invocation.with_notion_for(_SECONDS)
    read_until = check.last_check.read_until
    # On a conflict, a second check at the same moment is doing the same.
    with check.using("reviews"), suppress(Conflict):
        rows = _Rows.read(invocation)
        if "reviews" not in read_until and not (rows.items or rows.open):
            return  # The database has never had a row.
        if (restore := check.last_check.restore) and invocation.now < restore.at + _AFTER_A_RESTORE:
            rows.take_over(restore)
        sweep = invocation.store.get(ReviewSweep.at()) or ReviewSweep()
        sought = rows.next_to_seek(sweep)
        listed = rows.query(read_until.get("reviews"), sought)
        if rows.take_ticks(listed):
            read_until["reviews"] = invocation.now
        rows.take_deletions(sweep, sought, listed)
        rows.write()


@dataclass
class _Rows:
    invocation: Invocation
    database: Database
    items: dict[str, ReviewItem]  # the open items, by the id of their row's delivery
    open: dict[str, OpenReviewRow]  # the rows that are not yet done, by the same id

    @classmethod
    def read(cls, invocation: Invocation) -> "_Rows":
        store, database = invocation.store, invocation.notion.database("reviews")
        rows = {row.delivery_id: row for row in store.query(OpenReviewRow.all())}
        pages = pages_of(store, (row.page_delivery_id for row in rows.values() if not row.page_id))
        for row in (row for row in rows.values() if row.page_delivery_id in pages):
            row.page_id = pages[row.page_delivery_id].id
            store.commit(row)
        return cls(invocation, database, _open_items(store, database), rows)

    def next_to_seek(self, sweep: ReviewSweep) -> list[OpenReviewRow]:
        rows = (row for id_, row in self.open.items() if row.page_id and id_ in self.items)
        in_turn = sorted(rows, key=lambda row: (row.delivery_id <= sweep.after, row.delivery_id))
        return in_turn[:_SOUGHT_AT_ONCE]

    def query(self, read_until: datetime | None, sought: Sequence[OpenReviewRow]) -> list[Row]:
        if not self.database.has_checkbox("done"):
            self.database.fresh_columns()
        if not self.database.has_checkbox("done"):
            lacks = self.database.columns().lacks("done")
            raise NotionBlocked(f"{lacks} that is a checkbox. Add it, or name it in fleet.toml.")
        edited = read_until and When("edited", "on_or_after", minute_of(read_until - _OVERLAP))
        still_there = (_open_row_saying(row.title, row.agent) for row in sought)
        wanted = AnyOf((edited or IsSet("done"), *still_there))
        return list(self.database.rows(wanted, roles=("done", "answer")))

    def take_over(self, restore: Restore) -> None:
        """The fleet that the backup came from may have made rows for the items that have none."""
        store, fleet = self.invocation.store, self.invocation.fleet
        rowless = {id_: item for id_, item in self.items.items() if id_ not in self.open}
        if not rowless:
            return
        since = When("created", "on_or_after", minute_of(restore.backed_up_at))
        ours = {row.page_id for row in self.open.values()}
        pages = {
            (each.title, each.text("agent")): each
            for each in self.database.rows(since, roles=("done", "answer", "agent"))
            if each.created_at <= restore.at and each.page.id not in ours
        }
        for id_, item in rowless.items():
            question, agent = item.question, fleet.name_of(item.question.agent_id)
            title = row_page(question, None, fleet, is_urgent=item.first.is_urgent).title
            page = pages.pop((title, agent), None)
            if page and not store.get(DoneReviewRow.at(page.page.id)):
                self.open[id_] = row = OpenReviewRow(
                    delivery_id=id_,
                    question=question,
                    page_id=page.page.id,
                    title=title,
                    agent=agent,
                )
                store.commit(row)

    def take_ticks(self, listed: Sequence[Row]) -> bool:
        """False if a tick may have been missed, for lack of time or of a new row's page id."""
        by_page = {row.page_id: row for row in self.open.values()}
        news = [page for page in listed if page.checked("done") or page.page.id not in by_page]
        found = self.invocation.store.get_many(DoneReviewRow.at(each.page.id) for each in news)
        for page in news:
            if not self._has_time():
                return False
            if row := by_page.get(page.page.id):
                self._take_tick(page, row)
            elif done := found[DoneReviewRow.at(page.page.id)]:
                self._take_edit(page, done)
        return None not in by_page

    def take_deletions(
        self, sweep: ReviewSweep, sought: Sequence[OpenReviewRow], listed: Sequence[Row]
    ) -> None:
        found = {each.page.id for each in listed}
        for row in (row for row in sought if row.page_id not in found):
            if not self._has_time():
                return
            self._look_up(row)
        if len(sought) == _SOUGHT_AT_ONCE:
            sweep.after = sought[-1].delivery_id
            self.invocation.store.commit(sweep)

    def _look_up(self, row: OpenReviewRow) -> None:
        """A row that was ticked before it was deleted counts."""
        assert row.page_id
        page = self.database.row(row.page_id)
        if page and page.checked("done"):
            self._take_tick(page, row)
            return
        if page is None or page.is_hidden:
            row.page_id, row.replaces, row.has_source = None, row.page_id, False
        else:  # someone has reworded it
            row.title, row.agent = page.title[:_TEXT_KEPT], page.text("agent")[:_TEXT_KEPT]
        self.invocation.store.commit(row)

    def write(self) -> None:
        """What there is no time for is left to the next check. A refused row holds up no other."""
        lacking = {
            id_: item
            for id_, item in sorted(
                self.items.items(), key=lambda each: not each[1].first.is_urgent
            )
            if not ((row := self.open.get(id_)) and row.page_id and row.has_source)
        }
        sources = source_urls(self.invocation.store, list(lacking.values()))
        steps = [
            *(partial(self._tick, row) for id_, row in self.open.items() if id_ not in self.items),
            *(partial(self._show, id_, item, sources[item.id]) for id_, item in lacking.items()),
        ]
        refusal = None
        for step in steps:
            try:
                if not (self._has_time() and step()):
                    break
            except NotionRefused as error:
                refusal = error
        if refusal:
            raise refusal

    def _show(self, delivery_id: str, item: ReviewItem, source: str | None) -> bool:
        """Makes the item's row. False if it waits in the outbox, so that no more are queued."""
        store, fleet = self.invocation.store, self.invocation.fleet
        row = self.open.get(delivery_id)
        if row and row.page_id:
            if source:
                self.database.update_unless_gone(
                    row.page_id, {"source": source_link(item.question, source, fleet)}
                )
                row.has_source = True
                store.commit(row)
            return True
        page = row_page(item.question, source, fleet, is_urgent=item.first.is_urgent)
        if row is None and item.first.is_reopened and self._untick(delivery_id):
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
        made = send(self.invocation, row.page_delivery_id, page, None)
        if made.page:
            row.page_id = made.page.id
            store.commit(row)
        return made.page is not None or isinstance(made.error, NotionRefused)

    def _tick(self, row: OpenReviewRow) -> bool:
        """Ticks the row of an item that was resolved elsewhere."""
        if row.page_id:
            page = self.database.row(row.page_id)
            if page and (draft := page.text("answer").strip()) and not page.checked("done"):
                # Nobody ticked this answer, so our own tick must not pass it on.
                row.answer_mark = fingerprint(draft)
                self.invocation.store.commit(row)
            self.database.update_unless_gone(row.page_id, {"done": True})
            self._close(row)
        elif not live_delivery(self.invocation.store, row.page_delivery_id):
            self.invocation.store.commit(delete=[row])
        return True

    def _untick(self, delivery_id: str) -> bool:
        """Takes up the old row of an item that was reopened elsewhere, if it is still there."""
        store = self.invocation.store
        made = pages_of(store, [delivery_id]).get(delivery_id)
        done = made and store.get(DoneReviewRow.at(made.id))
        if not (done and self.database.update_unless_gone(done.page_id, {"done": False})):
            return False
        self._take_up(done, delivery_id)
        return True

    def _take_tick(self, page: Row, row: OpenReviewRow) -> None:
        store, now = self.invocation.store, self.invocation.now
        item, answer = self.items.pop(row.delivery_id, None), page.text("answer").strip()
        noted = row.model_copy(update={"answer_mark": fingerprint(answer)})
        if item and resolve(store, item.id, answer, now, noted):
            row = noted
        else:
            self._pass_on(page, row)
        self._close(row)

    def _take_edit(self, page: Row, done: DoneReviewRow) -> None:
        """A person has changed a done row's answer, or cleared its Done."""
        store, question = self.invocation.store, done.question
        delivery_id = OpenReviewRow.id_for(question, self.database.configured_id)
        if page.checked("done"):
            if delivery_id not in self.items:
                self._pass_on(page, done)
            return
        # A query can lag behind our own tick, so the page itself is asked.
        current = self.database.row(done.page_id)
        if current is None or current.checked("done"):
            return
        if delivery_id not in self.items:
            resolved = last_resolution(store, question.item_id, question.raised_at)
            reopen(store, resolved or _resolution_of(done))
            self.items = _open_items(store, self.database)
        if delivery_id in self.items and delivery_id not in self.open:
            self._take_up(done, delivery_id)
        else:  # the item has a newer row
            store.commit(delete=[done])

    def _take_up(self, done: DoneReviewRow, delivery_id: str) -> None:
        item, fleet = self.items[delivery_id], self.invocation.fleet
        self.open[delivery_id] = row = OpenReviewRow(
            delivery_id=delivery_id,
            question=done.question,
            page_id=done.page_id,
            title=row_page(item.question, None, fleet, is_urgent=item.first.is_urgent).title,
            agent=fleet.name_of(done.question.agent_id),
        )
        self.invocation.store.commit(row, delete=[done])

    def _close(self, row: OpenReviewRow) -> None:
        assert row.page_id
        done = DoneReviewRow(
            page_id=row.page_id,
            question=row.question,
            answer_mark=row.answer_mark,
            done_at=self.invocation.now,
        )
        self.invocation.store.commit(done, delete=[row])
        del self.open[row.delivery_id]

    def _pass_on(self, page: Row, row: OpenReviewRow | DoneReviewRow) -> None:
        """For an item that is resolved already. The later of two answers is the one that counts."""
        store, question = self.invocation.store, row.question
        text = page.text("answer").strip()
        if not text or row.answer_mark == fingerprint(text):
            return
        row.answer_mark = fingerprint(text)
        resolved = last_resolution(store, question.item_id, question.raised_at)
        if resolved and resolved.answered_at and page.edited_at < minute_of(resolved.answered_at):
            store.commit(row)
            return
        answer = answer_to(question, text, self.invocation.now, resolved)
        store.commit(row, answer, *filter(None, [resolved]))

    def _has_time(self) -> bool:
        return self.invocation.notion.api.deadline.remaining > _SECONDS_FOR_ONE_MORE


def _open_items(store: Store, database: Database) -> dict[str, ReviewItem]:
    return {
        OpenReviewRow.id_for(item.question, database.configured_id): item
        for item in open_reviews(store)
    }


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


STEPS = [Step(Phase.SYNC, "review rows", run)]
