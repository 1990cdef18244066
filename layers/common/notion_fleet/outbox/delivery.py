"""Save first, then deliver: the way that every page and every audit's change reaches Notion.

A worker commits a Delivery's records together with its own, then calls `attempt`. Whatever
happens from there on, the delivery stays in the table until Notion has it. A page that has
no database to go to is kept instead, and so is done as soon as it is committed.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import count

from notion_fleet.base.clock import backoff
from notion_fleet.base.observability import failure_details
from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import Conflict, Store, StoreUnavailable
from notion_fleet.fleet.model import Agent
from notion_fleet.notion.content import PageRef, opening
from notion_fleet.notion.errors import NotionError, NotionRefused, NotionUnavailable
from notion_fleet.outbox.edit_writer import write_edits
from notion_fleet.outbox.keeping import does_without, warnings
from notion_fleet.outbox.lease import Lease
from notion_fleet.outbox.page_writer import PageWriter
from notion_fleet.outbox.records import LONGEST_PAUSE, DeliveryProgress, DeliveryRecord, KeptPage
from notion_fleet.outbox.rules import Edits, NewPage, NotionWrite, Receipt
from notion_fleet.runtime import Invocation

_WAIT_FOR_ANOTHER_SECONDS = 10
# A request first delivers this many earlier writes. A longer queue is left to the schedule.
_MOST_AHEAD = 5
_EAGER_ATTEMPTS = 12
_NEEDS_PERSON = "It waits for the operator to mend something."
_BEHIND = "An earlier write is to land first, and still waits."
_TOLD_TO_WAIT = "Notion has asked us to wait."


@dataclass(frozen=True)
class Outcome:
    receipt: Receipt | None = None
    cause: str = ""  # This says why it still waits.
    error: NotionError | None = None

    @property
    def page(self) -> PageRef | None:
        return self.receipt.page if self.receipt else None

    @property
    def queued(self) -> bool:
        return self.receipt is None


@dataclass(frozen=True)
class Delivery:
    record: DeliveryRecord
    lease: Lease
    write: NotionWrite
    kept: KeptPage | None = None

    @classmethod
    def new(
        cls,
        invocation: Invocation,
        delivery_id: str,
        write: NotionWrite,
        agent: Agent | None,
        discarded: DeliveryRecord | None = None,
    ) -> "Delivery":
        now = invocation.clock.now()
        progress = DeliveryProgress(
            id=delivery_id,
            agent_id=agent.id if agent else None,
            database=write.database,
            title=write.title,
            opening=opening(write.title, write.blocks) if isinstance(write, NewPage) else None,
            accepted_at=discarded.accepted_at if discarded else now,
        )
        revision = discarded.revision if discarded else None
        record = DeliveryRecord(
            id=progress.id, accepted_at=progress.accepted_at, write=write, revision=revision
        )
        kept = None
        if isinstance(write, NewPage) and does_without(invocation, write.database):
            kept = KeptPage.of(record, write, progress.agent_id)
            record.write, record.closed_at = None, now
            record.receipt = Receipt(page_since=now, warnings=warnings(invocation, write.database))
        return cls(record, Lease.begin(invocation, progress), write, kept)

    @property
    def records(self) -> tuple[Record, ...]:
        return self.record, self.kept or self.lease.progress

    def commit_after(
        self, earlier_id: str | None, *others: Record, commit: Callable[..., None] | None = None
    ) -> None:
        """Saves the delivery so that it is written after the earlier one, if that still waits."""
        commit = commit or self.lease.invocation.store.commit
        if earlier_id and not self.kept:
            with suppress(Conflict):
                return commit(*self.records, *others, absent=[DeliveryProgress.at(earlier_id)])
        self.lease.progress.follows = earlier_id
        return commit(*self.records, *others)

    def attempt(self) -> Outcome:
        """This never raises. The write is saved, so at worst it goes on waiting."""
        if self.kept:
            return Outcome(self.record.receipt)
        invocation = self.lease.invocation
        try:
            outcome = self._write_and_record()
        except (Conflict, StoreUnavailable):
            outcome = Outcome(cause="Its progress could not be recorded.")
        except Exception as error:
            outcome = _record_fault(self.lease, error)
        invocation.count("DeliveriesQueued" if outcome.queued else "DeliveriesCompleted")
        return outcome

    def _write_and_record(self) -> Outcome:
        try:
            receipt = _write(self.lease, self.write)
        except NotionError as error:
            self._postpone(error)
            return Outcome(cause=str(error), error=error)
        self.record.write, self.record.receipt = None, receipt
        self.record.closed_at = self.lease.now()
        # Notion has it. If this cannot be recorded, the next attempt finds it there.
        with suppress(StoreUnavailable):
            self.lease.finish(self.record)
        return Outcome(receipt)

    def _postpone(self, error: NotionError) -> None:
        progress = self.lease.progress
        pause = timedelta(seconds=error.retry_after)
        if error.needs_person and progress.attempts >= _EAGER_ATTEMPTS:
            pause = LONGEST_PAUSE
        progress.not_before = self.lease.now() + min(pause, LONGEST_PAUSE)
        progress.cause, progress.notion_said = str(error), error.said[:300]
        progress.needs_person = error.needs_person
        progress.is_set_aside = isinstance(error, NotionRefused)
        self.lease.release()


def send(
    invocation: Invocation, delivery_id: str, write: NotionWrite, agent: Agent | None
) -> Outcome:
    """Delivers a write that has no other records to go with it, once for each id."""

    def accept() -> Delivery | DeliveryRecord:
        known = invocation.store.get(DeliveryRecord.at(delivery_id))
        if known and not is_discarded(known):
            return known
        delivery = Delivery.new(invocation, delivery_id, write, agent, discarded=known)
        invocation.store.commit(*delivery.records)
        return delivery

    return deliver(invocation, invocation.store.until_committed(accept))


def enqueue(
    invocation: Invocation, delivery_id: str, write: NotionWrite, agent: Agent | None
) -> DeliveryRecord:
    """Saves a write without attempting it, once for each id."""
    delivery = Delivery.new(invocation, delivery_id, write, agent)
    delivery.lease.progress.leased_until = None
    try:
        invocation.store.commit(*delivery.records)
    except Conflict:
        return invocation.store.get(delivery.record.key) or delivery.record
    return delivery.record


def deliver(invocation: Invocation, accepted: Delivery | DeliveryRecord) -> Outcome:
    """Delivers a new write, or follows one that was accepted before."""
    if isinstance(accepted, Delivery):
        with suppress(StoreUnavailable):
            if not accepted.kept:
                _deliver_those_ahead(invocation, accepted.lease.progress)
        outcome = accepted.attempt()
    else:
        outcome = follow(invocation, accepted)
    invocation.warn(*(outcome.receipt.warnings if outcome.receipt else ()))
    return outcome


def follow(invocation: Invocation, record: DeliveryRecord) -> Outcome:
    """Waits a little for whoever is delivering it, or takes it up if nobody is."""
    patience = invocation.notion.api.deadline.within(_WAIT_FOR_ANOTHER_SECONDS)
    cause, polls = "Another request is delivering it.", 0
    with suppress(StoreUnavailable):
        while record.write:
            polls += 1
            found = invocation.store.get_many([record.key, DeliveryProgress.at(record.id)])
            record, progress = found[record.key] or record, found[DeliveryProgress.at(record.id)]
            now = invocation.clock.now()
            if progress and record.write and not progress.is_leased(now):
                if not progress.is_due(now):
                    return Outcome(cause=_NEEDS_PERSON if progress.needs_person else _TOLD_TO_WAIT)
                if delivery := resume(invocation, progress, record):
                    return delivery.attempt()
            if record.write and not patience.wait(backoff(polls, first=0.1)):
                break
    return Outcome(record.receipt, "The operator discarded it." if is_discarded(record) else cause)


def resume(
    invocation: Invocation, progress: DeliveryProgress, record: DeliveryRecord | None = None
) -> Delivery | None:
    """Takes the lease. Gives None if another function was quicker or the delivery is unreadable."""
    lease = Lease.begin(invocation, progress)
    try:
        invocation.store.commit(progress)
        record = record or invocation.store.get(DeliveryRecord.at(progress.id))
    except Conflict:
        return None
    except StoreUnavailable:
        raise
    except Exception as error:
        _record_fault(lease, error)
        return None
    return Delivery(record, lease, record.write) if record and record.write else None


def ahead_of(store: Store, progress: DeliveryProgress) -> DeliveryProgress | None:
    """Gives the delivery that this one must still wait for."""
    earlier = store.get(DeliveryProgress.at(progress.follows)) if progress.follows else None
    return None if earlier is None or earlier.is_set_aside else earlier


def is_discarded(record: DeliveryRecord) -> bool:
    return record.write is None and record.receipt is None


def live_delivery(store: Store, delivery_id: str) -> DeliveryRecord | None:
    """Gives the delivery if it is waiting or delivered. A discarded one counts as never sent."""
    record = store.get(DeliveryRecord.at(delivery_id))
    return None if record is None or is_discarded(record) else record


def pages_of(store: Store, delivery_ids: Iterable[str | None]) -> dict[str | None, PageRef]:
    """Gives the page of each delivery that has one by now."""
    keys = [DeliveryRecord.at(each) for each in delivery_ids if each]
    found = store.get_many(keys)
    records = filter(None, (found[key] for key in keys))
    return {record.id: record.page for record in records if record.page}


def is_stuck(invocation: Invocation, progress: DeliveryProgress) -> bool:
    """A delivery that waits for a database that the fleet does not use is not stuck."""
    limit = timedelta(minutes=invocation.fleet.limits.stuck_delivery_minutes)
    is_overdue = progress.needs_person or invocation.now - progress.accepted_at >= limit
    return is_overdue and not does_without(invocation, progress.database)


def _deliver_those_ahead(invocation: Invocation, own: DeliveryProgress) -> None:
    """Delivers the earlier writes, oldest first. It waits briefly for one that is leased."""
    patience = invocation.notion.api.deadline.within(_WAIT_FOR_ANOTHER_SECONDS)
    queue, polls = [own], count(1)
    while len(queue) <= _MOST_AHEAD + 1:
        earlier, now = ahead_of(invocation.store, queue[-1]), invocation.clock.now()
        if earlier is None:
            next_up = queue.pop()
            if not queue:
                return
            delivery = resume(invocation, next_up)
            if delivery and delivery.attempt().queued and not next_up.is_set_aside:
                return
        elif earlier.is_due(now):
            queue.append(earlier)
        elif not (earlier.is_leased(now) and patience.wait(backoff(next(polls), first=0.1))):
            return


def _record_fault(lease: Lease, error: Exception) -> Outcome:
    """The lease is left to run out, since a write may have been sent."""
    lease.invocation.runtime.log.error("Delivery failed", extra=failure_details(error))
    outcome = Outcome(cause="It met a fault in notion-fleet; see the logs.")
    lease.progress.cause, lease.progress.needs_person = outcome.cause, True
    lease.progress.is_set_aside = True
    with suppress(Conflict, StoreUnavailable):
        lease.save()
    return outcome


def _write(lease: Lease, write: NotionWrite) -> Receipt:
    if earlier := ahead_of(lease.invocation.store, lease.progress):
        cause = (earlier.cause or "").removeprefix(_BEHIND).strip()
        raise NotionUnavailable(f"{_BEHIND} {cause}".strip())
    if isinstance(write, Edits):
        return write_edits(lease, write)
    return PageWriter(lease.invocation, lease, write).write()
