"""The right to write one delivery to Notion. It runs out by itself if its holder is killed."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notion_fleet.base.store.record import Record
from notion_fleet.notion.workspace import Workspace
from notion_fleet.outbox.records import LEASE, DeliveryProgress
from notion_fleet.runtime import Invocation

QUERY_LAG = timedelta(minutes=2)  # A saved write may take this long to show in a query.
# Notion may go on working this long after we hang up.
NOTION_GIVES_UP_AFTER = timedelta(seconds=60)

_ONE_WRITE = timedelta(seconds=25)


@dataclass
class Lease:
    invocation: Invocation
    progress: DeliveryProgress
    _unsaved: list[Record] = field(default_factory=list)

    @classmethod
    def begin(cls, invocation: Invocation, progress: DeliveryProgress) -> "Lease":
        """Starts a lease, which takes effect once the caller commits the progress."""
        lease = cls(invocation, progress)
        if progress.leased_until:
            # The last holder never reported back, so it may have sent a write.
            progress.outcome_unknown_until = (
                progress.leased_until + NOTION_GIVES_UP_AFTER + QUERY_LAG
            )
        now = lease.now()
        # These may have been stored while the clock was ahead.
        progress.accepted_at = min(progress.accepted_at, now)
        if progress.outcome_unknown_until:
            latest = now + LEASE + NOTION_GIVES_UP_AFTER + QUERY_LAG
            progress.outcome_unknown_until = min(progress.outcome_unknown_until, latest)
        progress.attempts += 1
        progress.last_attempt_at = now
        progress.leased_until = progress.last_attempt_at + LEASE
        return lease

    def now(self) -> datetime:
        return self.invocation.clock.now()

    def also_save(self, record: Record) -> None:
        self._unsaved.append(record)

    def save(self) -> None:
        """Records progress and renews the lease. Raises Conflict if it was lost."""
        self.progress.leased_until = self.now() + LEASE
        self._commit(self.progress)

    def release(self) -> None:
        self.progress.leased_until = None
        self._commit(self.progress)

    def finish(self, record: Record) -> None:
        self.invocation.store.commit(record, *self._unsaved, delete=[self.progress])

    def notion_for_a_write(self) -> Workspace:
        """Gives the workspace with a deadline that ends before the lease does."""
        assert self.progress.leased_until
        if self.progress.leased_until - self.now() < _ONE_WRITE + timedelta(seconds=5):
            self.save()
        return self.invocation.notion.within(_ONE_WRITE.total_seconds())

    def _commit(self, progress: DeliveryProgress) -> None:
        self.invocation.store.commit(progress, *self._unsaved)
        self._unsaved.clear()
