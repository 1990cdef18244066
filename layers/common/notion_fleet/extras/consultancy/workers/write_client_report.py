from pydantic import Field

from notion_fleet.contract.worker import Output, RunRequest, worker
from notion_fleet.extras.audits.audit import Audit
from notion_fleet.extras.audits.reply import AuditReply, ClientName
from notion_fleet.extras.audits.rules.clients import find_client, without_client
from notion_fleet.extras.audits.sync_status import reported_sync
from notion_fleet.extras.consultancy.all_reports import report_on_all
from notion_fleet.extras.consultancy.rules import client_report
from notion_fleet.extras.consultancy.rules.client_report import WORKER_NAME, Line, Part
from notion_fleet.monitor.runs.rules.status import StatusValue
from notion_fleet.runtime import Invocation


class Request(RunRequest):
    client: ClientName | None = Field(
        None, description="Its name or page. Default: every active one."
    )
    apply: bool = Field(True, description="False gives the week and writes nothing.")


class Activity(Output):
    name: str
    detail: str
    page_url: str


class ClientReport(Output):
    client: str
    status_value: StatusValue
    summary: str
    page_url: str | None


class Reply(AuditReply):
    github_items: list[Activity] = Field([], description="Issues and PRs updated in the week.")
    tasks: list[Activity] = Field([], description="Edited in the week.")
    hours: float = 0
    docs: list[Activity] = Field([], description="Edited in the week.")
    reports: list[ClientReport] = Field([], description="With no client, in place of those four.")


@worker()
def write_client_report(request: Request, invocation: Invocation) -> Reply:
    """Write each active client's last seven days as a page: GitHub items, tasks, hours and docs.
    It counts as your digest.
    """
    audit = Audit.begin(invocation, WORKER_NAME, request.agent_name, apply=request.apply)
    sync = reported_sync(invocation)
    evidence = audit.read(client_report.SOURCES, main="clients")
    if request.client is None:
        concluded, parts = report_on_all(audit, evidence, sync)
        return Reply.of(invocation, concluded, reports=list(map(_shown, parts)))
    client = find_client(evidence, request.client)
    if client is None:
        return Reply.of(
            invocation,
            audit.conclude(without_client(evidence, request.client, role="alone")),
        )
    report, week = client_report.report(evidence, client, sync, "alone")
    return Reply.of(
        invocation,
        audit.conclude(report),
        github_items=_activities(week.github_items),
        tasks=_activities(week.tasks),
        hours=week.hours,
        docs=_activities(week.docs),
    )


def _shown(part: Part) -> ClientReport:
    return ClientReport(
        client=part.client, status_value=part.status, summary=part.summary, page_url=part.page_url
    )


def _activities(lines: list[Line]) -> list[Activity]:
    return [Activity(**line._asdict()) for line in lines]
