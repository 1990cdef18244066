"""What has been filed. These hold fingerprints and dates, and no text."""

from datetime import UTC, date, datetime, time

from pydantic import Field

from notion_fleet.base.store.record import Record
from notion_fleet.base.times import HISTORY
from notion_fleet.extras.filing.rules.receipts import FiledCharge
from notion_fleet.extras.filing.rules.trips import FiledBooking


class FiledReceipt(Record):
    """One purchase or refund, and so one page."""

    pk = "RECEIPT#{id}"
    id: str
    number_mark: str | None
    charges: list[FiledCharge] = Field(default_factory=list)  # in the order of filing
    # This is the delivery of another page that may be the same purchase.
    may_repeat: str | None = None
    changed_at: datetime

    @property
    def expires_at(self) -> datetime:
        return self.changed_at + HISTORY


class ReceiptMark(Record):
    """A way to find a receipt, such as by its order or by one of its mails."""

    pk = "RECEIPT#{mark}"
    mark: str
    receipt_id: str
    noted_at: datetime

    @property
    def expires_at(self) -> datetime:
        return self.noted_at + HISTORY


class PlaceBookings(Record):
    """All bookings for one place. One conditional write then decides which trip a new one joins."""

    pk = "TRIPS#{place_mark}"
    place_mark: str
    changed_on: date
    bookings: list[FiledBooking] = Field(default_factory=list)  # in the order of filing

    @property
    def expires_at(self) -> datetime:
        return datetime.combine(self.changed_on, time(), UTC) + HISTORY
