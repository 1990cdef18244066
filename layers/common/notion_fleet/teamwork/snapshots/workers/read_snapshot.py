from typing import Annotated

from pydantic import Field, JsonValue

from notion_fleet.contract.fields import Hours, Text
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, worker
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.snapshots import publishing
from notion_fleet.teamwork.snapshots.rules import MAX_AGE_HOURS
from notion_fleet.teamwork.upstream.rules import UpstreamStatus, notice


class Request(Input):
    name: Annotated[Text, Field(max_length=100)]
    max_age_hours: Hours = Field(MAX_AGE_HOURS, description=f"Default {MAX_AGE_HOURS}.")


class Reply(Answer):
    found: bool
    data: JsonValue = Field(description="The last good data.")
    status: UpstreamStatus = Field(description="Of the latest publication, unless it is stale.")
    age_hours: float | None = Field(description="Of the data.")
    degraded: bool
    data_completeness_notice: str = Field(description="If degraded, put it in your digest.")
    agent_name: str | None = Field(description="Its owner.")
    published_at: Instant | None


@worker(read_only=True, instruction="Get other agents' data with read-snapshot, and heed degraded.")
def read_snapshot(request: Request, invocation: Invocation) -> Reply:
    """Read data that another agent published. If degraded is true, copy data_completeness_notice
    into your digest.
    """
    verdict = publishing.read_snapshot(invocation, request.name, request.max_age_hours)
    snapshot = verdict.snapshot
    return Reply(
        found=snapshot is not None,
        data=snapshot.data if snapshot else None,
        status=verdict.status,
        age_hours=None if verdict.age_hours is None else round(verdict.age_hours, 1),
        degraded=verdict.doubt is not None,
        data_completeness_notice=notice([verdict.doubt]),
        agent_name=invocation.fleet.name_of(snapshot.owner_id) if snapshot else None,
        published_at=snapshot.latest.at if snapshot else None,
    )
