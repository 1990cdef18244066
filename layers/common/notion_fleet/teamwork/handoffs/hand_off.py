"""Passing work on: the breaker's decision and its task, committed together."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from notion_fleet.base.links import MAX_URL_LENGTH, is_url, untitled
from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import StoreUnavailable
from notion_fleet.base.text import clip, fingerprint, one_line
from notion_fleet.monitor.channels.rules.urgent import UrgentItems
from notion_fleet.monitor.channels.urgent import raising_urgent, send_urgent
from notion_fleet.notion.content import PageRef
from notion_fleet.outbox.delivery import Delivery, deliver, follow, live_delivery
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.reviews.records import StoredRaisedItems
from notion_fleet.reviews.rules.items import RaisedItems
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.following import for_review
from notion_fleet.teamwork.handoffs.records import FollowedHandoff, HopLog, StoredHandoff
from notion_fleet.teamwork.handoffs.rules import caps
from notion_fleet.teamwork.handoffs.rules.caps import Capped, Hop, Repeat, TaskAsked
from notion_fleet.teamwork.handoffs.rules.wording import Handoff, task_page
from notion_fleet.teamwork.handoffs.settings import HandoffLimits
from notion_fleet.teamwork.handoffs.unheard import keys_about, warning_about

_REASON_KEPT = 4000
_CLIENTS_KEPT = 10  # Each client starts a job. Past this many, one run for all clients is cheaper.


@dataclass(frozen=True)
class HandedOff:
    is_duplicate: bool = False
    capped_because: str | None = None
    new_task: PageRef | None = None
    existing_task: PageRef | None = None
    queued: bool = False


def hand_off(invocation: Invocation, handoff: Handoff) -> HandedOff:
    # The alert goes first, since neither the caps nor Notion may hold it back.
    if handoff.is_urgent:
        _alert(invocation, handoff)
    match invocation.store.until_committed(lambda: _decide(invocation, handoff)):
        case HandedOff() as decided:
            return decided
        case DeliveryRecord() as earlier:
            outcome = follow(invocation, earlier)
            return HandedOff(is_duplicate=True, existing_task=outcome.page, queued=outcome.queued)
        case (Delivery() as delivery, earlier_task):
            return _deliver_task(invocation, delivery, earlier_task)
    raise AssertionError


def _alert(invocation: Invocation, handoff: Handoff) -> None:
    source, url, store = handoff.source, handoff.source_url, invocation.store
    text = f"For {handoff.target_name}: {handoff.reason}"
    items = UrgentItems.of([text], is_personal=source.is_personal).but(
        url=untitled(url) if source.is_personal else url if is_url(url) else None
    )
    identity = handoff.hop(invocation.now).id
    store.until_committed(
        lambda: store.commit(*raising_urgent(invocation, source, identity, items))
    )
    send_urgent(invocation)


def _decide(
    invocation: Invocation, handoff: Handoff
) -> HandedOff | DeliveryRecord | tuple[Delivery, TaskAsked | None]:
    hop = handoff.hop(invocation.clock.now())
    logs = [HopLog.of_source(hop.source)]
    logs += [HopLog.of_item(handoff.item_key)] if handoff.item_key else []
    target = keys_about(invocation, handoff.target_name)
    found = invocation.store.get_many(
        [*(log.key for log in logs), StoredRaisedItems.at(hop.id), *target]
    )
    if why := warning_about(invocation, handoff.target_name, found):
        invocation.warn(f"target_agent: {why}")
    by_source, *by_item = (found[log.key] or log for log in logs)
    trail = by_item[0].hops if by_item else []

    match caps.decide(hop, by_source.hops, trail, invocation.fleet):
        case Capped() as capped:
            if not found[StoredRaisedItems.at(hop.id)]:
                invocation.store.commit(_review(handoff, hop, capped))
            return HandedOff(capped_because=capped.why)
        case Repeat(of=first):
            if first.task and (record := live_delivery(invocation.store, first.task.delivery_id)):
                return record
            if not handoff.create_task:
                return HandedOff(is_duplicate=True)
            stored = invocation.store.get(StoredHandoff.at(first.at, first.id)) or _stored(
                handoff, first
            )
        case _:
            stored = _stored(handoff, hop)

    if not handoff.create_task:
        invocation.store.commit(*_remember(invocation, stored, by_source, *by_item))
        return HandedOff()
    task = TaskAsked(delivery_id=fingerprint(hop.id, hop.at), at=hop.at)
    earlier = caps.latest_task(hop, caps.remembered(by_source.hops, invocation.fleet, hop.at))
    page = task_page(handoff, earlier, invocation.fleet, hop.at)
    delivery = Delivery.new(invocation, task.delivery_id, page, handoff.source)
    stored.hop = stored.hop.but(task=task)
    invocation.store.commit(*delivery.records, *_remember(invocation, stored, by_source, *by_item))
    return delivery, earlier


def _deliver_task(
    invocation: Invocation, delivery: Delivery, earlier: TaskAsked | None
) -> HandedOff:
    # If Notion cannot say whether the earlier task is open, the delivery decides that later.
    presumed = HandedOff(queued=True)
    with suppress(StoreUnavailable):
        if earlier and (record := live_delivery(invocation.store, earlier.delivery_id)):
            presumed = replace(
                presumed, is_duplicate=True, existing_task=follow(invocation, record).page
            )
    outcome = deliver(invocation, delivery)
    if outcome.receipt is None:
        invocation.warn(f"{outcome.cause} The task is saved, and Notion will get it later.")
        return presumed
    if outcome.receipt.added:
        return HandedOff(is_duplicate=True, existing_task=outcome.page)
    return HandedOff(new_task=outcome.page)


def _remember(invocation: Invocation, stored: StoredHandoff, *logs: HopLog) -> list[Record]:
    hop = stored.hop
    for log in logs:
        recent = caps.remembered(log.hops, invocation.fleet, invocation.now)
        log.hops = [*(each for each in recent if (each.id, each.at) != (hop.id, hop.at)), hop]
        log.needed_until = invocation.now + timedelta(
            days=2, hours=invocation.fleet.settings(HandoffLimits).window_hours
        )
    if stored.revision:
        return [stored, *logs]
    followed = FollowedHandoff(handed_at=hop.at, id=hop.id)
    is_retired = hop.is_to_an_agent and not invocation.fleet.by_id(hop.target)
    review = [for_review(stored, "is retired", hop.at)] if is_retired else []
    return [stored, followed, *review, *logs]


def _stored(handoff: Handoff, hop: Hop) -> StoredHandoff:
    return StoredHandoff(
        hop=hop,
        target_name=handoff.target_name,
        reason=clip(handoff.reason, _REASON_KEPT),
        source_url=clip(handoff.source_url, MAX_URL_LENGTH),
        item_key=handoff.item_key,
        clients=tuple(handoff.clients) if len(handoff.clients) <= _CLIENTS_KEPT else (),
        written_in=handoff.source.database,
    )


def _review(handoff: Handoff, hop: Hop, capped: Capped) -> StoredRaisedItems:
    item = f" (item {handoff.item_key})" if handoff.item_key else ""
    return StoredRaisedItems(
        raised=RaisedItems(
            id=hop.id,
            agent_id=hop.source,
            kind="bounced_handoff" if capped.bounced else "capped_handoff",
            at=hop.at,
            written_in=handoff.source.database,
            is_urgent=handoff.is_urgent,
            descriptions=(
                f"{one_line(handoff.reason)}{item} — not passed on to "
                f"{handoff.target_name}: {capped.why}",
            ),
            url=handoff.source_url if is_url(handoff.source_url) else None,
        )
    )
