"""Adding, testing and removing channels. No message here repeats an address."""

import secrets
import uuid
from collections.abc import Sequence

from notion_fleet.base.batches import batches
from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.text import clip, one_line
from notion_fleet.monitor.channels.addresses import read_address
from notion_fleet.monitor.channels.channel import EMAIL, Channel, failures, note_outcome
from notion_fleet.monitor.channels.failure import NotSent
from notion_fleet.monitor.channels.reach import note_reach
from notion_fleet.monitor.channels.records import (
    AT_ONCE,
    NEXT_CHANNEL,
    ChannelFailure,
    QueuedAlert,
    StoredChannel,
)
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.monitor.channels.sending import SECONDS_A_CALL
from notion_fleet.runtime import Invocation

_MOST_CHANNELS = 20  # One transaction copies an alert to them all.
_TEST = Alert.of([News(headline="test alert", line="This is a test. Alerts reach you here.")])


def add_channel(
    invocation: Invocation,
    kind: str,
    url: str,
    label: str = "",
    *,
    agents: Sequence[str] = (),
    allow_http: bool = False,
) -> StoredChannel:
    """`agents` names those to which it is limited. `allow_http` permits plain http on the LAN."""
    address = read_address(kind.strip().lower(), url.strip(), allow_http=allow_http)
    agent_ids = tuple(dict.fromkeys(invocation.agent(name, "agent").id for name in agents))
    if agent_ids and address.kind == "heartbeat":
        raise InvalidRequest("A heartbeat is about the whole fleet, so it takes no agents.")
    existing = list(invocation.store.query(StoredChannel.all()))
    for each in existing:
        if (each.address.kind, each.address.url) == (address.kind, address.url):
            raise InvalidRequest(f"That address is channel {each.id} already.")
    if len(existing) >= _MOST_CHANNELS:
        raise InvalidRequest(f"A fleet has at most {_MOST_CHANNELS} channels. Remove one first.")
    stored = StoredChannel(
        id=secrets.token_hex(4),
        address=address,
        label=clip(one_line(label), 100),
        added_at=invocation.now,
        agent_ids=agent_ids,
    )
    store = invocation.store
    # The copies are made before any sender can know of the channel, so that none is made twice.
    waiting = _waiting(invocation, [NEXT_CHANNEL, EMAIL, *(each.id for each in existing)])
    copies = (copy for each in waiting for copy in each.copy_for(stored.id, stored.takes))
    for batch in batches(copies, AT_ONCE):
        store.commit(*batch)
    store.commit(stored)
    for queued in list(store.query(QueuedAlert.of(NEXT_CHANNEL))):
        if rest := queued.alert.only(lambda agent_id: not stored.takes(agent_id)):
            queued.alert = rest
            store.commit(queued)
        else:
            store.commit(delete=[queued])
    note_reach(invocation)
    return stored


def _waiting(invocation: Invocation, channel_ids: Sequence[str]) -> list[QueuedAlert]:
    """Gives each alert once. A new channel begins with them, since it may replace a dead one."""
    found: dict[str, QueuedAlert] = {}
    for channel_id in channel_ids:
        for queued in invocation.store.query(QueuedAlert.of(channel_id)):
            if invocation.now <= (queued.kept_until or invocation.now):
                first = found.setdefault(queued.id, queued)
                first.alert = first.alert.joined(queued.alert)
    return list(found.values())


def remove_channel(invocation: Invocation, channel: Channel) -> int:
    """Keeps what no other channel takes of its waiting alerts for the next, and counts those."""
    store = invocation.store
    if channel.id == EMAIL:
        raise InvalidRequest("Email belongs to the stack. Deploy again with AlertEmail empty.")
    found = store.get_many(keys := [StoredChannel.at(channel.id), ChannelFailure.at(channel.id)])
    store.commit(delete=[record for key in keys if (record := found[key])])
    note_reach(invocation)
    others = [each.takes for each in store.query(StoredChannel.all())]
    already, count = {each.id: each for each in store.query(QueuedAlert.of(NEXT_CHANNEL))}, 0
    for batch in batches(store.query(QueuedAlert.of(channel.id)), AT_ONCE):
        keep = [kept for each in batch for kept in each.kept_for_the_next(others, invocation.now)]
        for kept in keep:
            if earlier := already.get(kept.id):
                kept.alert, kept.revision = earlier.alert.joined(kept.alert), earlier.revision
        store.commit(*keep, delete=batch)
        count += len(keep)
    return count


def try_channel(invocation: Invocation, channel: Channel) -> str | None:
    """Sends a test alert, and gives the cause if it was not taken."""
    test = QueuedAlert(
        channel_id=channel.id, id=uuid.uuid4().hex, alert=_TEST, raised_at=invocation.now
    )
    try:
        for send in channel.parts(test):
            send(SECONDS_A_CALL)
    except NotSent as error:
        return f"{error} The reason given: {error.detail}" if error.detail else str(error)
    note_outcome(invocation, channel, failures(invocation).get(channel.id), None)
    return None
