from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from notion_fleet.base.text import quoted
from notion_fleet.contract.fields import Listing, OwnName
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, worker
from notion_fleet.extras.mail.records import ClosedDeadline
from notion_fleet.extras.mail.reply_deadlines import close, open_deadlines
from notion_fleet.extras.mail.rules.deadlines import ReplyDeadline, deadline_id, plain_id
from notion_fleet.extras.mail.times import past_time
from notion_fleet.runtime import Invocation


class SentReply(Input):
    time_fields = ("replied_at",)
    id: str | None = None
    thread_id: str | None = None
    replied_at: Annotated[str | None, Listing.SELDOM_NEEDED] = None
    no_reply_needed: bool = False

    @model_validator(mode="after")
    def _names_a_mail(self) -> Self:
        if not (self.id or self.thread_id):
            raise ValueError("needs id or thread_id")
        return self

    def answers(self, deadline: ReplyDeadline, at: datetime, mail: ReplyDeadline | None) -> bool:
        """A reply answers the mails of its thread up to its time or, with no time, up to `mail`."""
        if self.no_reply_needed and self.id:  # That applies to this mail only, not to its thread.
            return deadline.is_named(self.id, None)
        until = at if self.replied_at else (mail.received_at if mail else None)
        is_earlier = until is None or deadline.received_at <= until
        return deadline.is_named(self.id, self.thread_id if is_earlier else None)


class Request(Input):
    agent_name: OwnName = ""
    replies: list[SentReply] = Field(max_length=500)


class Reply(Answer):
    closed: list[str] = Field(description="The emails whose deadline this call closed.")
    still_due: int = Field(description="How many of your deadlines are open now.")


@worker(
    instruction="For each of start-agent-run's replies_due that has been answered, or needs no "
    "answer, call record-replies."
)
def record_replies(request: Request, invocation: Invocation) -> Reply:
    """Close answered replies_due, by id or thread_id."""
    agent, store, now = invocation.acting_as(request.agent_name), invocation.store, invocation.now
    timed = [
        (past_time(invocation, "replied_at", each.replied_at), each) for each in request.replies
    ]
    timed.sort(key=lambda each: each[0])  # the first reply decides whether it was late
    keys = {r.id: ClosedDeadline.at(deadline_id(agent.id, r.id)) for r in request.replies if r.id}
    before = store.get_many(keys.values())
    resent = {id_ for id_, key in keys.items() if before[key]}
    # With no time, a resend cannot be told from a reply to the mail that has come since.
    timed = [(at, each) for at, each in timed if each.replied_at or each.id not in resent]
    closed: list[ReplyDeadline] = []

    def close_answered() -> int:
        still_due = 0
        own = [each for each in open_deadlines(store, now) if each.deadline.agent_id == agent.id]
        mails = {plain_id(each.mail_id): each for each in (*closed, *(r.deadline for r in own))}
        named = [(at, each, mails.get(plain_id(each.id or ""))) for at, each in timed]
        for record in own:
            answers = ((at, r) for at, r, mail in named if r.answers(record.deadline, at, mail))
            at, reply = next(answers, (None, None))
            if reply:
                close(store, record, None if reply.no_reply_needed else at, now)
                closed.append(record.deadline)
            else:
                still_due += 1
        return still_due

    still_due = store.until_committed(close_answered)
    idle = [r for r in request.replies if not any(d.is_named(r.id, r.thread_id) for d in closed)]
    for each in (r for r in idle if r.id not in resent):
        name = quoted(plain_id(each.id or each.thread_id or ""))
        invocation.warn(f"{name} closed nothing: it has no open deadline from before the reply.")
    return Reply(closed=[each.mail_id for each in closed], still_due=still_due)
