"""The fleet.toml in force."""

from datetime import datetime

from notion_fleet.base.store.record import Record
from notion_fleet.fleet.model import Identity


class AppliedFleet(Record):
    pk = "FLEET"
    text: str
    identities: dict[str, Identity]
    applied_at: datetime
