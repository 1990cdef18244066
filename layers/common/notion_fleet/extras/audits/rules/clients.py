"""Finding the client that a caller means, and the clients that a row belongs to."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.links import notion_id
from notion_fleet.base.text import closest, fold, quoted
from notion_fleet.extras.audits.rules.evidence import Evidence, Need, Source
from notion_fleet.extras.audits.rules.report import Report, ReportRole
from notion_fleet.extras.audits.settings import EvidenceSettings
from notion_fleet.notion.rows import Row

CLIENTS = Source("clients", ("status", "retainer_hours", "health_grade", "health_grade_date"))
PROJECTS = Source("projects", ("status", "client"))


def is_active(evidence: Evidence, row: Row) -> bool:
    statuses = evidence.fleet.settings(EvidenceSettings).active_statuses
    return any(row.has("status", each) for each in statuses)


def telling_active(evidence: Evidence, source: Source) -> Need:
    return source.option("status", *evidence.fleet.settings(EvidenceSettings).active_statuses)


def find_client(evidence: Evidence, name: str) -> Row | None:
    """Finds a client by name, id or link. Gives None if Clients is empty or was not fully read."""
    clients, page_id = evidence[CLIENTS], notion_id(name)
    found = [row for row in clients if row.page.id == page_id or fold(row.title) == fold(name)]
    if len(found) > 1:
        raise InvalidRequest(f"client: several are called {quoted(name)}; send the page's link.")
    if found or not clients or evidence.tables[CLIENTS].gap:
        return found[0] if found else None
    near = ", ".join(closest(name, (row.title for row in clients)))
    raise InvalidRequest(f"client: none is called {quoted(name)}. The closest are {near}.")


def without_client(evidence: Evidence, name: str, *, role: ReportRole | None = None) -> Report:
    why = evidence.obstacle(CLIENTS.whole()) or "the Clients database is empty"
    return Report(
        scope=f"Client {quoted(name)}",
        summary="The client could not be looked up, so nothing was checked.",
        doubts=[why],
        failure="failed",
        client_not_found=name,
        role=role,
    )


def clients_of(evidence: Evidence) -> Callable[[Row], list[str]]:
    """A row belongs to its own clients, or else to those of its projects."""
    by_project = {row.page.id: row.ids("client") for row in evidence[PROJECTS]}

    def of(row: Row) -> list[str]:
        inherited = (each for project in row.ids("project") for each in by_project.get(project, ()))
        return row.ids("client") or list(dict.fromkeys(inherited))

    return of


def by_client(rows: Iterable[Row], owners: Callable[[Row], list[str]]) -> dict[str, list[Row]]:
    """A client that has no rows gives an empty list."""
    grouped = defaultdict(list)
    for row in rows:
        for client_id in owners(row):
            grouped[client_id].append(row)
    return grouped
