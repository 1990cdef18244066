"""Which row of the Reviews database stands for which item."""

from datetime import datetime

from notion_fleet.base.store.record import Record
from notion_fleet.base.text import fingerprint
from notion_fleet.base.times import HISTORY
from notion_fleet.reviews.rules.items import Question


class OpenReviewRow(Record):
    """A row that is not yet done. This is stored before its page is made."""

    pk, sk = "REVIEW-ROWS", "{delivery_id}"
    delivery_id: str
    question: Question
    page_id: str | None = None
    has_source: bool = False  # It has none while its digest waits in the outbox.
    # This made a new page necessary. An example is the deleted page's id.
    replaces: str | None = None
    # This is as last written or read, since a query cannot ask for a page by its id.
    title: str = ""
    agent: str = ""  # Its Agent cell is kept for the same reason.
    answer_mark: str = ""  # This is the fingerprint of the Answer that has been dealt with.

    @property
    def page_delivery_id(self) -> str:
        return fingerprint(self.delivery_id, self.replaces) if self.replaces else self.delivery_id

    @staticmethod
    def id_for(question: Question, database_id: str) -> str:
        """An item that is raised again after it was resolved gets a new row."""
        return fingerprint("review", database_id, question.item_id, question.raised_at.timestamp())


class ReviewSweep(Record):
    """The point that the search for deleted rows has reached."""

    pk = "REVIEW-SWEEP"
    after: str = ""  # This is the delivery id of the last row that it looked for.


class DoneReviewRow(Record):
    """A ticked row. People type after they tick, correct what they typed, and clear the tick."""

    pk = "REVIEW-ROW#{page_id}"
    page_id: str
    question: Question
    answer_mark: str = ""  # This is the fingerprint of the Answer that has been dealt with.
    done_at: datetime

    @property
    def expires_at(self) -> datetime:
        return self.done_at + HISTORY
