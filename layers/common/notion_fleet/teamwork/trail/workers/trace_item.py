from typing import get_args

from pydantic import Field

from notion_fleet import wiring
from notion_fleet.contract.fields import Text
from notion_fleet.contract.request import Input
from notion_fleet.contract.trail import KEPT, Item, StepKind
from notion_fleet.contract.worker import Answer, Instant, Output, worker
from notion_fleet.outbox.delivery import pages_of
from notion_fleet.runtime import Invocation

LONGEST_KEY = 2000
_STEPS_SHOWN = 200


class Request(Input):
    item_key: Text = Field(
        max_length=LONGEST_KEY,
        description="A mail's id, an event's uid, a confirmation or a handoff's item_key.",
    )


class TracedStep(Output):
    kind: StepKind
    at: Instant
    agent_name: str
    description: str
    url: str | None = Field(description="The page that shows it, if Notion has one.")
    delivery_id: str | None = Field(description="With no url, the dashboard has the page's text.")


class Reply(Answer):
    item_key: str
    zone: str
    steps: list[TracedStep] = Field(description=f"Oldest first, of the last {KEPT.days} days.")


@worker(for_agents=False, read_only=True)
def trace_item(request: Request, invocation: Invocation) -> Reply:
    """What happened to one mail, event or handed-over item: who routed, claimed, handed over,
    saw, reviewed, answered, filed or replied to it, and when.
    """
    item, since = Item(request.item_key), invocation.now - KEPT
    found = (step for part in wiring.parts("trail") for step in part.steps(invocation, item))
    steps = sorted(
        (step for step in found if step.at >= since),
        key=lambda step: (step.at, get_args(StepKind).index(step.kind)),
    )
    if left_out := len(steps[:-_STEPS_SHOWN]):
        invocation.warn(f"The {left_out:,} oldest steps are left out.")
    steps = steps[-_STEPS_SHOWN:]
    pages = pages_of(invocation.store, (step.delivery_id for step in steps))
    urls = {delivery_id: page.url for delivery_id, page in pages.items()}
    return Reply(
        item_key=request.item_key,
        zone=invocation.fleet.zone,
        steps=[
            TracedStep(
                kind=step.kind,
                at=step.at,
                agent_name=invocation.fleet.name_of(step.agent_id),
                description=step.text,
                url=step.url or urls.get(step.delivery_id),
                delivery_id=step.delivery_id,
            )
            for step in steps
        ],
    )
