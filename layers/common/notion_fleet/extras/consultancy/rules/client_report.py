"""A client's week, and the overview of every client's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple

from notion_fleet.base.text import counted
from notion_fleet.base.times import day_of
from notion_fleet.extras.audits.rules.clients import (
    CLIENTS,
    PROJECTS,
    clients_of,
    is_active,
    telling_active,
)
from notion_fleet.extras.audits.rules.digest import listing
from notion_fleet.extras.audits.rules.evidence import Evidence, Recent, Source
from notion_fleet.extras.audits.rules.github_sync import Sync
from notion_fleet.extras.audits.rules.report import Report, ReportRole, Skip, gaps_in, name_of
from notion_fleet.extras.audits.rules.repos import ITEMS, Repos, is_repo, updated_at
from notion_fleet.extras.consultancy.rules.docs import documents
from notion_fleet.monitor.runs.rules.status import StatusValue, is_failure
from notion_fleet.notion.content import Block, bullet, linked
from notion_fleet.notion.rows import HasOption, Row

WORKER_NAME = "write-client-report"

_DAYS = 7  # Counting from Monday would leave every weekend out of a Friday's report.

TASKS = Source("tasks", ("status", "client", "project"), Recent("edited", _DAYS))
ENTRIES = Source("time_log", ("date", "hours", "client", "project"), Recent("date", _DAYS))
DOCS = Source("docs", ("client", "project"), Recent("edited", _DAYS))
_WEEKS_ITEMS = replace(ITEMS, recent=Recent("updated", _DAYS), only=HasOption("type", "Repo"))
SOURCES = (CLIENTS, PROJECTS, TASKS, ENTRIES, DOCS, _WEEKS_ITEMS)

_NEEDS = {
    "github_items": ITEMS.some("updated", "client"),
    "tasks": TASKS.some("client"),
    "hours": ENTRIES.some("date", "hours", "client"),
    "docs": DOCS.some("client"),
}


class Line(NamedTuple):
    name: str
    detail: str
    page_url: str


class Part(NamedTuple):
    """One client's report, in a run for them all."""

    client: str
    status: StatusValue
    summary: str
    page_url: str | None


@dataclass(frozen=True)
class Week:
    github_items: list[Line]
    tasks: list[Line]
    time_entries: list[Line]
    docs: list[Line]
    hours: float


def report(evidence: Evidence, client: Row, sync: Sync, role: ReportRole) -> tuple[Report, Week]:
    week = _week(evidence, client, _first_day(evidence))
    totals = (
        f"{counted(len(week.github_items), 'GitHub item')}, {counted(len(week.tasks), 'task')}, "
        f"{week.hours:g} hours and {counted(len(week.docs), 'doc')}"
    )
    details = list(_details(week, evidence.listed))
    written = replace(
        _as_far_as_read(evidence, sync, name_of(client)),
        summary=f"{name_of(client)}: {totals if details else 'no activity was found'} this week.",
        when_sound="full_report" if details else "stub",
        details=details,
        client=client,
        role=role,
    )
    return written, week


def active_clients(evidence: Evidence) -> list[Row]:
    return [client for client in evidence[CLIENTS] if is_active(evidence, client)]


def overview(evidence: Evidence, sync: Sync, parts: Sequence[Part]) -> Report:
    """Sums up a run for every active client. Its status is that of its worst report."""
    whole, wanted = _as_far_as_read(evidence, sync, "Active clients"), len(active_clients(evidence))
    unknown = evidence.obstacle(telling_active(evidence, CLIENTS))
    is_short = len(parts) < wanted or any(is_failure(part.status) for part in parts)
    is_lost = evidence.tables[CLIENTS].is_unread
    lines = [bullet(linked(part.client, part.page_url)) for part in parts]
    return replace(
        whole,
        summary=f"{counted(len(parts), 'report')} for {counted(wanted, 'active client')}.",
        skipped=[*whole.skipped, *([Skip("active_clients", unknown)] if unknown else [])],
        failure="failed" if is_lost else whole.failure or ("partial" if is_short else None),
        when_sound="full_report",
        details=listing("Clients", [bullet(part.summary) for part in parts], evidence.listed),
        links=listing("Reports", lines, evidence.listed),
        role="overview",
    )


def _as_far_as_read(evidence: Evidence, sync: Sync, subject: str) -> Report:
    obstacles = {part: evidence.obstacle(need) for part, need in _NEEDS.items()}
    # After a failed sync, finding no activity does not show that there was none.
    is_in_doubt = gaps_in(evidence) or sync.failure == "failed"
    return Report(
        scope=f"{subject}, {_first_day(evidence)} to {evidence.today}",
        summary="",
        skipped=[Skip(part, why) for part, why in obstacles.items() if why],
        doubts=[*filter(None, [sync.doubt]), *gaps_in(evidence)],
        failure="failed" if all(obstacles.values()) else "partial" if is_in_doubt else None,
    )


def _first_day(evidence: Evidence) -> date:
    return evidence.today - timedelta(days=_DAYS - 1)


def _week(evidence: Evidence, client: Row, first: date) -> Week:
    owners = clients_of(evidence)
    item_owners = Repos(evidence).clients_of(owners)

    def day(row: Row, role: str) -> date | None:
        zone = evidence.zone
        if role == "edited":
            return day_of(row.edited_at, zone)
        return row.day(role, zone, end=role == "updated")

    def its(source: Source, role: str, of: Callable[[Row], list[str]] = owners) -> list[Row]:
        rows = (row for row in evidence[source] if client.page.id in of(row))
        return [row for row in rows if first <= (day(row, role) or date.min) <= evidence.today]

    def share(entry: Row) -> float:
        return (entry.number("hours") or 0) / len(owners(entry))

    def line(row: Row, *facts: object) -> Line:
        return Line(name_of(row), ", ".join(str(fact) for fact in facts if fact), row.page.url)

    updated = its(ITEMS, "updated", item_owners)
    items = [item for item in updated if updated_at(evidence, item) and not is_repo(item)]
    entries, docs = its(ENTRIES, "date"), documents(its(DOCS, "edited"), evidence.fleet)
    return Week(
        github_items=[line(item, item.text("type"), item.text("status")) for item in items],
        tasks=[line(task, task.text("status")) for task in its(TASKS, "edited")],
        time_entries=[line(each, day(each, "date"), f"{share(each):g} h") for each in entries],
        docs=[line(doc, f"edited {day(doc, 'edited')}") for doc in docs],
        hours=round(sum(map(share, entries)), 2),
    )


def _details(week: Week, limit: int) -> Iterator[Block]:
    for title, lines in (
        ("GitHub", week.github_items),
        ("Tasks", week.tasks),
        (f"Hours: {week.hours:g}", week.time_entries),
        ("Docs", week.docs),
    ):
        bullets = [
            bullet(linked(name, url), f" — {detail}" if detail else "")
            for name, detail, url in lines
        ]
        yield from listing(title, bullets, limit)
