"""An item that is written only to be removed again."""

from datetime import datetime

from notion_fleet.base.store.record import Record


class Probe(Record):
    pk = "PROBE#{id}"
    id: str
    written_at: datetime

    @property
    def expires_at(self) -> datetime:
        return self.written_at  # It expires at once, in case deleting it is what fails.
