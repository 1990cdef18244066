"""An audit's report as its agent's digest."""

from collections.abc import Sequence
from datetime import datetime

from notion_fleet.base.text import counted
from notion_fleet.extras.audits.rules.report import Change, Made, Report, name_of
from notion_fleet.extras.audits.settings import ListSettings
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.intake.digests.rules.digest import Digest, Escalation, Flag, Task
from notion_fleet.notion.content import Block, block, bullet, linked
from notion_fleet.teamwork.upstream.rules import notice

CLOSE_TASK = "close_task"


def audit_digest(
    report: Report, agent: Agent, fleet: Fleet, now: datetime, *, changes_wait: bool
) -> Digest:
    limit, referral = fleet.settings(ListSettings).listed, report.referral
    closed = [change for change in report.changes if change.rule == CLOSE_TASK][:limit]
    waiting = " Notion gets some of the changes in the background." if changes_wait else ""
    read = "they were synced" if report.data_time else f"{agent.worker} read them"
    return Digest(
        agent=agent,
        status_type=report.status_type,
        status_value=report.status,
        run_time=report.data_time or now,
        scope=report.scope,
        input_versions=f"Notion's rows as {read} at the run time",
        summary=report.summary + waiting,
        flagged=[*_caveats(report), *_findings(report, limit)],
        closed_tasks=[Task(name_of(change.row), change.row.page.url) for change in closed],
        escalations=[Escalation(referral.to.name, referral.reason, referral.to.name, False)]
        if referral
        else [],
        is_report=report.role is not None,
        details=[
            *report.details,
            *report.links,
            *_made(report.made, limit),
            *_changes(report.changes, limit),
        ],
        clients=[report.client.page.id] if report.client else [],
    )


def listing(title: str, bullets: Sequence[Block], limit: int) -> list[Block]:
    """Gives a titled list that says if it was shortened, or no blocks if it is empty."""
    if not bullets:
        return []
    more = [bullet(f"… and {len(bullets) - limit:,} more")] if bullets[limit:] else []
    return [block("subheading", title), *bullets[:limit], *more]


def _caveats(report: Report) -> list[Flag]:
    """Caveats lead the flagged items, since the morning briefing quotes only the first few."""
    doubts = [Flag(notice(report.doubts))] if report.doubts else []
    return [*doubts, *(Flag(f"Skipped {rule}: {reason}.") for rule, reason in report.skipped)]


def _findings(report: Report, limit: int) -> list[Flag]:
    listed = report.listed_findings(limit)
    flags = [Flag(each.description, each.page_url, link_label="Open") for each in listed]
    left_out = len(report.findings) - len(listed)
    return [*flags, *([Flag(f"… and {counted(left_out, 'more finding')}")] if left_out else [])]


def _made(made: Made | None, limit: int) -> list[Block]:
    if made is None:
        return []
    bullets = [bullet(linked(each.description, each.page_url)) for each in made.first[:limit]]
    more = [bullet(f"… and {made.total - len(bullets):,} more")] * (made.total > len(bullets))
    return [block("subheading", f"{counted(made.total, 'row')} written"), *bullets, *more]


def _changes(changes: Sequence[Change], limit: int) -> list[Block]:
    bullets = [bullet(linked(change.description, change.row.page.url)) for change in changes]
    return listing("Changes", bullets, limit)
