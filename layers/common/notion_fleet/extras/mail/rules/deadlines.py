"""Reply deadlines for clients' mail."""

from datetime import datetime, timedelta

from notion_fleet.base.text import clip, fingerprint, one_line, quoted
from notion_fleet.base.times import show_short
from notion_fleet.base.value import Value
from notion_fleet.extras.mail.settings import MailSettings
from notion_fleet.fleet.model import Fleet
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.notion.rows import Row

CLIENT_ROLES = ("retainer_hours", "health_grade")
SLA_WINDOW = timedelta(days=31)

_LONGEST_ID = 1000
_LONGEST_NAME = 200


class MailClient(Value):
    id: str
    name: str
    has_retainer: bool
    is_at_risk: bool

    @classmethod
    def of(cls, row: Row) -> "MailClient":
        return cls(
            id=row.page.id,
            name=row.title,
            has_retainer=(row.number("retainer_hours") or 0) > 0,
            is_at_risk=row.has("health_grade", "🔴 At Risk"),
        )

    def reply_due_at(self, received_at: datetime, settings: MailSettings) -> datetime | None:
        if self.is_at_risk:
            return received_at + timedelta(hours=settings.at_risk_reply_hours)
        return received_at + timedelta(hours=settings.reply_hours) if self.has_retainer else None


class ReplyDeadline(Value):
    """One mail that awaits a reply. It holds no subject and no address."""

    agent_id: str
    written_in: DigestDatabase
    mail_id: str
    thread_id: str | None
    client_id: str  # empty while the Clients database has not confirmed the client
    client_name: str
    received_at: datetime
    due_at: datetime
    is_high_priority: bool
    is_flagged: bool

    @property
    def id(self) -> str:
        return deadline_id(self.agent_id, self.mail_id)

    @property
    def is_provisional(self) -> bool:
        return not self.client_id

    def for_client(self, client: MailClient, settings: MailSettings) -> "ReplyDeadline | None":
        """The deadline that this mail has as that client's, if the client gets one."""
        due_at = client.reply_due_at(self.received_at, settings)
        if due_at is None:
            return None
        return self.but(
            client_id=client.id,
            client_name=kept_name(client.name),
            due_at=due_at,
            is_high_priority=client.is_at_risk,
        )

    def routed_again(self, again: "ReplyDeadline") -> "ReplyDeadline":
        """A deadline can come nearer, as when its client is now at risk, but is never put off.

        A provisional one gives way to a confirmed one, which counts from the first routing.
        """
        if self.is_provisional and self.received_at < again.received_at:
            allowed = again.due_at - again.received_at
            again = again.but(received_at=self.received_at, due_at=self.received_at + allowed)
        return min(self, again, key=lambda each: (each.is_provisional, each.due_at)).but(
            thread_id=again.thread_id or self.thread_id,
            is_flagged=self.is_flagged or again.is_flagged,
        )

    def is_named(self, mail_id: str | None, thread_id: str | None) -> bool:
        if mail_id and plain_id(mail_id) == plain_id(self.mail_id):
            return True
        return bool(thread_id and plain_id(thread_id) == plain_id(self.thread_id or ""))


def kept_name(name: str) -> str:
    return clip(one_line(name), _LONGEST_NAME)


def kept_id(text: str) -> str:
    """An id is stored as it was sent, unless it is longer than any real one."""
    return text if len(text) <= _LONGEST_ID else fingerprint(text)


def plain_id(text: str) -> str:
    """A header has its id in angle brackets, and an API has it without."""
    return kept_id(text).strip().strip("<>")


def deadline_id(agent_id: str, mail_id: str) -> str:
    return fingerprint(agent_id, plain_id(mail_id))


def described(deadline: ReplyDeadline, fleet: Fleet, now: datetime) -> str:
    """A line for the briefing and for alerts, which must not name a personal agent's mail."""
    agent, when = fleet.name_of(deadline.agent_id), show_short(deadline.due_at, fleet.tz)
    state = f"is overdue since {when}" if deadline.due_at < now else f"is due {when}"
    if fleet.is_personal_text(deadline.agent_id, deadline.received_at, deadline.written_in):
        return f"A reply {state} ({agent})."
    mail = f"mail {quoted(deadline.mail_id)} of {show_short(deadline.received_at, fleet.tz)}"
    return f"A reply to {deadline.client_name} {state} ({agent}, {mail})."
