from itertools import islice

from pydantic import Field

from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, Output, worker
from notion_fleet.reviews.records import ResolvedItem
from notion_fleet.runtime import Invocation


class Request(Input):
    limit: int = Field(50, ge=1, le=100, description="Default 50.")


class Resolved(Output):
    id: str
    agent_name: str
    description: str
    resolved_at: Instant
    answer: str | None
    answer_given: bool = Field(description="Whether a run of its agent has been given the answer.")


class Reply(Answer):
    items: list[Resolved] = Field(description="Newest first.")
    has_more: bool


@worker(for_agents=False, read_only=True)
def list_resolved_reviews(request: Request, invocation: Invocation) -> Reply:
    """The review items that were resolved last, with their answers."""
    store, limit = invocation.store, request.limit
    newest_first = store.query(ResolvedItem.all(), newest_first=True, page_size=limit + 1)
    found = list(islice(newest_first, limit + 1))
    answers = store.get_many(each.answer_key for each in found if each.answer)

    def shown(resolved: ResolvedItem) -> Resolved:
        # An answer is deleted once a run has dealt with it.
        waiting = answers[resolved.answer_key]
        return Resolved(
            id=resolved.item_id,
            agent_name=invocation.fleet.name_of(resolved.raised.agent_id),
            description=resolved.item.question.description,
            resolved_at=resolved.resolved_at,
            answer=resolved.answer,
            answer_given=bool(resolved.answer) and (waiting is None or bool(waiting.given_at)),
        )

    return Reply(items=list(map(shown, found[:limit])), has_more=len(found) > limit)
