import uuid

from pydantic import Field

from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, worker
from notion_fleet.notion.provision import connection_name
from notion_fleet.runtime import Invocation
from notion_fleet.upkeep.access_check.records import Probe


class Request(Input):
    pass


class Reply(Answer):
    notion_connection: str | None = Field(
        description="Whom Notion takes the function for. Null if the fleet has no database."
    )


@worker(for_agents=False)
def check_access(request: Request, invocation: Invocation) -> Reply:
    """Commit a transaction, undo it, and call Notion, all with a function's own rights."""
    # The probe spans two partitions, as a digest does, since a role can get that wrong.
    probes = [Probe(id=uuid.uuid4().hex, written_at=invocation.now) for _ in range(2)]
    invocation.store.commit(*probes)
    invocation.store.commit(delete=probes)
    name = connection_name(invocation.notion.api) if invocation.uses_notion else None
    return Reply(notion_connection=name)
