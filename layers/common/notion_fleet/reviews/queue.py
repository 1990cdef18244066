"""The review queue: raising, listing and resolving its items."""

from collections.abc import Sequence
from datetime import datetime

from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import Store
from notion_fleet.outbox.delivery import pages_of
from notion_fleet.reviews.answers import answer_to
from notion_fleet.reviews.records import OpenItemIndex, StoredRaisedItems
from notion_fleet.reviews.rules.items import RaisedItems, ReviewItem, open_items

_INDEXED = 10_000  # of one agent's open items
_WRITES_AT_ONCE = 90  # a transaction takes 100


def open_reviews(store: Store) -> Sequence[ReviewItem]:
    raised = [stored.raised for stored in store.query(StoredRaisedItems.all())]
    indexes = store.query(OpenItemIndex.all()) if raised else ()
    return open_items(raised, {id_: n for index in indexes for id_, n in index.repeats.items()})


def raising(store: Store, raised: RaisedItems) -> list[Record]:
    """What to commit, with the run that raises these items."""
    if not raised.descriptions:
        return []
    index = _index(store, raised.agent_id)
    new = []
    for item_id, description in {raised.item_id(d): d for d in raised.descriptions}.items():
        if item_id in index.repeats:
            index.repeats[item_id] += 1
        else:
            new.append(description)
            index.repeats |= {item_id: 0} if len(index.repeats) < _INDEXED else {}
    return (
        [index, StoredRaisedItems(raised=raised.but(descriptions=tuple(new)))] if new else [index]
    )


def resolve(store: Store, item_id: str, answer: str, now: datetime) -> bool:
    """Says whether the item was open. May raise Conflict."""
    holding, all_stored = [], list(store.query(StoredRaisedItems.all()))
    item = next(
        (i for i in open_items([s.raised for s in all_stored], {}) if i.id == item_id), None
    )
    if item is None:
        return False
    for stored in all_stored:
        raised = stored.raised
        rest = tuple(each for each in raised.descriptions if raised.item_id(each) != item_id)
        if rest != raised.descriptions:
            stored.raised = raised.but(descriptions=rest)
            holding.append(stored)
    index = _index(store, holding[0].raised.agent_id)
    index.repeats.pop(item_id, None)
    # An earlier release stored an item each time. Newest first, so that a break keeps its age.
    holding.sort(key=lambda stored: stored.raised.at, reverse=True)
    for start in range(0, len(holding), _WRITES_AT_ONCE):
        batch = holding[start : start + _WRITES_AT_ONCE]
        kept: list[Record] = [each for each in batch if each.raised.descriptions]
        if answer.strip() and batch[-1] is holding[-1]:
            kept.append(answer_to(item.question, answer.strip(), now))
        store.commit(index, *kept, delete=[each for each in batch if not each.raised.descriptions])
    return True


def _index(store: Store, agent_id: str) -> OpenItemIndex:
    return store.get(OpenItemIndex.at(agent_id)) or OpenItemIndex(agent_id=agent_id)


def source_urls(store: Store, items: Sequence[ReviewItem]) -> dict[str, str | None]:
    pages = pages_of(store, (item.first.delivery_id for item in items))
    urls = {delivery_id: page.url for delivery_id, page in pages.items()}
    return {item.id: item.first.url or urls.get(item.first.delivery_id) for item in items}
