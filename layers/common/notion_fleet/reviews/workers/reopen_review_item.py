from pydantic import Field

from notion_fleet.base.text import quoted
from notion_fleet.contract.fields import Text
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, worker
from notion_fleet.reviews.queue import last_resolution, reopen
from notion_fleet.runtime import Invocation


class Request(Input):
    id: Text = Field(description="From list-resolved-reviews.")
    resolved_at: Instant | None = Field(None, description="Only if it was last resolved then.")


class Reply(Answer):
    reopened: bool = Field(description="False if no such item was resolved.")


@worker(for_agents=False)
def reopen_review_item(request: Request, invocation: Invocation) -> Reply:
    """Put a resolved item back in the review queue, and take back its answer."""
    return Reply(reopened=invocation.store.until_committed(lambda: _reopen(request, invocation)))


def _reopen(request: Request, invocation: Invocation) -> bool:
    resolved = last_resolution(invocation.store, request.id.lower())
    if resolved is None:
        invocation.warn(f"No resolved item has the id {quoted(request.id)}; it may be open again.")
        return False
    if request.resolved_at not in (None, resolved.resolved_at.replace(microsecond=0)):
        invocation.warn("That item has been resolved again since, so it was not reopened.")
        return False
    if reopen(invocation.store, resolved):
        agent = invocation.fleet.name_of(resolved.raised.agent_id)
        invocation.warn(f"{agent} has already been given the answer.")
    return True
