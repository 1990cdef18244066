from datetime import datetime

from notion_fleet.base.store.record import Record
from notion_fleet.teamwork.claims.rules import ClaimingRun


class Claim(Record):
    pk = "CLAIM#{item}"
    item: str  # This is a fingerprint, so that the table does not hold what is claimed.
    owner_id: str
    held_until: datetime
    run: ClaimingRun | None = None  # This is the last run that was to do the work.

    @property
    def expires_at(self) -> datetime:
        return self.held_until
