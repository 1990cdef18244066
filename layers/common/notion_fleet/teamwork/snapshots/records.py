from notion_fleet.base.store.record import Record
from notion_fleet.base.text import fold
from notion_fleet.teamwork.snapshots.rules import Snapshot


class StoredSnapshot(Record):
    pk = "SNAPSHOT#{name}"
    snapshot: Snapshot

    @property
    def name(self) -> str:
        return fold(self.snapshot.name)
