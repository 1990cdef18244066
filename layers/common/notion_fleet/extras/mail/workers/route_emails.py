from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from notion_fleet.base.bidi import directions_closed
from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.links import notion_id
from notion_fleet.base.store.table import StoreUnavailable
from notion_fleet.base.text import one_line, quoted
from notion_fleet.contract.fields import OwnName
from notion_fleet.contract.json_input import unquoted
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, Output, worker
from notion_fleet.extras.mail.cache import cached_rows
from notion_fleet.extras.mail.clients import Clients
from notion_fleet.extras.mail.label_registry import (
    label_secret,
    propose,
    proposed_title,
    read_labels,
)
from notion_fleet.extras.mail.records import CachedLabels, Decision
from notion_fleet.extras.mail.reply_deadlines import drop_unflagged, keep
from notion_fleet.extras.mail.rules.attachments import document_among, document_to_flag, file_name
from notion_fleet.extras.mail.rules.deadlines import (
    ReplyDeadline,
    deadline_id,
    kept_id,
    kept_name,
)
from notion_fleet.extras.mail.rules.headers import from_header, is_dmarc_report, sender_address
from notion_fleet.extras.mail.rules.labels import (
    EXPIRED,
    PENDING,
    Action,
    LabelRules,
    label_key,
    names_sender,
)
from notion_fleet.extras.mail.settings import MailSettings
from notion_fleet.extras.mail.tally import tally
from notion_fleet.extras.mail.times import past_time
from notion_fleet.fleet.model import Agent
from notion_fleet.runtime import Invocation

_NEW_LABELS = 100
_LABEL_LENGTH = 225  # Gmail's own limit


def _file_name(sent: object) -> str:
    return directions_closed(file_name(unquoted(sent, [])))


class Email(Input):
    time_fields = ("received_at",)
    id: str
    labels: list[str]
    sender: Annotated[str | None, BeforeValidator(from_header)] = Field(None, alias="from")
    subject: str | None = None
    thread_id: str | None = None
    received_at: str | None = None
    client: str | None = Field(None, description="Name or page. Sets a deadline.")
    score: float | None = Field(None, description="Importance, 0 to 100.")
    attachments: list[Annotated[str, BeforeValidator(_file_name)]] = Field(
        default_factory=list, description="File names."
    )

    @property
    def address(self) -> str | None:
        return sender_address(self.sender or "")


class Request(Input):
    agent_name: OwnName = ""
    emails: list[Email]


class Route(Output):
    id: str
    action: Literal[Action, "reason"] = Field(description="reason: no rule fits, so you decide.")
    label: str | None = Field(description="The rule that decided.")
    destination: str | None
    document: str | None = Field(description="The contract, invoice or proposal to look at.")
    reply_due_at: Instant | None
    priority: Literal["normal", "high"]


class Drift(Output):
    label: str
    rule: str


class Reply(Answer):
    routes: list[Route] = Field(description="In the order of the emails.")
    bypass_rate: float = Field(description="The share decided by rule, 0 to 1.")
    pending_labels: list[str] = Field(description="Labels in this batch that await approval.")
    drift: list[Drift] = Field(description="Labels that nearly match a rule.")


@worker(
    instruction=(
        "Before you read any mail, send each one's id, labels, from, subject, thread_id, "
        "received_at and attachments to route-emails. Skip or file as it says, and read only what "
        "it marks reason or flag. Send those that you read again, with a score and, if a client "
        "wrote, with client: that sets the reply deadline."
    )
)
def route_emails(request: Request, invocation: Invocation) -> Reply:
    """Send headers before you read any mail. Read only those marked reason or flag."""
    agent = invocation.acting_as(request.agent_name)
    cached = cached_rows(
        invocation,
        "label_registry",
        CachedLabels,
        lambda database: CachedLabels(read_at=invocation.now, rows=read_labels(database)),
    )
    rules = LabelRules(cached.rows if cached else [], label_secret(invocation.store, agent))
    settings = invocation.fleet.settings(MailSettings)
    routes = [_route(email, rules, settings) for email in request.emails]
    _set_deadlines(invocation, agent, request.emails, routes)

    labels = _distinct_labels(request.emails)
    rows = {label: rules.row_for(label) for label in labels}
    waiting = [label for label, row in rows.items() if row and row.status == PENDING]
    new = [label for label, row in rows.items() if row is None or row.status == EXPIRED]
    if len(new) > _NEW_LABELS:
        invocation.warn(
            f"Only the first {_NEW_LABELS} new labels were proposed; the rest are next time."
        )
    proposed = propose(invocation, agent, rules, new[:_NEW_LABELS]) if cached else []

    by_rule = sum(route.action != "reason" for route in routes)
    senders = filter(None, (rules.sender_rule(email.address) for email in request.emails))
    seen = [row.label for row in (*rows.values(), *senders) if row]
    seen += (proposed_title(agent, rules, label) for label in proposed)
    decided = {route.id: _decision(agent, route) for route in routes}
    with suppress(StoreUnavailable):  # the routes matter more than the tally
        invocation.store.until_committed(lambda: tally(invocation, agent, decided, seen))
    near = {label: rules.nearly(label) for label in (*new[:_NEW_LABELS], *waiting)}
    return Reply(
        routes=routes,
        bypass_rate=round(by_rule / len(routes), 4) if routes else 0,
        pending_labels=[*waiting, *proposed],
        drift=[Drift(label=label, rule=rule.label) for label, rule in near.items() if rule],
    )


def _decision(agent: Agent, route: Route) -> Decision:
    label = None if agent.is_personal else route.label and kept_name(route.label)
    return Decision(action=route.action, label=label, is_by_rule=route.label is not None)


def _distinct_labels(emails: Sequence[Email]) -> list[str]:
    labels: dict[str, str] = {}
    for label in (one_line(label) for email in emails for label in email.labels):
        if 0 < len(label) <= _LABEL_LENGTH and not names_sender(label):
            labels.setdefault(label_key(label), label)
    return list(labels.values())


def _route(email: Email, rules: LabelRules, settings: MailSettings) -> Route:
    rule = rules.rule_for(email.labels, email.address)
    by_subject: Action | None = "file" if is_dmarc_report(email.subject or "") else None
    action = rule.action if rule else by_subject
    document = document_to_flag(email.attachments, email.score, settings)
    awaits_score = email.score is None and document_among(email.attachments, settings)
    if action != "flag" and (document or awaits_score):
        rule, action = None, "flag" if document else None
    return Route(
        id=email.id,
        action=action or "reason",
        label=rule.label if rule else None,
        destination=rule.destination if rule else None,
        document=document,
        reply_due_at=None,
        priority="normal",
    )


def _set_deadlines(
    invocation: Invocation, agent: Agent, emails: Sequence[Email], routes: Sequence[Route]
) -> None:
    of_clients = [
        (email, route) for email, route in zip(emails, routes, strict=True) if email.client
    ]
    if not of_clients:
        return
    if not invocation.notion.has("clients"):
        invocation.warn("The Clients database is not set, so no email has a reply deadline.")
        return
    clients, store = Clients.read(invocation), invocation.store
    settings = invocation.fleet.settings(MailSettings)
    deadlines, put_away = [], []
    for email, route in of_clients:
        name = email.client or ""
        client = clients.find(name)
        if client is None and clients.is_current:
            invocation.warn(f"client: no client is called {quoted(name)}, so it has no deadline.")
            continue
        route.priority = "high" if client and client.is_at_risk else "normal"
        if route.action in ("skip", "file"):
            put_away.append(deadline_id(agent.id, email.id))
            continue
        received_at = _received(invocation, email)
        # It has the nearest possible deadline until the health check can look its client up.
        provisional = ReplyDeadline(
            agent_id=agent.id,
            written_in=agent.database,
            mail_id=kept_id(email.id),
            thread_id=email.thread_id and kept_id(email.thread_id),
            client_id="",
            client_name=kept_name(notion_id(name) or name),
            received_at=received_at,
            due_at=received_at
            + timedelta(hours=min(settings.reply_hours, settings.at_risk_reply_hours)),
            is_high_priority=False,
            is_flagged=route.action == "flag",
        )
        if deadline := provisional.for_client(client, settings) if client else provisional:
            deadlines.append((route, deadline))
    store.until_committed(lambda: drop_unflagged(store, put_away))
    due = keep(store, [deadline for _, deadline in deadlines])
    for route, deadline in deadlines:
        route.reply_due_at = due.get(deadline.id)


def _received(invocation: Invocation, email: Email) -> datetime:
    try:
        return past_time(invocation, "received_at", email.received_at).replace(microsecond=0)
    except InvalidRequest as unreadable:  # one email's date must not cost the batch
        invocation.warn(f"{unreadable} The deadline counts from now.")
        return invocation.now.replace(microsecond=0)
