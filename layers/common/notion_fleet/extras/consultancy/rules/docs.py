"""The rules for docs, and the `docs` snapshot."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from pydantic import JsonValue

from notion_fleet.base.text import counted
from notion_fleet.base.times import day_of
from notion_fleet.base.value import Value
from notion_fleet.extras.audits.rules.clients import (
    CLIENTS,
    PROJECTS,
    by_client,
    clients_of,
    is_active,
    telling_active,
)
from notion_fleet.extras.audits.rules.evidence import Evidence, Source
from notion_fleet.extras.audits.rules.report import (
    Hit,
    Report,
    Rule,
    SnapshotDraft,
    check,
    drafted,
    failure_of,
    gaps_in,
    name_of,
    tally,
)
from notion_fleet.fleet.model import Fleet
from notion_fleet.fleet.titles import is_report_title
from notion_fleet.notion.rows import Row
from notion_fleet.teamwork.snapshots.rules import is_snapshot_title

WORKER_NAME, SNAPSHOT = "audit-docs", "docs"

DOCS = Source("docs", ("status", "client", "project"))
SOURCES = (CLIENTS, PROJECTS, DOCS)


class ClientDocs(Value):
    id: str
    name: str
    docs: int
    edited_last_30_days: int
    last_edited: date | None


class DocsSnapshot(Value):
    as_of: date
    clients: list[ClientDocs]


def audit(evidence: Evidence) -> Report:
    findings, skipped = check(evidence, _rules(evidence))
    return Report(
        scope="Docs and active projects",
        summary=f"{counted(len(_docs(evidence)), 'doc')} read; {tally(findings)}.",
        findings=findings,
        skipped=skipped,
        doubts=gaps_in(evidence),
        failure=failure_of(evidence, DOCS),
        snapshot=snapshot(evidence),
    )


def snapshot(evidence: Evidence) -> SnapshotDraft:
    needs = [DOCS.whole("client"), CLIENTS.whole()]
    if evidence.tables[PROJECTS].gap:  # a doc that names only its project would go uncounted
        needs.append(PROJECTS.whole())
    return drafted(SNAPSHOT, evidence, _snapshot_data, *needs)


def documents(rows: Iterable[Row], fleet: Fleet) -> list[Row]:
    """Gives the rows of Docs other than the fleet's own digests and snapshots."""
    rest = (r for r in rows if not (is_snapshot_title(r.title) or is_report_title(r.title)))
    return [row for row in rest if not fleet.author_of(row.title, "docs")]


def _orphans(evidence: Evidence) -> Iterator[Hit]:
    for doc in _docs(evidence):
        if not (doc.ids("client") or doc.ids("project") or doc.has("status", "Archived")):
            yield f"{name_of(doc)} has neither a client nor a project", doc


def _undocumented_projects(evidence: Evidence) -> Iterator[Hit]:
    documented = {project for doc in _docs(evidence) for project in doc.ids("project")}
    for project in evidence[PROJECTS]:
        if is_active(evidence, project) and project.page.id not in documented:
            yield f"{name_of(project)} is an active project with no docs", project


def _rules(evidence: Evidence) -> list[Rule]:
    projects = [telling_active(evidence, PROJECTS), DOCS.whole("project")]
    return [
        Rule("orphan_doc", _orphans, [DOCS.some("client", "project")]),
        Rule("undocumented_project", _undocumented_projects, projects),
    ]


def _snapshot_data(evidence: Evidence) -> JsonValue:
    docs = by_client(_docs(evidence), clients_of(evidence))

    def activity(client: Row) -> ClientDocs:
        edited = [day_of(doc.edited_at, evidence.zone) for doc in docs[client.page.id]]
        return ClientDocs(
            id=client.page.id,
            name=name_of(client),
            docs=len(edited),
            edited_last_30_days=sum(evidence.today - day < timedelta(days=30) for day in edited),
            last_edited=max(edited, default=None),
        )

    clients = list(map(activity, evidence[CLIENTS]))
    return DocsSnapshot(as_of=evidence.today, clients=clients).model_dump(mode="json")


def _docs(evidence: Evidence) -> list[Row]:
    return documents(evidence[DOCS], evidence.fleet)
