"""The layout of a digest page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from notion_fleet.base.text import one_line, utf16_chunks
from notion_fleet.base.times import day_of, show_time
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.titles import digest_title
from notion_fleet.monitor.runs.rules.status import (
    HEARTBEAT_LINE,
    StatusType,
    StatusValue,
    is_failure,
    status_line,
)
from notion_fleet.monitor.runs.rules.usage import Usage
from notion_fleet.notion.content import Block, Span, block, bullet, heading, linked, paragraph
from notion_fleet.outbox.rules import NewPage

FLAGGED = "Flagged Items"
ACTIONS = "Actions Taken"
SUMMARY = "Routing / Linking Summary"
NEEDS_REVIEW = "Unclassified / Needs Review"
ESCALATIONS = "Escalations / Hand-offs"

RUN_TIME, SCOPE, INPUT_VERSIONS = "Run Time", "Scope", "Input versions"
METRICS = "Metrics"
CREATED_TASKS = "Created Tasks"

_REPORT_SUMMARY = "Summary"
_NOT_CONTENT = ("usage", "agent", "run_time", "states_day_only", "states_no_time", "is_report")
_FITS_ANY_BLOCK = 50_000  # This is in UTF-16 units.


class Flag(NamedTuple):
    description: str
    link: str | None = None
    no_task_reason: str | None = None
    link_label: str = "Task"


class Task(NamedTuple):
    name: str
    url: str | None


class Escalation(NamedTuple):
    to: str
    reason: str
    owner: str
    is_complete: bool


@dataclass(frozen=True, kw_only=True)
class Digest:
    agent: Agent
    status_type: StatusType
    status_value: StatusValue
    run_time: datetime
    states_day_only: bool = False
    states_no_time: bool = False  # Its run time is then the time of its arrival.
    usage: Usage | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)
    version: str | None = None
    scope: str
    input_versions: str
    summary: str
    emoji: str | None = None  # The default is the agent's own.
    digest_type: str | None = None  # The default is the agent's first.
    doc_type: str | None = None
    flagged: Sequence[Flag] = field(default_factory=list)
    # These are the descriptions of the urgent flags.
    urgent: Sequence[str] = field(default_factory=list)
    created_tasks: Sequence[Task] = field(default_factory=list)
    updated_tasks: Sequence[Task] = field(default_factory=list)
    closed_tasks: Sequence[Task] = field(default_factory=list)
    needs_review: Sequence[str] = field(default_factory=list)
    escalations: Sequence[Escalation] = field(default_factory=list)
    details: Sequence[Block] = field(default_factory=list)  # These follow the summary.
    # A report is for a reader outside the fleet, so it lacks the agents' sections.
    is_report: bool = False
    clients: Sequence[str] = field(default_factory=list)
    projects: Sequence[str] = field(default_factory=list)

    @property
    def is_heartbeat(self) -> bool:
        tasks = self.created_tasks or self.updated_tasks or self.closed_tasks
        has_news = tasks or self.flagged or self.needs_review or self.escalations
        return not (has_news or self.is_report or is_failure(self.status_value))

    def content(self) -> dict[str, object]:
        """Gives all that the digest says, apart from who says it and when."""
        # Newer fields count only if set, so that a resend across an upgrade is still the same.
        unset = (name for name in ("urgent", "metrics", "version") if not getattr(self, name))
        left_out = (*_NOT_CONTENT, *unset)
        return {k: v for k, v in vars(self).items() if k not in left_out}


def digest_page(digest: Digest, fleet: Fleet) -> NewPage:
    body = _report(digest) if digest.is_report else _sections(digest)
    return NewPage(
        database=digest.agent.database,
        title=digest_title(
            digest.emoji or digest.agent.emoji,
            digest.digest_type or digest.agent.digest_types[0],
            day_of(digest.run_time, fleet.tz),
            is_error=is_failure(digest.status_value),
        ),
        cells={
            "doc_type": digest.doc_type,
            "client": list(digest.clients),
            "project": list(digest.projects),
        },
        blocks=(*_header(digest, fleet), *body, *mention(fleet)),
    )


def run_time_line(run_time: datetime, fleet: Fleet) -> Block:
    return paragraph(f"{RUN_TIME}: {show_time(run_time, fleet.tz)}")


def mention(fleet: Fleet) -> list[Block]:
    return [paragraph(Span("", user=fleet.operator))] if fleet.operator else []


def section(title: str, blocks: Sequence[Block]) -> list[Block]:
    return [heading(title), *(blocks or [paragraph("None.")])]


def _header(digest: Digest, fleet: Fleet) -> Iterator[Block]:
    yield paragraph(status_line(digest.status_type, digest.status_value))
    if digest.is_heartbeat:
        yield paragraph(HEARTBEAT_LINE)
    yield run_time_line(digest.run_time, fleet)
    yield from _labelled(SCOPE, digest.scope)
    yield from _labelled(INPUT_VERSIONS, digest.input_versions)
    if digest.metrics:
        pairs = (f"{name}={number:.15g}" for name, number in digest.metrics.items())
        yield paragraph(f"{METRICS}: {', '.join(pairs)}")


def _labelled(label: str, text: str) -> list[Block]:
    """Puts the text on one line and labels each block, so no caller's line can pass for ours."""
    parts = list(utf16_chunks(one_line(text), _FITS_ANY_BLOCK)) or [""]
    return [paragraph(f"{label}: {part}") for part in parts]


def _report(digest: Digest) -> Iterator[Block]:
    yield from section(_REPORT_SUMMARY, [paragraph(digest.summary)])
    yield from digest.details
    if digest.flagged:
        yield from section(FLAGGED, [_flag(each, is_urgent=False) for each in digest.flagged])


def _sections(digest: Digest) -> Iterator[Block]:
    urgent = set(digest.urgent)
    yield from section(
        FLAGGED, [_flag(f, is_urgent=f.description in urgent) for f in digest.flagged]
    )
    yield from section(ACTIONS, _actions(digest))
    yield from section(SUMMARY, [paragraph(digest.summary)] if digest.summary.strip() else [])
    yield from digest.details
    yield from section(NEEDS_REVIEW, [bullet(each) for each in digest.needs_review])
    yield from section(ESCALATIONS, [_escalation(each) for each in digest.escalations])


def _flag(flag: Flag, *, is_urgent: bool) -> Block:
    link: tuple[str | Span, ...] = (" — ", linked(flag.link_label, flag.link)) if flag.link else ()
    reason = (f" — No task: {flag.no_task_reason}",) if flag.no_task_reason else ()
    return bullet("🚨 " * is_urgent + flag.description, *link, *reason)


def _actions(digest: Digest) -> list[Block]:
    blocks = []
    for label, tasks in (
        (CREATED_TASKS, digest.created_tasks),
        ("Updated Tasks", digest.updated_tasks),
        ("Auto-closed by PR", digest.closed_tasks),
    ):
        if tasks:
            blocks += [block("paragraph", label), *(bullet(linked(*task)) for task in tasks)]
    return blocks or [paragraph("No Tasks Created")]


def _escalation(each: Escalation) -> Block:
    return bullet(
        f"Escalated to {each.to} — Escalation Reason: {each.reason} — "
        f"Escalation Owner: {each.owner} — Handoff Complete: {'Yes' if each.is_complete else 'No'}"
    )
