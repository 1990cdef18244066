from pydantic import Field

from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, Output, worker
from notion_fleet.notion.layouts import DatabaseName
from notion_fleet.outbox.delivery import is_stuck
from notion_fleet.outbox.records import DeliveryProgress
from notion_fleet.runtime import Invocation

_LISTED = 1000


class Request(Input):
    pass


class Waiting(Output):
    id: str
    title: str
    agent_name: str | None
    database: DatabaseName
    accepted_at: Instant
    attempts: int
    last_attempt_at: Instant | None
    cause: str | None
    needs_person: bool
    is_stuck: bool


class Reply(Answer):
    deliveries: list[Waiting] = Field(description=f"The oldest {_LISTED}.")
    total: int


@worker(for_agents=False, read_only=True)
def list_deliveries(request: Request, invocation: Invocation) -> Reply:
    """The writes that Notion does not have yet, each with its cause."""
    waiting = sorted(
        invocation.store.query(DeliveryProgress.all()), key=lambda progress: progress.accepted_at
    )
    return Reply(
        total=len(waiting),
        deliveries=[
            Waiting(
                id=progress.id,
                title=progress.title,
                agent_name=progress.agent_id and invocation.fleet.name_of(progress.agent_id),
                database=progress.database,
                accepted_at=progress.accepted_at,
                attempts=progress.attempts,
                last_attempt_at=progress.last_attempt_at,
                cause=progress.cause and f"{progress.cause} {progress.notion_said}".strip(),
                needs_person=progress.needs_person and is_stuck(invocation, progress),
                is_stuck=is_stuck(invocation, progress),
            )
            for progress in waiting[:_LISTED]
        ],
    )
