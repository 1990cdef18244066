from datetime import datetime, timedelta

from pydantic import Field

from notion_fleet.base.store.record import Record
from notion_fleet.intake.pings.rules import Signal


class PingRate(Record):
    """How much of its burst an address has used, and its last runs with an id."""

    pk, sk = "PING-RATES", "{key_id}"
    key_id: str
    refilled_at: datetime
    last_signals: dict[str, tuple[Signal, datetime]] = Field(default_factory=dict)  # by run id

    @property
    def expires_at(self) -> datetime:
        return self.refilled_at + timedelta(days=1)
