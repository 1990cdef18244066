from pydantic import Field

from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, worker
from notion_fleet.extras.mail.reply import ReplyDue
from notion_fleet.extras.mail.rules.deadlines import ReplyDeadline
from notion_fleet.runtime import Invocation


class Request(Input):
    agent_name: str | None = Field(None, description="Only this agent's mail. Default: all.")


class Reply(Answer):
    replies_due: list[ReplyDue] = Field(description="Soonest first.")


@worker(read_only=True)
def list_reply_deadlines(request: Request, invocation: Invocation) -> Reply:
    """List the client mail that awaits a reply, without starting a run."""
    agent = invocation.agent(request.agent_name) if request.agent_name else None

    def is_wanted(each: ReplyDeadline) -> bool:
        may_read = invocation.may_read(each.agent_id, each.received_at, each.written_in)
        return may_read and (agent is None or agent.id == each.agent_id)

    return Reply(replies_due=ReplyDue.listed(invocation, is_wanted))
