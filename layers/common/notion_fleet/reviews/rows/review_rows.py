"""The open review items and their rows in Notion, as one health check knows them."""

from dataclasses import dataclass

from notion_fleet.base.store.table import Store
from notion_fleet.notion.database import Database
from notion_fleet.outbox.delivery import pages_of
from notion_fleet.reviews.queue import open_reviews
from notion_fleet.reviews.rows.records import DoneReviewRow, OpenReviewRow
from notion_fleet.reviews.rows.rules import row_page
from notion_fleet.reviews.rules.items import ReviewItem
from notion_fleet.runtime import Invocation

_SECONDS_FOR_ONE_MORE = 5


@dataclass
class ReviewRows:
    invocation: Invocation
    database: Database
    items: dict[str, ReviewItem]  # These are the open items, by their row's delivery id.
    open: dict[str, OpenReviewRow]  # These are the rows that are not yet done, by the same id.

    @classmethod
    def read(cls, invocation: Invocation) -> "ReviewRows":
        store, database = invocation.store, invocation.notion.database("reviews")
        rows = {row.delivery_id: row for row in store.query(OpenReviewRow.all())}
        pages = pages_of(store, (row.page_delivery_id for row in rows.values() if not row.page_id))
        for row in (row for row in rows.values() if row.page_delivery_id in pages):
            row.page_id = pages[row.page_delivery_id].id
            store.commit(row)
        return cls(invocation, database, open_items_by_row(store, database), rows)

    def take_up(self, done: DoneReviewRow, delivery_id: str) -> None:
        item, fleet = self.items[delivery_id], self.invocation.fleet
        self.open[delivery_id] = row = OpenReviewRow(
            delivery_id=delivery_id,
            question=done.question,
            page_id=done.page_id,
            title=row_page(item.question, None, fleet, is_urgent=item.first.is_urgent).title,
            agent=fleet.name_of(done.question.agent_id),
        )
        self.invocation.store.commit(row, delete=[done])

    def close(self, row: OpenReviewRow) -> None:
        assert row.page_id
        done = DoneReviewRow(
            page_id=row.page_id,
            question=row.question,
            answer_mark=row.answer_mark,
            done_at=self.invocation.now,
        )
        self.invocation.store.commit(done, delete=[row])
        del self.open[row.delivery_id]

    def has_time(self) -> bool:
        return self.invocation.notion.api.deadline.remaining > _SECONDS_FOR_ONE_MORE


def open_items_by_row(store: Store, database: Database) -> dict[str, ReviewItem]:
    return {
        OpenReviewRow.id_for(item.question, database.configured_id): item
        for item in open_reviews(store)
    }
