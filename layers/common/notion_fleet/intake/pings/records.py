from datetime import datetime, timedelta

from notion_fleet.base.store.record import Record


class PingRate(Record):
    """When an address has its whole burst again. Log lines have a burst of their own."""

    pk, sk = "PING-RATES", "{key_id}"
    key_id: str
    refilled_at: datetime
    logs_refilled_at: datetime | None = None

    @property
    def expires_at(self) -> datetime:
        return max(self.refilled_at, self.logs_refilled_at or self.refilled_at) + timedelta(days=1)
