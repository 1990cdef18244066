from pydantic import Field

from notion_fleet.base.text import quoted
from notion_fleet.contract.fields import Text
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, worker
from notion_fleet.reviews.answers import ANSWER_LENGTH
from notion_fleet.reviews.queue import resolve
from notion_fleet.runtime import Invocation


class Request(Input):
    id: Text = Field(description="From list-review-items or the briefing.")
    answer: str | None = Field(
        None, max_length=ANSWER_LENGTH, description="Its agent gets this at its next start."
    )


class Reply(Answer):
    resolved: bool = Field(description="False if no such item was open.")
    resolved_at: Instant | None = None


@worker(for_agents=False)
def resolve_review_item(request: Request, invocation: Invocation) -> Reply:
    """Take an item out of the review queue. If an agent raises it again, it is new."""
    resolved = invocation.store.until_committed(
        lambda: resolve(invocation.store, request.id.lower(), request.answer or "", invocation.now)
    )
    if not resolved:
        invocation.warn(
            f"No open item has the id {quoted(request.id)}; it may be resolved already."
            + (" The answer was not passed on." if request.answer else "")
        )
    return Reply(resolved=resolved, resolved_at=invocation.now if resolved else None)
