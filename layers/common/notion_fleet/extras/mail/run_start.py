"""What mail adds to the reply of start-agent-run."""

from pydantic import Field

from notion_fleet.contract.worker import Output
from notion_fleet.extras.mail.reply import ReplyDue
from notion_fleet.fleet.model import Agent
from notion_fleet.runtime import Invocation


class Fields(Output):
    replies_due: list[ReplyDue] = Field(description="Your open deadlines, soonest first.")


def fields(invocation: Invocation, agent: Agent) -> Fields:
    return Fields(replies_due=ReplyDue.listed(invocation, lambda each: each.agent_id == agent.id))
