"""Sending alerts. Each channel has a queue and a thread of its own, so none can delay another."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import takewhile

from notion_fleet.base.clock import Deadline
from notion_fleet.base.links import untitled
from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import fingerprint
from notion_fleet.base.times import show_short
from notion_fleet.monitor.channels.channel import (
    EMAIL,
    Channel,
    HttpChannel,
    NotSent,
    Part,
    all_channels,
    failures,
    note_outcome,
)
from notion_fleet.monitor.channels.records import ChannelFailure, QueuedAlert, UnsentAlert
from notion_fleet.outbox.delivery import pages_of
from notion_fleet.runtime import Invocation

SECONDS_A_CALL = 5.0
_CLAIM = timedelta(minutes=1)  # longer than any sender goes on
_PAGE_SIZE = 50
_TRIES_WHEN_ASKED_TO_WAIT = 3
_REFUSALS_BEFORE_A_NOTICE = 3  # the check after that would call the channel broken


def send_waiting(invocation: Invocation, seconds: float) -> dict[str, bool]:
    """Says of each channel, by its id, whether it works."""
    channels = [each for each in all_channels(invocation) if each.kind != "heartbeat"]
    for unsent in list(invocation.store.query(UnsentAlert.all())):
        with suppress(Conflict):  # another sender has done it
            _queue(invocation, unsent, channels)
    deadline, failed = invocation.deadline.within(seconds), failures(invocation)
    works = dict.fromkeys((each.id for each in channels), False)

    def drain(channel: Channel) -> None:
        works[channel.id] = _drain(invocation, deadline, channel, failed.get(channel.id))

    _side_by_side(invocation, (partial(drain, each) for each in channels))
    return works


def is_cut_off(invocation: Invocation, works: Mapping[str, bool]) -> bool:
    """Whether there are channels, and none of them reaches anybody."""
    working, topic = [id_ for id_ in works if works[id_]], invocation.runtime.platform.alert_topic
    if topic and working == [EMAIL] and len(works) > 1:
        return not any(topic.subscribers().values())  # SNS takes an alert even for nobody
    return bool(works) and not working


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
    if unsent.claimed_until and now < unsent.claimed_until:
        return
    unsent.claimed_until = now + _CLAIM
    store.commit(unsent)  # the delete below would not notice that it is gone already
    if page := pages_of(store, [unsent.delivery_id]).get(unsent.delivery_id):
        alert = alert.followed_by(
            url=untitled(page.url) if unsent.links_personal_page else page.url
        )
    alert_id = unsent.id or fingerprint(unsent.raised_at)
    queued = QueuedAlert(channel_id="", id=alert_id, alert=alert, raised_at=unsent.raised_at)
    copies = [queued.copy_for(each.id) for each in channels]
    if not channels:
        invocation.runtime.log.warning("Alert", extra={"subject": alert.subject})
    store.commit(*(copies or [queued.kept_for_the_next(now)]), delete=[unsent])


def _drain(
    invocation: Invocation, deadline: Deadline, channel: Channel, before: ChannelFailure | None
) -> bool:
    """Oldest first. Says whether the channel works, as far as is known."""
    if before and invocation.clock.now() < before.not_before:
        return False
    waiting = invocation.store.query(QueuedAlert.of(channel.id), page_size=_PAGE_SIZE)
    error, has_sent = None, False
    for queued in takewhile(lambda _: deadline.remaining > 0, waiting):
        try:
            has_sent |= _send(invocation, deadline, channel, queued)
        except NotSent as refusal:
            error = refusal
            if not refusal.is_about_the_alert:
                break
    if not (error or has_sent):
        return before is None
    note_outcome(invocation, channel, before, error)
    return error is None


def _send(
    invocation: Invocation, deadline: Deadline, channel: Channel, queued: QueuedAlert
) -> bool:
    """False if it is another sender's, or the time is up."""
    store, now = invocation.store, invocation.clock.now()
    if deadline.remaining <= 0 or (queued.claimed_until and now < queued.claimed_until):
        return False
    queued.claimed_until = now + _CLAIM
    try:
        store.commit(queued)
    except Conflict:
        return False
    parts = channel.parts(queued)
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
        except Exception as error:  # one channel's fault must not stop the others
            invocation.log_fault("Channel failed", error)

    if waiting:
        invocation.clock.side_by_side(work, len(waiting))
