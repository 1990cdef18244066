from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.store.table import StoreUnavailable
from notion_fleet.base.text import is_emoji, quoted
from notion_fleet.base.time_reading import is_date_alone
from notion_fleet.base.times import minute_of
from notion_fleet.contract.fields import (
    Link,
    Listing,
    Masked,
    NoBlanks,
    OwnName,
    Prose,
    RelationIds,
    loosely,
)
from notion_fleet.contract.request import Input
from notion_fleet.contract.time_input import required_time
from notion_fleet.contract.worker import Queueable, worker
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.titles import digest_title, digest_type_in, is_alarm
from notion_fleet.intake.digests.metrics_field import Metrics, Version
from notion_fleet.intake.digests.rules.digest import Digest, Escalation, Flag, Task
from notion_fleet.intake.digests.status_field import Status
from notion_fleet.intake.digests.usage_field import UsageInput
from notion_fleet.intake.digests.writing import write_digest
from notion_fleet.monitor.runs.prices import price_warnings
from notion_fleet.monitor.runs.rules.status import StatusType, is_failure
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.runtime import Invocation
from notion_fleet.wiring import parts

_NOT_STATED = "Not stated"
_CLOCK_SLACK = timedelta(minutes=5)


class FlaggedItem(Input):
    description: Prose
    task_link: Annotated[Link, Masked] | None = None
    no_task_reason: Prose | None = Field(None, description="Required if there is no task_link.")
    urgent: bool = Field(False, description="Alerts the operator at once.")

    @model_validator(mode="after")
    def _is_accounted_for(self) -> Self:
        if not (self.task_link or self.no_task_reason):
            raise ValueError("needs a task_link, or a no_task_reason that says why it has none")
        return self


class TaskRef(Input):
    name: Prose
    notion_url: Annotated[Link, Masked] | None = None


class Actions(Input):
    created_tasks: Annotated[list[TaskRef], NoBlanks] = Field(default_factory=list)
    updated_tasks: Annotated[list[TaskRef], NoBlanks] = Field(default_factory=list)
    auto_closed_by_pr: Annotated[list[TaskRef], NoBlanks, Listing.FOR_CLIENT_WORK] = Field(
        default_factory=list
    )


class ReviewNote(Input):
    description: Prose


def _as_notes(sent: object) -> object:
    """A note has one field, so its text alone means the same."""
    if not isinstance(sent, list):
        return sent
    return [{"description": each} if _is_plain_text(each) else each for each in sent]


def _is_plain_text(sent: object) -> bool:
    return isinstance(sent, str) and not sent.lstrip().startswith(("{", "```"))


class Escalated(Input):
    escalated_to: str
    escalation_reason: Prose
    escalation_owner: Annotated[str | None, Listing.SELDOM_NEEDED] = None
    handoff_complete: Annotated[bool, Listing.SELDOM_NEEDED] = False


class Request(Input):
    time_fields = ("run_time", "run_time_chicago")

    status_value: Status = Field(description="partial or failed if any work was not done.")
    summary: Prose = Field("", description="What you did, in brief. If it failed, why.")
    metrics: Metrics = Field(default_factory=dict, description='Counts, such as {"emails": 12}.')
    flagged_items: Annotated[list[FlaggedItem], NoBlanks] = Field(default_factory=list)
    actions_taken: Actions = Field(default_factory=Actions)
    needs_review: Annotated[list[ReviewNote], NoBlanks, BeforeValidator(_as_notes)] = Field(
        default_factory=list, description="What a person has to decide."
    )
    escalations: Annotated[list[Escalated], NoBlanks] = Field(default_factory=list)
    scope: Annotated[Prose, Listing.SELDOM_NEEDED] = Field(
        _NOT_STATED, description="What this run covered."
    )
    input_versions: Annotated[Prose, Listing.FOR_UPSTREAM] = Field(
        _NOT_STATED, description="The upstream data used, and its state."
    )
    run_time: Annotated[str | None, Listing.SELDOM_NEEDED] = Field(
        None, description="ISO 8601, local if no offset. Default: now."
    )
    usage: UsageInput | None = Field(None, description="Only if known.")
    version: Version | None = Field(None, description="Of your instructions.")
    status_type: Annotated[StatusType, loosely(StatusType), Listing.SELDOM_NEEDED] = "sync"
    client_relation_ids: RelationIds = Field(default_factory=list)
    project_relation_ids: RelationIds = Field(default_factory=list)
    doc_type: Annotated[str | None, Listing.OWN_DIGEST_TYPE] = Field(
        None, description="For the doc type column. Default: your first digest type."
    )
    agent_name: OwnName = ""
    agent_emoji: Annotated[str | None, Listing.SETTLED_BY_KEY] = None
    target_database: Annotated[
        DigestDatabase | None, loosely(DigestDatabase), Listing.SETTLED_BY_KEY
    ] = None
    digest_type_override: Annotated[str | None, Listing.SETTLED_BY_KEY] = Field(
        None, description="One of your digest types, if doc_type is none."
    )
    run_time_chicago: Annotated[str | None, Listing.OLDER_NAME] = Field(
        None, description="The same as run_time."
    )


class Reply(Queueable):
    page_url: str | None
    page_id: str | None = Field(description="32 hex digits.")
    title: str
    is_error_titled: bool
    is_heartbeat: bool
    error: str | None = Field(None, description="Why it is queued.")


@worker()
def write_agent_digest(request: Request, invocation: Invocation) -> Reply:
    """Write your digest, once at the end of every run, also if it failed or found nothing."""
    agent = invocation.acting_as(request.agent_name)
    if request.target_database not in (None, agent.database):
        raise InvalidRequest(
            f"target_database: {agent.name} writes to {agent.database}, since personal and work "
            f"digests stay apart. Send {agent.database}."
        )
    text, stated = _stated_time(request, invocation)
    digest = replace(
        _digest(request, agent, _possible(stated or invocation.now, invocation), invocation),
        states_day_only=is_date_alone(text, invocation.fleet.tz),
        states_no_time=stated is None,
    )
    # With no run time, what it used may be all that tells one run from the next.
    identity = (
        digest.content(),
        minute_of(stated) if stated else digest.usage and repr(digest.usage),
    )
    if digest.usage:
        invocation.warn(*price_warnings(digest.usage, invocation.now, invocation.fleet))
    written = write_digest(invocation, digest, identity)
    _check_escalations(digest, invocation)

    page, cause, queued = written.outcome.page, written.outcome.cause, written.outcome.queued
    return Reply(
        success=not queued,
        queued=queued,
        error=f"The digest is saved and need not be sent again. {cause}" if queued else None,
        page_url=page.url if page else None,
        page_id=page.id if page else None,
        title=written.title,
        is_error_titled=is_failure(digest.status_value),
        is_heartbeat=digest.is_heartbeat,
    )


def _digest(request: Request, agent: Agent, run_time: datetime, invocation: Invocation) -> Digest:
    actions = request.actions_taken
    return Digest(
        agent=agent,
        emoji=_emoji((request.agent_emoji or agent.emoji).strip(), agent, invocation),
        digest_type=_digest_type(request, agent),
        doc_type=(request.doc_type or _digest_type(request, agent)).strip(),
        status_type=request.status_type,
        status_value=request.status_value,
        run_time=run_time,
        usage=request.usage.stated() if request.usage else None,
        metrics=request.metrics,
        version=request.version,
        scope=request.scope,
        input_versions=request.input_versions,
        summary=request.summary,
        flagged=[Flag(f.description, f.task_link, f.no_task_reason) for f in request.flagged_items],
        urgent=[flag.description for flag in request.flagged_items if flag.urgent],
        created_tasks=[Task(t.name, t.notion_url) for t in actions.created_tasks],
        updated_tasks=[Task(t.name, t.notion_url) for t in actions.updated_tasks],
        closed_tasks=[Task(t.name, t.notion_url) for t in actions.auto_closed_by_pr],
        needs_review=[note.description for note in request.needs_review],
        escalations=[
            Escalation(
                e.escalated_to,
                e.escalation_reason,
                e.escalation_owner or e.escalated_to,
                e.handoff_complete,
            )
            for e in request.escalations
        ],
        clients=request.client_relation_ids,
        projects=request.project_relation_ids,
    )


def _check_escalations(digest: Digest, invocation: Invocation) -> None:
    if targets := [each.to for each in digest.escalations]:
        with suppress(StoreUnavailable):  # The digest is saved, and the reply must say so.
            for part in parts("escalation_check"):
                invocation.warn(*part.warnings(invocation, digest.agent, targets))


def _stated_time(request: Request, invocation: Invocation) -> tuple[str, datetime | None]:
    sent = {name: text for name in request.time_fields if (text := getattr(request, name))}
    zone, warnings = invocation.fleet.tz, invocation.warnings
    instants = {required_time(name, text, zone, warnings) for name, text in sent.items()}
    if len(instants) > 1:
        raise InvalidRequest("run_time: differs from run_time_chicago. Send only one of them.")
    return next(iter(sent.values()), ""), next(iter(instants), None)


def _possible(stated: datetime, invocation: Invocation) -> datetime:
    if stated <= invocation.now + _CLOCK_SLACK:
        return stated
    invocation.warn("The run time is in the future, so the time of arrival was used.")
    return invocation.now


def _emoji(sent: str, agent: Agent, invocation: Invocation) -> str:
    # The title has to read back as this agent's digest, and not as an error.
    own_type = agent.digest_types[0]
    title = digest_title(sent, own_type, invocation.now.date(), is_error=False)
    if sent == agent.emoji or (
        is_emoji(sent) and not is_alarm(sent) and digest_type_in(title) == own_type
    ):
        return sent
    invocation.warn(f"agent_emoji: {quoted(sent)} cannot start a title, so {agent.emoji} was used.")
    return agent.emoji


def _digest_type(request: Request, agent: Agent) -> str:
    if request.digest_type_override is None:
        return agent.digest_type(request.doc_type or "") or agent.digest_types[0]
    if own := agent.digest_type(request.digest_type_override):
        return own
    raise InvalidRequest(
        f"digest_type_override: {agent.name} writes {' or '.join(agent.digest_types)}. "
        "Send one of these, or leave it out."
    )
