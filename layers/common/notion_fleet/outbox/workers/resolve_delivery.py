from typing import Annotated, Literal

from pydantic import Field

from notion_fleet.base.errors import Unavailable
from notion_fleet.base.store.table import Conflict
from notion_fleet.contract.fields import Text, loosely
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, worker
from notion_fleet.outbox.delivery import resume
from notion_fleet.outbox.records import DeliveryProgress, DeliveryRecord
from notion_fleet.runtime import Invocation

Action = Literal["retry", "discard"]

_BUSY = "It is being delivered at this moment. Try again in a minute."


class Request(Input):
    id: Annotated[Text, Field(max_length=200)] = Field(description="From list-deliveries.")
    action: Annotated[Action, loosely(Action)] = Field(
        description="retry tries it now; discard drops its content for good."
    )


class Reply(Answer):
    state: Literal["delivered", "waiting", "discarded", "not_found"]
    page_url: str | None = None
    cause: str | None = None


@worker(for_agents=False)
def resolve_delivery(request: Request, invocation: Invocation) -> Reply:
    """Retry a waiting delivery now, or discard it."""
    progress, record = (
        invocation.store.get(DeliveryProgress.at(request.id)),
        invocation.store.get(DeliveryRecord.at(request.id)),
    )
    if record is None:
        return Reply(state="not_found")
    if progress is None or record.write is None:
        state: Literal["delivered", "discarded"] = "delivered" if record.receipt else "discarded"
        return Reply(state=state, page_url=record.page.url if record.page else None)
    if progress.is_leased(invocation.now):
        raise Unavailable(_BUSY)
    return (
        _retry(invocation, progress, record)
        if request.action == "retry"
        else _discard(invocation, progress, record)
    )


def _retry(invocation: Invocation, progress: DeliveryProgress, record: DeliveryRecord) -> Reply:
    delivery = resume(invocation, progress, record)
    if delivery is None:
        raise Unavailable(_BUSY)
    outcome = delivery.attempt()
    if outcome.queued:
        return Reply(state="waiting", cause=outcome.cause)
    return Reply(state="delivered", page_url=outcome.page.url if outcome.page else None)


def _discard(invocation: Invocation, progress: DeliveryProgress, record: DeliveryRecord) -> Reply:
    record.write, record.closed_at = None, invocation.now
    try:
        invocation.store.commit(record, delete=[progress])
    except Conflict:
        raise Unavailable(_BUSY) from None
    return Reply(state="discarded")
