"""Steps that no other record could be asked for by an item's key."""

from datetime import datetime
from typing import Self

from notion_fleet.base.store.record import Found, Key, Record
from notion_fleet.contract.trail import KEPT, Item, Step

_STEPS_KEPT = 30


class NotedSteps(Record):
    """An item's latest claims and filings. It holds only our own words, and not the item's key."""

    pk = "TRAIL#{mark}"
    mark: str
    steps: list[Step]

    @classmethod
    def key_of(cls, item: Item) -> Key[Self]:
        return cls.at(item.mark)

    @classmethod
    def adding(cls, found: Found, item: Item, step: Step) -> Self:
        """Commit this with the step's own records. `found` has the item's `key_of`."""
        record = found[cls.key_of(item)] or cls(mark=item.mark, steps=[])
        record.steps = [*record.steps, step][-_STEPS_KEPT:]
        return record

    @property
    def expires_at(self) -> datetime:
        return self.steps[-1].at + KEPT
