"""Adding, testing and removing channels. No message here repeats an address."""

import base64
import secrets
import uuid
from collections.abc import Iterable, Sequence
from ipaddress import ip_address

import httpx

from notion_fleet.base.batches import batches
from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.links import MAX_URL_LENGTH
from notion_fleet.base.text import clip, one_line
from notion_fleet.monitor.channels.channel import EMAIL, Channel, NotSent, failures, note_outcome
from notion_fleet.monitor.channels.records import (
    NEXT_CHANNEL,
    ChannelFailure,
    QueuedAlert,
    StoredChannel,
)
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.monitor.channels.rules.formats import KINDS, SECRET_PREFIX, Address, ntfy_parts
from notion_fleet.monitor.channels.sending import SECONDS_A_CALL
from notion_fleet.runtime import Invocation

_MOST_CHANNELS = 20  # one transaction copies an alert to them all
_AT_ONCE = 20  # alerts, which can be long, in one transaction
_TEST = Alert.of([News(headline="test alert", line="This is a test. Alerts reach you here.")])


def add_channel(invocation: Invocation, kind: str, url: str, label: str = "") -> StoredChannel:
    address = _address(kind.strip().lower(), url.strip())
    existing = list(invocation.store.query(StoredChannel.all()))
    for each in existing:
        if (each.address.kind, each.address.url) == (address.kind, address.url):
            raise InvalidRequest(f"That address is channel {each.id} already.")
    if len(existing) >= _MOST_CHANNELS:
        raise InvalidRequest(f"A fleet has at most {_MOST_CHANNELS} channels. Remove one first.")
    label = clip(one_line(label), 100)
    stored = StoredChannel(
        id=secrets.token_hex(4), address=address, label=label, added_at=invocation.now
    )
    store, takes_alerts = invocation.store, address.kind != "heartbeat"
    if takes_alerts:  # before any sender can know of it, so that none is copied twice
        for batch in batches(_waiting(invocation, [each.id for each in existing]), _AT_ONCE):
            store.commit(*(each.copy_for(stored.id) for each in batch))
    store.commit(stored)
    if takes_alerts:
        for batch in batches(store.query(QueuedAlert.of(NEXT_CHANNEL)), _AT_ONCE):
            store.commit(delete=batch)
    return stored


def _waiting(invocation: Invocation, channel_ids: Sequence[str]) -> Iterable[QueuedAlert]:
    """Each once. A new channel begins with them, since it may be a dead one's replacement."""
    queues = (QueuedAlert.of(id_) for id_ in (NEXT_CHANNEL, EMAIL, *channel_ids))
    found = (each for queue in queues for each in invocation.store.query(queue))
    now = invocation.now
    return {each.id: each for each in found if now <= (each.kept_until or now)}.values()


def remove_channel(invocation: Invocation, channel: Channel) -> int:
    """Gives the number of waiting alerts that are kept for the next channel.

    Every other channel has had its copy of them, so that is only if it was the last.
    """
    store = invocation.store
    if channel.id == EMAIL:
        raise InvalidRequest("Email belongs to the stack. Deploy again with AlertEmail empty.")
    found = store.get_many(keys := [StoredChannel.at(channel.id), ChannelFailure.at(channel.id)])
    store.commit(delete=[record for key in keys if (record := found[key])])
    was_last = all(each.address.kind == "heartbeat" for each in store.query(StoredChannel.all()))
    already, kept = {each.id for each in store.query(QueuedAlert.of(NEXT_CHANNEL))}, 0
    for batch in batches(store.query(QueuedAlert.of(channel.id)), _AT_ONCE):
        keep = [each for each in batch if was_last and each.id not in already]
        store.commit(*(each.kept_for_the_next(invocation.now) for each in keep), delete=batch)
        kept += len(keep)
    return kept


def try_channel(invocation: Invocation, channel: Channel) -> str | None:
    """Sends a test alert, and gives the cause if it was not taken."""
    test = QueuedAlert(
        channel_id=channel.id, id=uuid.uuid4().hex, alert=_TEST, raised_at=invocation.now
    )
    try:
        for send in channel.parts(test):
            send(SECONDS_A_CALL)
    except NotSent as error:
        return str(error)
    note_outcome(invocation, channel, failures(invocation).get(channel.id), None)
    return None


def _address(kind: str, text: str) -> Address:
    known = next((each for each in KINDS if each == kind), None)
    if known is None:
        raise InvalidRequest(f"The kind comes first, and is one of {', '.join(KINDS)}.")
    if not _is_safe(text):
        raise InvalidRequest(
            "The address must be an https URL, or http on this machine's loopback."
        )
    if known == "ntfy" and not ntfy_parts(text)[1]:
        raise InvalidRequest("An ntfy address ends with its topic, as in https://ntfy.sh/my-topic.")
    key = base64.b64encode(secrets.token_bytes(32)).decode()
    secret = SECRET_PREFIX + key if known == "webhook" else None
    return Address(kind=known, url=text, signing_secret=secret)


def _is_safe(text: str) -> bool:
    if len(text) > MAX_URL_LENGTH or not (text.isascii() and text.isprintable()) or " " in text:
        return False
    try:
        url = httpx.URL(text)
        if url.scheme == "http":
            return url.host == "localhost" or ip_address(url.host).is_loopback
    except (httpx.InvalidURL, ValueError):
        return False
    return url.scheme == "https" and bool(url.host)
