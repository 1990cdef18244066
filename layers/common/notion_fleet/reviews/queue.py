"""The review queue: raising, listing, resolving and reopening its items."""

from collections.abc import Sequence
from datetime import datetime

from notion_fleet.base.store.record import Record
from notion_fleet.base.store.table import Store
from notion_fleet.base.text import fingerprint
from notion_fleet.outbox.delivery import pages_of
from notion_fleet.reviews.answers import answer_to
from notion_fleet.reviews.records import (
    OpenItemIndex,
    ResolvedItem,
    StoredAnswer,
    StoredRaisedItems,
)
from notion_fleet.reviews.rules.items import RaisedItems, ReviewItem, open_items

_INDEXED = 10_000  # An agent's index holds at most this many open items.
_PAGE = 50
_WRITES_AT_ONCE = 90  # A transaction takes 100.


def open_reviews(store: Store) -> Sequence[ReviewItem]:
    raised = [stored.raised for stored in store.query(StoredRaisedItems.all())]
    indexes = store.query(OpenItemIndex.all()) if raised else ()
    return open_items(raised, {id_: n for index in indexes for id_, n in index.repeats.items()})


def raising(store: Store, raised: RaisedItems) -> list[Record]:
    """Gives the records to commit together with the run that raises these items."""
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


def resolve(store: Store, item_id: str, answer: str, now: datetime, *also: Record) -> bool:
    """Says whether the item was open, and if so commits `also` with it. May raise Conflict."""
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
    index = _index(store, item.first.agent_id)
    resolved = ResolvedItem(
        item_id=item_id,
        raised=item.first.but(descriptions=(item.description,)),
        times_raised=item.times_raised + index.repeats.pop(item_id, 0),
        resolved_at=now,
    )
    outcome = [resolved, *also]
    if answer.strip():
        outcome.append(answer_to(item.question, answer.strip(), now, resolved))
    # An earlier release stored an item each time it was raised. The oldest copy goes last, so
    # that the item keeps its age if this breaks off.
    holding.sort(key=lambda stored: stored.raised.at, reverse=True)
    for start in range(0, len(holding), _WRITES_AT_ONCE):
        batch = holding[start : start + _WRITES_AT_ONCE]
        kept: list[Record] = [each for each in batch if each.raised.descriptions]
        kept += outcome if batch[-1] is holding[-1] else ()
        store.commit(index, *kept, delete=[each for each in batch if not each.raised.descriptions])
    return True


def last_resolution(
    store: Store, item_id: str, since: datetime | None = None
) -> ResolvedItem | None:
    newest_first = store.query(ResolvedItem.since(since), newest_first=True, page_size=_PAGE)
    return next((each for each in newest_first if each.item_id == item_id), None)


def reopen(store: Store, resolved: ResolvedItem) -> bool:
    """Puts it back, and takes back its answers. Says whether its agent has had one already.

    May raise Conflict.
    """
    item, index = resolved.item, _index(store, resolved.raised.agent_id)
    stored = store.query(StoredAnswer.of(index.agent_id))
    answers = [a for a in stored if (a.item_id, a.raised_at) == (item.id, item.first.at)]
    restored = []
    if item.id not in index.repeats:  # Otherwise its agent has raised it again since.
        index.repeats[item.id] = item.times_raised - 1
        own_id = fingerprint(item.first.id, item.id, resolved.resolved_at)
        restored = [StoredRaisedItems(raised=item.first.but(id=own_id, is_reopened=True))]
    taken_back = answers[-_WRITES_AT_ONCE:]
    store.commit(index, *restored, delete=[*taken_back, *[resolved] * bool(resolved.revision)])
    is_unseen = bool(answers) and not any(each.given_at for each in answers)
    return resolved.answer is not None and not is_unseen


def _index(store: Store, agent_id: str) -> OpenItemIndex:
    return store.get(OpenItemIndex.at(agent_id)) or OpenItemIndex(agent_id=agent_id)


def source_urls(store: Store, items: Sequence[ReviewItem]) -> dict[str, str | None]:
    pages = pages_of(store, (item.first.delivery_id for item in items))
    urls = {delivery_id: page.url for delivery_id, page in pages.items()}
    return {item.id: item.first.url or urls.get(item.first.delivery_id) for item in items}
