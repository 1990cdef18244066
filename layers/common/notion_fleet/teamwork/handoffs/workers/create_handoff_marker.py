from typing import Annotated

from pydantic import Field

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.contract.fields import (
    AgentName,
    Link,
    Listing,
    Masked,
    OwnName,
    RelationIds,
    Text,
    loosely,
)
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Queueable, worker
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.hand_off import hand_off
from notion_fleet.teamwork.handoffs.rules.targets import target_named
from notion_fleet.teamwork.handoffs.rules.wording import (
    Handoff,
    Priority,
    capped_block,
    handoff_block,
)


class Request(Input):
    source_agent: OwnName = ""
    target_agent: AgentName
    escalation_reason: Annotated[Text, Masked]
    source_digest_url: Annotated[Link, Masked, Listing.SELDOM_NEEDED] = ""
    create_task: bool
    task_priority: Annotated[Priority, loosely(Priority)] = "🟡 Medium"
    client_relation_ids: RelationIds = Field(default_factory=list)
    project_relation_ids: RelationIds = Field(default_factory=list)
    item_key: Annotated[Text, Field(max_length=2000)] | None = Field(
        None, description="Such as a message id. It stops loops."
    )
    urgent: bool = Field(False, description="Alerts the operator at once.")


class Reply(Queueable):
    handoff_block: str = Field(description="Text for your digest.")
    task_created: bool
    task_url: str | None
    task_id: str | None
    duplicate_prevented: bool
    existing_task_url: str | None
    escalation_capped: bool
    needs_manual_review: bool


@worker(
    instruction=(
        "Pass work on with create-handoff-marker, giving item_key where there is one, and "
        "list it under escalations. If it is capped, do not try again. In a needs_review item, "
        "name the key of the item that it is about."
    )
)
def create_handoff_marker(request: Request, invocation: Invocation) -> Reply:
    """Hand work to another agent or a person. If escalation_capped is true, do not try again."""
    source = invocation.acting_as(request.source_agent, "source_agent")
    target = target_named(request.target_agent, invocation.fleet)
    is_retired = target is not None and invocation.fleet.by_id(target.id) is None
    handoff = Handoff(
        source=source,
        target=target or request.target_agent,
        reason=request.escalation_reason,
        source_url=request.source_digest_url,
        create_task=request.create_task,
        priority=request.task_priority,
        item_key=request.item_key,
        is_urgent=request.urgent,
        clients=request.client_relation_ids,
        projects=request.project_relation_ids,
    )
    if handoff.target_id == source.id:
        raise InvalidRequest("target_agent: is the source itself. Name another agent or a person.")

    result = hand_off(invocation, handoff)
    new, existing, capped = result.new_task, result.existing_task, result.capped_because
    task = new or existing
    return Reply(
        handoff_block=(
            capped_block(handoff, capped)
            if capped
            else handoff_block(handoff, task.url if task else None)
        ),
        task_created=new is not None,
        task_url=new.url if new else None,
        task_id=new.id if new else None,
        duplicate_prevented=result.is_duplicate,
        existing_task_url=existing.url if existing else None,
        escalation_capped=capped is not None,
        needs_manual_review=capped is not None or is_retired,
        queued=result.queued,
    )
