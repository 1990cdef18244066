from pydantic import Field

from notion_fleet.base.text import clip
from notion_fleet.contract.fields import AgentName
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, Output, worker
from notion_fleet.reviews.queue import open_reviews, source_urls
from notion_fleet.reviews.rules.items import ReviewKind
from notion_fleet.reviews.rules.resurfacing import age_days, needs_manual_review
from notion_fleet.runtime import Invocation

_DESCRIPTION_LENGTH = 2000  # With the limit on items, this keeps a reply under Lambda's 6 MB.


class Request(Input):
    agent_name: AgentName | None = Field(None, description="Only this agent's items.")
    limit: int = Field(200, ge=1, le=500, description="Default 200.")
    offset: int = Field(0, ge=0, le=10_000_000, description="How many items to skip.")
    urgent_first: bool = Field(False, description="List the urgent items before the others.")


class Item(Output):
    id: str
    agent_name: str
    kind: ReviewKind
    description: str | None = Field(description="Null if it is personal and you are not.")
    source_url: str | None
    delivery_id: str | None = Field(description="Of the digest that raised it.")
    raised_at: Instant
    age_days: int
    times_raised: int
    needs_manual_review: bool
    urgent: bool = Field(description="It is an urgent handoff that was stopped.")


class Reply(Answer):
    items: list[Item] = Field(description="Oldest first.")
    total: int
    urgent_total: int


@worker(read_only=True)
def list_review_items(request: Request, invocation: Invocation) -> Reply:
    """What waits for a person: digests' needs_review items and stopped handoffs."""
    only = invocation.agent(request.agent_name).id if request.agent_name else None
    items = [item for item in open_reviews(invocation.store) if only in (None, item.first.agent_id)]
    if request.urgent_first:
        items.sort(key=lambda item: not item.first.is_urgent)
    listed = items[request.offset : request.offset + request.limit]
    urls = source_urls(invocation.store, listed)
    return Reply(
        total=len(items),
        urgent_total=sum(item.first.is_urgent for item in items),
        items=[
            Item(
                id=item.id,
                agent_name=invocation.fleet.name_of(item.first.agent_id),
                kind=item.first.kind,
                description=(
                    clip(item.description, _DESCRIPTION_LENGTH)
                    if invocation.may_read(
                        item.first.agent_id, item.first.at, item.first.written_in
                    )
                    else None
                ),
                source_url=urls[item.id],
                delivery_id=item.first.delivery_id,
                raised_at=item.first.at,
                age_days=age_days(item, invocation.now, invocation.fleet),
                times_raised=item.times_raised,
                urgent=item.first.is_urgent,
                needs_manual_review=needs_manual_review(item, invocation.now, invocation.fleet),
            )
            for item in listed
        ],
    )
