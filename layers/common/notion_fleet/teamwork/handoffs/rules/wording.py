"""How a handoff reads: its task, and the block for the caller's digest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from notion_fleet.base.links import untitled
from notion_fleet.base.text import fingerprint, fold, one_line
from notion_fleet.base.times import day_of, next_weekday, show_time
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.notion.content import Span, linked, paragraph
from notion_fleet.outbox.rules import Addition, NewPage
from notion_fleet.teamwork.handoffs.rules.caps import Hop, TaskAsked, window_start

Priority = Literal["🔴 High", "🟡 Medium", "🟢 Low"]

_PERSONAL = "It is personal. Read it in the source, or under Handoffs on the dashboard."


@dataclass(frozen=True, kw_only=True)
class Handoff:
    source: Agent
    target: Agent | str  # This is an agent, or a person's name.
    reason: str
    source_url: str
    create_task: bool
    priority: Priority = "🟡 Medium"
    item_key: str | None = None
    is_urgent: bool = False
    clients: Sequence[str] = field(default_factory=list)
    projects: Sequence[str] = field(default_factory=list)

    @property
    def target_name(self) -> str:
        return self.target.name if isinstance(self.target, Agent) else one_line(self.target)

    @property
    def target_id(self) -> str:
        return self.target.id if isinstance(self.target, Agent) else f"@{fold(self.target)}"

    def hop(self, now: datetime) -> Hop:
        identity = fingerprint(self.source.id, self.target_id, fold(self.reason), self.item_key)
        return Hop(id=identity, source=self.source.id, target=self.target_id, at=now)


def task_page(handoff: Handoff, earlier: TaskAsked | None, fleet: Fleet, now: datetime) -> NewPage:
    today = day_of(now, fleet.tz)
    reason, url = _for_the_task(handoff)
    source = (
        (Span("Source: "), linked(url, url)) if url else (Span(f"Source: {handoff.source.name}"),)
    )
    addition = None
    if earlier:
        also = f"Also, {show_time(now, fleet.tz)}: {reason}\n"
        addition = Addition(
            delivery_id=earlier.delivery_id,
            since=window_start(fleet, now),
            blocks=(paragraph(also, *source),),
        )
    return NewPage(
        database="tasks",
        title=f"Handoff: {handoff.source.name} → {handoff.target_name} — {today}",
        cells={
            "priority": handoff.priority,
            "due": next_weekday(today).isoformat(),
            "client": list(handoff.clients),
            "project": list(handoff.projects),
        },
        blocks=(paragraph(f"Escalation Reason: {reason}"), paragraph(*source)),
        rather_add=addition,
    )


def _for_the_task(handoff: Handoff) -> tuple[str, str | None]:
    """Gives the reason and the source's link. Tasks is a work database, so neither is personal."""
    if handoff.source.is_personal:
        return _PERSONAL, untitled(handoff.source_url)
    item = f" (item {handoff.item_key})" if handoff.item_key else ""
    return f"{handoff.reason}{item}", handoff.source_url


def handoff_block(handoff: Handoff, task_url: str | None) -> str:
    return _lines(
        f"🤝 Escalated to {handoff.target_name}",
        "",
        f"Escalation Reason: {handoff.reason}",
        f"Escalation Owner: {handoff.target_name}",
        "Handoff Complete: No",
        *([f"Source: {handoff.source_url}"] if handoff.source_url else []),
        *([f"Task: {task_url}"] if task_url else []),
    )


def capped_block(handoff: Handoff, why: str) -> str:
    return _lines(
        f"⚠️ Not passed on to {handoff.target_name}: {why}. It needs manual review.",
        "",
        f"Escalation Reason: {handoff.reason}",
        *([f"Source: {handoff.source_url}"] if handoff.source_url else []),
    )


def _lines(*lines: str) -> str:
    """A line break in a caller's text must not start a line of the block."""
    return "\n".join(map(one_line, lines))
