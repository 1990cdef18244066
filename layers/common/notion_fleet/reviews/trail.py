"""A review item is about an item if its text names that item's key."""

from collections.abc import Iterator

from notion_fleet.base.text import clip
from notion_fleet.contract.trail import KEPT, Item, Step
from notion_fleet.reviews.queue import open_reviews
from notion_fleet.reviews.records import ResolvedItem
from notion_fleet.reviews.rules.items import ReviewItem
from notion_fleet.runtime import Invocation

_QUOTED = 1000


def steps(invocation: Invocation, item: Item) -> Iterator[Step]:
    for review in open_reviews(invocation.store):
        if item.is_named_in(review.description):
            yield _raised(review, f"Waits for review, as {review.id}")
    for resolved in invocation.store.query(ResolvedItem.since(invocation.now - KEPT)):
        if not item.is_named_in(resolved.item.description):
            continue
        yield _raised(resolved.item, "Raised for review")
        agent_id = resolved.raised.agent_id
        if resolved.answer and resolved.answered_at:
            said = f"The operator answered: {clip(resolved.answer, _QUOTED)}"
            yield Step("answered", resolved.answered_at, agent_id, said)
        else:
            yield Step("resolved", resolved.resolved_at, agent_id, "Resolved, with no answer.")


def _raised(review: ReviewItem, how: str) -> Step:
    first, text = review.first, f"{how}: {clip(review.description, _QUOTED)}"
    return Step("reviewed", first.at, first.agent_id, text, first.url, first.delivery_id)
