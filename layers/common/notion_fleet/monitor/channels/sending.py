"""Sending alerts. Each channel has a queue and a thread of its own, so none can delay another."""

import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from notion_fleet.base.clock import Clock, Deadline
from notion_fleet.base.links import untitled
from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import fingerprint
from notion_fleet.base.times import is_pending, show_short
from notion_fleet.monitor.channels.channel import (
    EMAIL,
    Channel,
    HttpChannel,
    Part,
    all_channels,
    failures,
    note_outcome,
)
from notion_fleet.monitor.channels.failure import NotSent
from notion_fleet.monitor.channels.folding import fold_backlog
from notion_fleet.monitor.channels.reach import has_email_subscriber, note_reach
from notion_fleet.monitor.channels.records import (
    CLAIM,
    LONGEST_PAUSE,
    ChannelFailure,
    QueuedAlert,
    UnsentAlert,
)
from notion_fleet.monitor.channels.rules.alert import Alert
from notion_fleet.outbox.delivery import pages_of
from notion_fleet.runtime import Invocation

SECONDS_A_CALL = 5.0
_PAGE_SIZE = 50
_TRIES_WHEN_ASKED_TO_WAIT = 3
_TRIES_TO_FOLD = 3  # Another sender may be folding part of the same backlog.
_REFUSALS_BEFORE_A_NOTICE = 3  # The check after that would call the channel broken.


def send_waiting(invocation: Invocation, seconds: float) -> dict[str, bool]:
    """Says of each channel, by its id, whether it works."""
    channels = [each for each in all_channels(invocation) if each.takes(None)]
    for unsent in list(invocation.store.query(UnsentAlert.all())):
        with suppress(Conflict):  # Another sender has done it.
            _queue(invocation, unsent, channels)
    deadline, failed = invocation.deadline.within(seconds), failures(invocation)
    works = dict.fromkeys((each.id for each in channels), False)

    def drain(channel: Channel) -> None:
        works[channel.id] = _drain(invocation, deadline, channel, failed.get(channel.id))

    _side_by_side(invocation, (partial(drain, each) for each in channels))
    return works


def is_cut_off(invocation: Invocation, works: Mapping[str, bool]) -> bool:
    """Says whether no working channel reaches anybody, and updates `reaches_nobody`."""
    working = [id_ for id_ in works if works[id_]]
    by_email = has_email_subscriber(invocation) if working == [EMAIL] else None
    note_reach(invocation, by_email=by_email)
    return not working or by_email is False


def send_without_store(channels: Sequence[Channel], alert: Alert, clock: Clock) -> bool:
    """Tries each channel once, without writing to the table. Says whether any took it.

    Nothing is queued or recorded, so the caller decides whether and when to try again.
    """
    whole = QueuedAlert(channel_id="", id=uuid.uuid4().hex, alert=alert, raised_at=clock.now())
    copies = deque((c, copy) for c in channels for copy in whole.copy_for(c.id, c.takes))
    taken: list[str] = []

    def send() -> None:
        channel, queued = copies.popleft()
        with suppress(NotSent):
            for part in channel.parts(queued):
                part(SECONDS_A_CALL)
            taken.append(channel.id)

    if copies:
        clock.side_by_side(send, len(copies))
    return bool(taken)


def send_heartbeats(invocation: Invocation) -> None:
    def beat(channel: HttpChannel, before: ChannelFailure | None) -> None:
        try:
            channel.beat(SECONDS_A_CALL)
        except NotSent as error:
            note_outcome(invocation, channel, before, error)
        else:
            note_outcome(invocation, channel, before, None)

    added = (each for each in all_channels(invocation) if isinstance(each, HttpChannel))
    if watchers := [each for each in added if each.kind == "heartbeat"]:
        failed = failures(invocation)
        _side_by_side(invocation, (partial(beat, c, failed.get(c.id)) for c in watchers))


def _queue(invocation: Invocation, unsent: UnsentAlert, channels: list[Channel]) -> None:
    alert, store, now = unsent.alert, invocation.store, invocation.clock.now()
    if is_pending(unsent.claimed_until, now, CLAIM):
        return
    unsent.claimed_until = now + CLAIM
    store.commit(unsent)  # The delete below would not notice that it is gone already.
    if page := pages_of(store, [unsent.delivery_id]).get(unsent.delivery_id):
        alert = alert.linked_to(untitled(page.url) if unsent.links_personal_page else page.url)
    alert_id = unsent.id or fingerprint(unsent.raised_at)
    queued = QueuedAlert(channel_id="", id=alert_id, alert=alert, raised_at=unsent.raised_at)
    copies = [copy for each in channels for copy in queued.copy_for(each.id, each.takes)]
    kept = queued.kept_for_the_next([each.takes for each in channels], now)
    for each in kept:
        invocation.runtime.log.warning("Alert", extra={"subject": each.alert.subject})
    store.commit(*copies, *kept, delete=[unsent])


def _drain(
    invocation: Invocation, deadline: Deadline, channel: Channel, before: ChannelFailure | None
) -> bool:
    """Sends the oldest alert first. Says whether the channel works, as far as is known."""
    if before and is_pending(before.not_before, invocation.clock.now(), LONGEST_PAUSE):
        return False
    error, has_sent = None, False
    busy: set[str] = set()  # Another sender holds news of these topics, which must arrive first.
    for queued in _queue_of(invocation, deadline, channel):
        try:
            if not busy & queued.alert.topics and _send(invocation, deadline, channel, queued):
                has_sent = True
            else:
                busy |= queued.alert.topics
        except NotSent as refusal:
            error = refusal
            if not refusal.is_about_the_alert:
                break
    if not (error or has_sent):
        return before is None
    note_outcome(invocation, channel, before, error)
    return error is None


def _queue_of(
    invocation: Invocation, deadline: Deadline, channel: Channel
) -> Iterator[QueuedAlert]:
    """Gives each waiting alert once, and then those that another sender has left to follow."""

    def read() -> list[QueuedAlert]:
        queue = list(invocation.store.query(QueuedAlert.of(channel.id), page_size=_PAGE_SIZE))
        # What was raised while the clock was ahead is older than the rest, and must not undo it.
        limit = invocation.clock.now() + CLAIM
        return sorted(queue, key=lambda each: each.raised_at <= limit)

    waiting, seen = read(), set[str]()
    for _ in range(_TRIES_TO_FOLD):
        if not fold_backlog(invocation, waiting):
            break
        waiting = read()
    while waiting:
        for queued in waiting:
            if deadline.remaining <= 0:
                return
            seen.add(queued.id)
            yield queued
        has_topics = any(each.alert.topics for each in waiting)
        waiting = [each for each in read() if each.id not in seen] if has_topics else []


def _send(
    invocation: Invocation, deadline: Deadline, channel: Channel, queued: QueuedAlert
) -> bool:
    """Gives False if another sender has it, or the time is up."""
    store, now = invocation.store, invocation.clock.now()
    if deadline.remaining <= 0 or queued.is_claimed(now):
        return False
    parts = channel.parts(queued)
    queued.claimed_until = now + CLAIM
    try:
        store.commit(queued)
    except Conflict:
        return False
    try:
        while queued.parts_sent < len(parts) and deadline.remaining > 0:
            try:
                _patiently(parts[queued.parts_sent], deadline)
            except NotSent as refusal:
                queued.refusals += refusal.is_about_the_alert
                if not refusal.is_about_the_alert or queued.refusals < _REFUSALS_BEFORE_A_NOTICE:
                    raise
                when = show_short(queued.raised_at, invocation.fleet.tz)
                which = f"part {queued.parts_sent + 1} of " if len(parts) > 1 else ""
                _send_notice(deadline, channel, queued, f"{which}the alert of {when}", refusal)
            queued.parts_sent += 1
    finally:
        queued.claimed_until = None
        if queued.parts_sent == len(parts):
            store.commit(delete=[queued])
        else:
            store.commit(queued)
    return queued.parts_sent == len(parts)


def _send_notice(
    deadline: Deadline, channel: Channel, queued: QueuedAlert, what: str, refusal: NotSent
) -> None:
    """If even the barest is refused, the fault is the channel's, and its whole queue waits."""
    notice_id = fingerprint(queued.id, "notice", queued.parts_sent)
    for alert in queued.alert.notices_of_refusal(f"This channel refused {what}. {refusal}"):
        if deadline.remaining <= 0:
            break
        try:
            for part in channel.parts(queued.model_copy(update={"id": notice_id, "alert": alert})):
                _patiently(part, deadline)
            return
        except NotSent as error:
            if not error.is_about_the_alert:
                raise
    raise NotSent(str(refusal))


def _patiently(send: Part, deadline: Deadline) -> None:
    """Waits out a short rate limit. Any other failure is for the next health check."""
    for tries_left in reversed(range(_TRIES_WHEN_ASKED_TO_WAIT)):
        try:
            send(SECONDS_A_CALL)
            return
        except NotSent as error:
            is_short = 0 < error.retry_after <= SECONDS_A_CALL
            if not (tries_left and is_short and deadline.wait(error.retry_after)):
                raise


def _side_by_side(invocation: Invocation, jobs: Iterable[Callable[[], None]]) -> None:
    waiting = deque(jobs)

    def work() -> None:
        try:
            waiting.popleft()()
        except Exception as error:  # One channel's fault must not stop the others.
            invocation.log_fault("Channel failed", error)

    if waiting:
        invocation.clock.side_by_side(work, len(waiting))
