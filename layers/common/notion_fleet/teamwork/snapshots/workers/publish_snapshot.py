from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationInfo,
    model_validator,
)

from notion_fleet.base.text import one_line
from notion_fleet.contract.fields import OwnName, Text, warn
from notion_fleet.contract.json_input import unquoted, why_not_json
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Queueable, worker
from notion_fleet.intake.digests.status_field import Status
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.snapshots import publishing


def _unquoted(sent: object, info: ValidationInfo) -> object:
    if why := why_not_json(sent):
        warn(info, f"was kept as text, since it is not JSON. {why}.")
    is_container = isinstance(sent, str) and sent.lstrip().startswith(("{", "["))
    return unquoted(sent, []) if is_container else sent


class Request(Input):
    agent_name: OwnName = ""
    name: Annotated[Text, Field(max_length=100), AfterValidator(one_line)]
    status_value: Status = Field(description="failed keeps the last good data for readers.")
    data: Annotated[JsonValue, BeforeValidator(_unquoted)] = Field(
        None, description="Any JSON value, or a string that holds one."
    )

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if self.data is None and self.status_value != "failed":
            raise ValueError("needs data, unless status_value is failed")
        return self


class Reply(Queueable):
    name: str
    page_url: str | None
    page_id: str | None


@worker(instruction="Share data that other agents need with publish-snapshot.")
def publish_snapshot(request: Request, invocation: Invocation) -> Reply:
    """Publish data under a name for other agents to read. The name belongs to whoever publishes it
    first.
    """
    agent = invocation.acting_as(request.agent_name)
    outcome = publishing.publish_snapshot(
        invocation, agent, request.name, request.status_value, request.data
    )
    page = outcome.page
    if outcome.queued:
        invocation.warn(f"{outcome.cause} Readers have the snapshot; Notion gets its page later.")
    return Reply(
        name=request.name,
        queued=outcome.queued,
        page_url=page.url if page else None,
        page_id=page.id if page else None,
    )
