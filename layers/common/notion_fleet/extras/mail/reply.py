"""Reply deadlines, as callers are shown them."""

from collections.abc import Callable
from typing import Literal, Self

from pydantic import Field

from notion_fleet.contract.worker import Instant, Output
from notion_fleet.extras.mail.reply_deadlines import open_deadlines
from notion_fleet.extras.mail.rules.deadlines import ReplyDeadline
from notion_fleet.runtime import Invocation

_LISTED = 200


class ReplyDue(Output):
    id: str = Field(description="The email's.")
    thread_id: str | None
    agent_name: str
    client: str
    received_at: Instant
    reply_due_at: Instant
    is_overdue: bool
    priority: Literal["normal", "high"]

    @classmethod
    def listed(
        cls, invocation: Invocation, is_wanted: Callable[[ReplyDeadline], bool]
    ) -> list[Self]:
        records = open_deadlines(invocation.store, invocation.now)
        wanted = [each.deadline for each in records if is_wanted(each.deadline)]
        if len(wanted) > _LISTED:
            invocation.warn(f"replies_due has the first {_LISTED} of {len(wanted):,}.")
        return [
            cls(
                id=each.mail_id,
                thread_id=each.thread_id,
                agent_name=invocation.fleet.name_of(each.agent_id),
                client=each.client_name,
                received_at=each.received_at,
                reply_due_at=each.due_at,
                is_overdue=each.due_at < invocation.now,
                priority="high" if each.is_high_priority else "normal",
            )
            for each in wanted[:_LISTED]
        ]
