"""The six dimensions of a client's health: where each gets its data, and when it has none."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple, TypeVar

from pydantic import ValidationError

from notion_fleet.base.links import notion_id
from notion_fleet.base.text import fold
from notion_fleet.base.value import Value
from notion_fleet.extras.audits.rules.clients import CLIENTS, PROJECTS, by_client, clients_of
from notion_fleet.extras.audits.rules.evidence import Evidence, Recent, Source
from notion_fleet.extras.audits.rules.github_sync import Sync
from notion_fleet.extras.audits.rules.repos import ITEMS, Repos
from notion_fleet.extras.consultancy.rules import client_report, docs, time_log
from notion_fleet.extras.consultancy.rules import health_ratings as ratings
from notion_fleet.extras.consultancy.rules.health_ratings import Rating, SlaSnapshot, unavailable
from notion_fleet.fleet.titles import is_error_titled
from notion_fleet.notion.rows import Row
from notion_fleet.teamwork.snapshots.rules import SnapshotVerdict

V = TypeVar("V", bound=Value)

DimensionName = Literal["tasks", "sla", "hours", "docs", "github", "retainer_perception"]

SLA_SNAPSHOT = "sla"
SNAPSHOTS = (SLA_SNAPSHOT, time_log.SNAPSHOT, docs.SNAPSHOT)

TASKS = Source("tasks", ("status", "due", "client", "project"))
REPORTS = Source("docs", ("client",), Recent("created", 7 * ratings.REPORT_WEEKS))
SOURCES = (CLIENTS, PROJECTS, REPORTS, TASKS, ITEMS)


class Dimension(NamedTuple):
    rate: Callable[[Row], Rating]
    obstacle: str | None = None  # why it is unavailable for every client


def dimensions(
    evidence: Evidence, snapshots: Mapping[str, SnapshotVerdict], sync: Sync
) -> dict[DimensionName, Dimension]:
    owners = clients_of(evidence)
    tasks = by_client(evidence[TASKS], owners)
    items = by_client(evidence[ITEMS], Repos(evidence).clients_of(owners))
    reports = by_client((row for row in evidence[REPORTS] if _is_report(evidence, row)), owners)

    # A row that names only its project would go uncounted.
    projects_gap = evidence.tables[PROJECTS].gap
    no_tasks = projects_gap or evidence.obstacle(
        TASKS.whole("status", "due", "client"), TASKS.option("status", "Done")
    )
    no_items = projects_gap or evidence.obstacle(ITEMS.whole("updated", "client")) or sync.doubt
    no_reports = evidence.obstacle(REPORTS.whole("client"), CLIENTS.some("retainer_hours"))

    def perception(client: Row) -> Rating:
        its = client.page.id
        rating = ratings.retainer_perception(evidence, client, reports[its], tasks[its], items[its])
        # GitHub's data can only add to what is visible, so a good rating stands without it.
        return unavailable(no_items) if no_items and rating.level != "good" else rating

    return {
        "tasks": _unless(no_tasks, lambda c: ratings.task_health(evidence, tasks[c.page.id])),
        "sla": _sla(evidence, snapshots[SLA_SNAPSHOT]),
        "hours": _hours(evidence, snapshots[time_log.SNAPSHOT]),
        "docs": _docs(evidence, snapshots[docs.SNAPSHOT]),
        "github": _unless(no_items, lambda c: ratings.github(evidence, items[c.page.id])),
        "retainer_perception": _unless(no_reports or no_tasks, perception),
    }


def _sla(evidence: Evidence, verdict: SnapshotVerdict) -> Dimension:
    if verdict.status == "not_found":  # The snapshot is optional, so its absence is no fault.
        return Dimension(lambda _: unavailable("no agent publishes an sla snapshot"))
    data = _trusted(SLA_SNAPSHOT, verdict, SlaSnapshot)
    if isinstance(data, str):
        return _blocked(data)
    known = {notion_id(each.client) or fold(each.client): each for each in data.clients}
    return Dimension(
        lambda c: ratings.sla(evidence, known.get(c.page.id) or known.get(fold(c.title)))
    )


def _hours(evidence: Evidence, verdict: SnapshotVerdict) -> Dimension:
    data = _trusted(time_log.SNAPSHOT, verdict, time_log.HoursSnapshot)
    if isinstance(data, str):
        return _blocked(data)
    known = {each.id: each for each in data.clients}
    return Dimension(lambda c: ratings.hours(evidence, known.get(c.page.id), data.as_of.day))


def _docs(evidence: Evidence, verdict: SnapshotVerdict) -> Dimension:
    data = _trusted(docs.SNAPSHOT, verdict, docs.DocsSnapshot)
    if isinstance(data, str):
        return _blocked(data)
    known = {each.id: each for each in data.clients}
    return Dimension(lambda c: ratings.docs(evidence, known.get(c.page.id)))


def _trusted(name: str, verdict: SnapshotVerdict, shape: type[V]) -> V | str:
    """Gives the snapshot's data, or the reason why it cannot be used."""
    if verdict.doubt or verdict.snapshot is None:
        # The verdict's text includes an age, which would make every report differ from the last.
        return f"the {name} snapshot is {verdict.status.replace('_', ' ')}"
    try:
        return shape.model_validate(verdict.snapshot.data)
    except ValidationError:
        return f"the {name} snapshot is not in the form of docs/audits.md"


def _unless(obstacle: str | None, rate: Callable[[Row], Rating]) -> Dimension:
    return _blocked(obstacle) if obstacle else Dimension(rate)


def _blocked(obstacle: str) -> Dimension:
    return Dimension(lambda _: unavailable(obstacle), obstacle)


def _is_report(evidence: Evidence, row: Row) -> bool:
    writer = evidence.fleet.author_of(row.title, "docs")
    is_reporters = writer is not None and writer.worker == client_report.WORKER_NAME
    return is_reporters and not is_error_titled(row.title)
