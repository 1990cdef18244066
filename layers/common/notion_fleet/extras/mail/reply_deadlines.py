"""Keeping, listing and closing reply deadlines."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from notion_fleet.base.store.table import Store
from notion_fleet.extras.mail.records import ClosedDeadline, OpenDeadline, ReplyOutcome
from notion_fleet.extras.mail.rules.deadlines import ReplyDeadline

_PER_COMMIT = 40  # Each deadline takes two actions, and a transaction holds 100.


def open_deadlines(store: Store, now: datetime) -> list[OpenDeadline]:
    """Gives all open deadlines, the soonest first."""
    kept = (each for each in store.query(OpenDeadline.all()) if now < each.expires_at)
    return sorted(kept, key=lambda each: each.deadline.due_at)


def keep(store: Store, deadlines: Sequence[ReplyDeadline]) -> dict[str, datetime]:
    """Stores the deadlines, and gives each one's due time by its id. Closed ones are left out."""
    distinct = list({each.id: each for each in reversed(deadlines)}.values())
    due: dict[str, datetime] = {}
    for first in range(0, len(distinct), _PER_COMMIT):
        due |= store.until_committed(partial(_keep, store, distinct[first : first + _PER_COMMIT]))
    return due


def _keep(store: Store, deadlines: Sequence[ReplyDeadline]) -> dict[str, datetime]:
    found = store.get_many(
        key for each in deadlines for key in (OpenDeadline.at(each.id), ClosedDeadline.at(each.id))
    )
    due, changed = {}, []
    for each in (each for each in deadlines if not found[ClosedDeadline.at(each.id)]):
        record = found[OpenDeadline.at(each.id)] or OpenDeadline(deadline=each)
        merged = record.deadline.routed_again(each)
        if record.revision is None or merged != record.deadline:
            record.deadline = merged
            changed.append(record)
        due[each.id] = merged.due_at
    store.commit(*changed, absent=[ClosedDeadline.at(each.deadline.id) for each in changed])
    return due


def drop_unflagged(store: Store, deadline_ids: Sequence[str]) -> None:
    """Drops the deadlines of mail that a rule has now skipped or filed, unless it was flagged."""
    keys = [OpenDeadline.at(each) for each in dict.fromkeys(deadline_ids)]
    found = store.get_many(keys)
    for record in filter(None, (found[key] for key in keys)):
        if not record.deadline.is_flagged:
            store.commit(delete=[record])


def close(store: Store, record: OpenDeadline, replied_at: datetime | None, now: datetime) -> None:
    """With no `replied_at`, the mail needed no reply and is left out of the sla snapshot."""
    deadline = record.deadline
    outcomes = (
        [ReplyOutcome.of(deadline, replied_at)]
        if replied_at and not deadline.is_provisional
        else []
    )
    closed = ClosedDeadline(id=deadline.id, closed_at=now, replied_at=replied_at)
    store.commit(closed, *outcomes, delete=[record])
