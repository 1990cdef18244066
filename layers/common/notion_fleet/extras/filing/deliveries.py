"""The deliveries of filed receipts and bookings."""

from collections.abc import Iterable
from typing import TypeVar

from notion_fleet.base.store.record import Found
from notion_fleet.base.store.table import Store
from notion_fleet.contract.trail import Item, Step
from notion_fleet.extras.filing.rules.receipts import FiledCharge
from notion_fleet.extras.filing.rules.trips import FiledBooking
from notion_fleet.outbox.delivery import is_discarded
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.teamwork.trail.records import NotedSteps

F = TypeVar("F", FiledCharge, FiledBooking)


def live_deliveries(store: Store, filed: Iterable[F]) -> dict[F, DeliveryRecord]:
    """Leaves out deliveries that the operator discarded, which count as never sent."""
    keys = {each: DeliveryRecord.at(each.delivery_id) for each in filed}
    found = store.get_many(keys.values())
    records = ((each, found[key]) for each, key in keys.items())
    return {each: record for each, record in records if record and not is_discarded(record)}


def noting_filed(found: Found, item: Item, step: Step) -> list[NotedSteps]:
    """The record for trace-item, unless it has this filing already."""
    noted = found[NotedSteps.key_of(item)]
    if noted and any(each.delivery_id == step.delivery_id for each in noted.steps):
        return []
    return [NotedSteps.adding(found, item, step)]
