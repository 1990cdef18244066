"""The table. Every read is consistent, and every write is conditional on what was read."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Protocol, Self, TypeVar

from notion_fleet.base.clock import Deadline, backoff
from notion_fleet.base.errors import Unavailable
from notion_fleet.base.store.record import Found, Item, Key, R, Range, Record

T = TypeVar("T")


class Conflict(Exception):
    """Another writer got there first. Nothing was written."""


class StoreUnavailable(Unavailable):
    def __init__(
        self,
        message: str = "The fleet's table is busy or out of reach. It is safe to send this again.",
    ) -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Change:
    key: Key[Record]
    read: str | None  # The key must still hold this revision. None means that the key must be free.
    item: Item | None  # None deletes the item, and it is no conflict if the item is gone already.

    @classmethod
    def saving(cls, record: Record, revision: str) -> Self:
        item = record.to_item(revision)
        return cls(Key(type(record), item.pk, item.sk), record.revision, item)


class Table(Protocol):
    """The operations that a database needs to hold a fleet. A failure raises StoreUnavailable."""

    def get(self, key: Key[Record]) -> Item | None: ...

    def get_many(self, keys: Iterable[Key[Record]]) -> Iterable[Item]: ...

    def query(
        self, span: Range[Record], newest_first: bool, page_size: int | None
    ) -> Iterator[Item]: ...

    def write(self, changes: Sequence[Change], revision: str) -> None:
        """Writes all or nothing, and durably. Raises Conflict."""

    def snapshot(self) -> Iterable[Item]:
        """Gives every item, as of one moment."""

    def load(self, items: Iterable[Item]) -> None:
        """Puts them in order, whatever their keys hold."""


@dataclass(frozen=True)
class Store:
    """The table as records, for one invocation."""

    table: Table
    deadline: Deadline

    def get(self, key: Key[R]) -> R | None:
        item = self.table.get(key)
        return key.model.from_item(item) if item else None

    def get_many(self, keys: Iterable[Key[Record]]) -> Found:
        items = self.table.get_many(dict.fromkeys(keys))
        return Found({(item.pk, item.sk): item for item in items})

    def query(
        self, span: Range[R], *, newest_first: bool = False, page_size: int | None = None
    ) -> Iterator[R]:
        return map(span.model.from_item, self.table.query(span, newest_first, page_size))

    def commit(
        self, *save: Record, delete: Sequence[Record] = (), absent: Sequence[Key[Record]] = ()
    ) -> None:
        """Writes all or nothing. Raises Conflict if a record changed, or one of `absent` exists."""
        revision = secrets.token_hex(16)
        changes = [
            *(Change.saving(record, revision) for record in save),
            *(Change(record.key, record.revision, None) for record in delete),
            *(Change(key, None, None) for key in absent),
        ]
        if save or delete:
            self.table.write(changes, revision)
        for record in save:
            record.revision = revision

    def until_committed(self, attempt: Callable[[], T]) -> T:
        """Runs read, decide, commit, and starts again whenever another writer won."""
        for lost in count(1):
            try:
                return attempt()
            except Conflict:
                if not self.deadline.wait(backoff(lost, first=0.04)):
                    break
        raise StoreUnavailable
