"""Publishing and reading snapshots."""

import json

from pydantic import JsonValue

from notion_fleet import wiring
from notion_fleet.base.errors import Forbidden
from notion_fleet.base.text import fingerprint, fold, quoted
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.rules.status import StatusValue
from notion_fleet.outbox.delivery import Delivery, Outcome, deliver, live_delivery
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.snapshots.records import StoredSnapshot
from notion_fleet.teamwork.snapshots.rules import (
    MAX_AGE_HOURS,
    Publication,
    Snapshot,
    SnapshotVerdict,
    judge_snapshot,
    snapshot_page,
)


def publish_snapshot(
    invocation: Invocation, agent: Agent, name: str, status: StatusValue, data: JsonValue
) -> Outcome:
    """Readers see the snapshot once it is committed. A repeat on the same day makes no new page."""
    content = fingerprint(status, json.dumps(data, sort_keys=True), invocation.today)

    def accept() -> Delivery | DeliveryRecord:
        stored, now = (
            invocation.store.get(StoredSnapshot.at(fold(name))),
            invocation.clock.now(),
        )
        before = stored.snapshot if stored else None
        # A snapshot whose owner has left the fleet passes to whoever publishes it next.
        owner = invocation.fleet.by_id(before.owner_id) if before else None
        if owner and owner.id != agent.id:
            raise Forbidden(f"name: {quoted(name)} belongs to {owner.name}. Use another name.")
        before = before if owner else None

        same = None
        if before and before.latest.content == content:
            same = live_delivery(invocation.store, before.latest.delivery_id)
        accepted: Delivery | DeliveryRecord
        if same:
            accepted, delivery_id = same, same.id
        else:
            delivery_id = fingerprint("snapshot", fold(name), now)
            page = snapshot_page(agent, name, status, data, invocation.fleet, now)
            accepted = Delivery.new(invocation, delivery_id, page, agent)

        publication = Publication(status=status, at=now, content=content, delivery_id=delivery_id)
        snapshot = before or Snapshot(name=name, owner_id=agent.id, latest=publication)
        invocation.store.commit(
            StoredSnapshot(
                snapshot=snapshot.after(publication, data, agent),
                revision=stored and stored.revision,
            ),
            *(accepted.records if isinstance(accepted, Delivery) else ()),
        )
        return accepted

    return deliver(invocation, invocation.store.until_committed(accept))


def read_snapshot(
    invocation: Invocation, name: str, max_age_hours: float = MAX_AGE_HOURS
) -> SnapshotVerdict:
    stored = invocation.store.get(StoredSnapshot.at(fold(name)))
    snapshot = stored.snapshot if stored else None
    if snapshot and not invocation.may_read(
        snapshot.owner_id, snapshot.data_at or snapshot.latest.at, snapshot.written_in
    ):
        raise Forbidden(f"name: {quoted(name)} is a personal agent's, and this key is not.")
    snapshot = snapshot or _computed(invocation, fold(name))
    return judge_snapshot(name, snapshot, invocation.fleet, invocation.now, max_age_hours)


def _computed(invocation: Invocation, name: str) -> Snapshot | None:
    """Gives a snapshot that a capability computes from its own records, as of now."""
    for part in wiring.parts("computed_snapshots"):
        if name in part.SNAPSHOTS and (computed := part.SNAPSHOTS[name](invocation)):
            (owner_id, data), now = computed, invocation.now
            latest = Publication(status="complete", at=now, content="", delivery_id="")
            return Snapshot(name=name, owner_id=owner_id, latest=latest, data=data, data_at=now)
    return None
