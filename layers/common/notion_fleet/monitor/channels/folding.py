"""Replacing a channel's backlog with one alert, before any of it is sent."""

from contextlib import suppress
from datetime import datetime
from itertools import takewhile

from notion_fleet.base.batches import batches
from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import fingerprint
from notion_fleet.monitor.channels.records import AT_ONCE, CLAIM, QueuedAlert
from notion_fleet.monitor.channels.rules.backlog import MOST_UNFOLDED, Backlog, folded
from notion_fleet.runtime import Invocation


def fold_backlog(invocation: Invocation, waiting: list[QueuedAlert]) -> bool:
    """Says whether there was a backlog, in which case the queue must be read again."""
    now = invocation.clock.now()
    # Only the end of the queue is folded, so that no news is moved past a later state of it.
    backlog = list(takewhile(lambda each: _can_fold(each, now), reversed(waiting)))[::-1]
    if len(backlog) <= (1 if any(each.backlog for each in backlog) else MOST_UNFOLDED):
        return False
    with suppress(Conflict):  # Another sender is at work on them.
        so_far: list[QueuedAlert] = []
        for batch in batches(backlog, AT_ONCE):
            so_far = _fold(invocation, [*so_far, *batch])
    return True


def _can_fold(queued: QueuedAlert, now: datetime) -> bool:
    """A refused alert stays apart, or the service would refuse the others with it."""
    is_begun = queued.parts_sent or queued.refusals or queued.is_claimed(now)
    return bool(queued.alert.news) and not is_begun


def _fold(invocation: Invocation, group: list[QueuedAlert]) -> list[QueuedAlert]:
    """Gives the alert that has replaced them, or nothing if they are too long for one."""
    parts = [(each.alert, each.backlog or Backlog(since=each.raised_at)) for each in group]
    if len(group) < 2 or not (result := folded(parts, invocation.fleet.tz)):
        return []
    for each in group:
        each.claimed_until = invocation.clock.now() + CLAIM
    invocation.store.commit(*group)  # A delete would not notice that one has been sent meanwhile.
    last = group[-1]
    one = QueuedAlert(
        channel_id=last.channel_id,
        id=fingerprint(last.id, "folded"),
        alert=result[0],
        backlog=result[1],
        raised_at=last.raised_at,
    )
    invocation.store.commit(one, delete=group)
    return [one]
