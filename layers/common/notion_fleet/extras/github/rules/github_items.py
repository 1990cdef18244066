"""The rules for GitHub items, the links and tasks that follow from them, and the spot check."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from notion_fleet.base.text import counted
from notion_fleet.extras.audits.rules.digest import CLOSE_TASK
from notion_fleet.extras.audits.rules.evidence import Evidence
from notion_fleet.extras.audits.rules.github_sync import WORKER_NAME, Sync
from notion_fleet.extras.audits.rules.report import (
    Change,
    Hit,
    Referral,
    Report,
    Rule,
    Skip,
    check,
    failure_of,
    gaps_in,
    name_of,
    tally,
)
from notion_fleet.extras.audits.rules.repos import (
    ITEMS,
    Repos,
    idle_days,
    is_open,
    is_repo,
    updated_at,
)
from notion_fleet.extras.github.rules import task_closing
from notion_fleet.extras.github.settings import StalenessSettings
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.notion.rows import Cells, Row

SOURCES = (ITEMS, task_closing.TASKS)

_COPY_LINKS, _SPOT_CHECK = "copy_links", "spot_check"
_FIRST_LOOK_BACK = timedelta(days=1)
_PRS, _REPOS = ITEMS.option("type", "PR"), ITEMS.option("type", "Repo")
_OPEN = ITEMS.option("status", "Open")


@dataclass(frozen=True)
class Staleness:
    stale: int
    newly_stale: int
    needs_spot_check: bool
    clients: Sequence[str]  # of the newly stale items


def audit(
    evidence: Evidence,
    agent: Agent,
    client: Row | None,
    sync: Sync,
    counted_at: datetime | None,
    spent: Collection[str],
) -> tuple[Report, Staleness | None]:
    """`counted_at` is when an applied audit last counted the stale items."""
    repos = Repos(evidence)
    owners = repos.clients_of(lambda _: [])
    items = [item for item in evidence[ITEMS] if client is None or client.page.id in owners(item)]
    narrowing = [ITEMS.some("client")] if client else []

    on_idleness = [
        Rule("stale_pr", lambda e: _stale_prs(e, items), [_PRS, _OPEN, ITEMS.some("updated")]),
        Rule("archivable", lambda e: _archivable(e, items), [ITEMS.some("updated")]),
    ]
    on_links = Rule("unlinked_repo", lambda _: _unlinked(items), [_REPOS, ITEMS.some("project")])
    # After a failed sync, an item that looks idle may only be out of date.
    unsynced = "the GitHub sync failed" if sync.failure == "failed" else None
    rules = [on_links] if unsynced else [*on_idleness, on_links]
    findings, skipped = check(evidence, (r._replace(needs=[*r.needs, *narrowing]) for r in rules))
    skipped += [Skip(rule.name, unsynced) for rule in on_idleness] if unsynced else []

    obstacles = {
        _SPOT_CHECK: unsynced or evidence.obstacle(ITEMS.whole("type", "status", "updated"), _OPEN),
        _COPY_LINKS: evidence.obstacle(
            ITEMS.whole("type", "repo"),
            ITEMS.some("client", "project"),
            _REPOS,
            ITEMS.option("type", "Issue", "PR"),
        ),
        CLOSE_TASK: task_closing.obstacle(evidence),
    }
    staleness = None if obstacles[_SPOT_CHECK] else _staleness(evidence, items, counted_at)
    read = "read" if sync.is_own else "read, and not synced"
    report = Report(
        scope=f"GitHub items of {name_of(client)}" if client else "All GitHub items",
        summary=f"{counted(len(items), 'item')} {read}; {tally(findings)}.",
        findings=findings,
        skipped=[*skipped, *(Skip(rule, why) for rule, why in obstacles.items() if why)],
        doubts=[*filter(None, [sync.doubt]), *gaps_in(evidence)],
        failure=failure_of(evidence, ITEMS),
        client=client,
        data_time=sync.data_time,
        changes=[
            *(() if obstacles[_COPY_LINKS] else _links_to_copy(repos, items)),
            *(() if obstacles[CLOSE_TASK] else task_closing.changes(evidence, items, spent)),
        ],
        referral=_referral(evidence, agent, staleness),
    )
    return report, staleness


def _thresholds(evidence: Evidence) -> StalenessSettings:
    return evidence.fleet.settings(StalenessSettings)


def _stale_prs(evidence: Evidence, items: Sequence[Row]) -> Iterator[Hit]:
    for days, item in _idle(evidence, items, _thresholds(evidence).stale_days):
        if item.has("type", "PR") and is_open(item):
            yield f"{name_of(item)} is an open PR, idle for {counted(days, 'day')}", item


def _archivable(evidence: Evidence, items: Sequence[Row]) -> Iterator[Hit]:
    for days, item in _idle(evidence, items, _thresholds(evidence).archivable_days):
        if not item.has("status", "Archived"):
            yield f"{name_of(item)} has been idle for {counted(days, 'day')}", item


def _unlinked(items: Sequence[Row]) -> Iterator[Hit]:
    for item in items:
        if is_repo(item) and not (item.ids("project") or item.has("status", "Gone")):
            yield f"{name_of(item)} is a repo with no project", item


def _idle(evidence: Evidence, items: Sequence[Row], at_least: int) -> list[tuple[int, Row]]:
    """Gives the idle items with their days, the longest idle first."""
    aged = ((idle_days(evidence, item), item) for item in items)
    return sorted((each for each in aged if each[0] >= at_least), key=lambda each: -each[0])


def _staleness(evidence: Evidence, items: Sequence[Row], counted_at: datetime | None) -> Staleness:
    settings, since = _thresholds(evidence), counted_at or evidence.now - _FIRST_LOOK_BACK
    updates = ((item, updated_at(evidence, item)) for item in items if is_open(item))
    stale_from = [(item, at + timedelta(days=settings.stale_days)) for item, at in updates if at]
    stale = sum(at <= evidence.now for _, at in stale_from)
    newly = [item for item, at in stale_from if since < at <= evidence.now]
    is_a_wave = len(newly) >= settings.spot_check_newly_stale and stale >= settings.spot_check_stale
    owners = Repos(evidence).clients_of(lambda _: [])
    clients = sorted({client for item in newly for client in owners(item)})
    return Staleness(stale, len(newly), is_a_wave, clients)


def _referral(evidence: Evidence, agent: Agent, staleness: Staleness | None) -> Referral | None:
    auditor = _spot_checker(evidence.fleet, agent)
    if not (auditor and staleness and staleness.needs_spot_check):
        return None
    return Referral(
        auditor,
        f"Spot check, {evidence.today}: {counted(staleness.newly_stale, 'open GitHub item')} "
        f"went stale since the last audit, making {staleness.stale:,} in all",
        staleness.clients,
    )


def _spot_checker(fleet: Fleet, agent: Agent) -> Agent | None:
    """Finds the downstream agent that audits the items and writes to the same database."""
    peers = (a for a in fleet.agents_with(WORKER_NAME) if a.database == agent.database)
    return next((a for a in peers if agent.id in (up.id for up in fleet.upstream_of(a))), None)


def _links_to_copy(repos: Repos, items: Sequence[Row]) -> Iterator[Change]:
    for item in (each for each in items if each.has("type", "Issue") or each.has("type", "PR")):
        empty = (role for role in ("client", "project") if not item.ids(role))
        cells: Cells = {role: ids for role in empty if (ids := repos.links_for(item, role))}
        if cells:
            what = f"Give {name_of(item)} its repo's {' and '.join(cells)}"
            yield Change(_COPY_LINKS, what, "github_items", item, cells)
