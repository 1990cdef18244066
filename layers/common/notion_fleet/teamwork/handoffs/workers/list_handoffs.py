from datetime import timedelta

from pydantic import Field

from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, worker
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.handoffs.records import StoredHandoff
from notion_fleet.teamwork.handoffs.reply import AcceptedHandoff


class Request(Input):
    days: int = Field(7, ge=1, le=100, description="How far back. Default 7.")


class Reply(Answer):
    handoffs: list[AcceptedHandoff] = Field(description="Newest first.")


@worker(for_agents=False, read_only=True)
def list_handoffs(request: Request, invocation: Invocation) -> Reply:
    """The handoffs that were accepted lately."""
    recent = StoredHandoff.since(invocation.now - timedelta(days=request.days))
    handoffs = list(invocation.store.query(recent, newest_first=True))
    return Reply(handoffs=AcceptedHandoff.list_of(invocation, handoffs))
