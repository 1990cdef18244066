"""A reply deadline, as an agent is shown it."""

from typing import Literal, Self

from pydantic import Field

from notion_fleet.contract.worker import Instant, Output
from notion_fleet.extras.mail.reply_deadlines import open_deadlines
from notion_fleet.fleet.model import Agent
from notion_fleet.runtime import Invocation

_LISTED = 200


class ReplyDue(Output):
    id: str = Field(description="The email's.")
    thread_id: str | None
    client: str
    reply_due_at: Instant
    is_overdue: bool
    priority: Literal["normal", "high"]

    @classmethod
    def list_for(cls, invocation: Invocation, agent: Agent) -> list[Self]:
        records = open_deadlines(invocation.store, invocation.now)
        own = [each.deadline for each in records if each.deadline.agent_id == agent.id]
        if len(own) > _LISTED:
            invocation.warn(f"replies_due has the first {_LISTED} of {len(own):,}.")
        return [
            cls(
                id=each.mail_id,
                thread_id=each.thread_id,
                client=each.client_name,
                reply_due_at=each.due_at,
                is_overdue=each.due_at < invocation.now,
                priority="high" if each.is_high_priority else "normal",
            )
            for each in own[:_LISTED]
        ]


class Fields(Output):
    replies_due: list[ReplyDue] = Field(description="Your open deadlines, soonest first.")


def fields(invocation: Invocation, agent: Agent) -> Fields:
    return Fields(replies_due=ReplyDue.list_for(invocation, agent))
