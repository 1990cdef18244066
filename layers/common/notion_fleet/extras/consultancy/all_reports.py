"""A report for every active client, and then the overview that is the run's digest.

Only the overview meets the agent's slot, so a run that is cut off is started again.
"""

from dataclasses import replace
from datetime import timedelta

from notion_fleet.extras.audits.audit import Audit, Concluded
from notion_fleet.extras.audits.rules.evidence import Evidence
from notion_fleet.extras.audits.rules.github_sync import Sync
from notion_fleet.extras.audits.rules.report import name_of
from notion_fleet.extras.consultancy.rules import client_report
from notion_fleet.extras.consultancy.rules.client_report import Part
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.monitor.runs.rules.reports import Report, Work
from notion_fleet.outbox.delivery import pages_of

_RESUMED_WITHIN = timedelta(hours=2)  # The dispatcher's last retry comes within an hour.
_SECONDS_FOR_A_PAGE = 4


def report_on_all(audit: Audit, evidence: Evidence, sync: Sync) -> tuple[Concluded, list[Part]]:
    invocation, parts, is_queued = audit.invocation, [], False
    is_readable = client_report.overview(evidence, sync, []).status != "failed"
    done = _written_before_a_fault(audit) if audit.apply else {}
    pages = pages_of(invocation.store, (each.delivery_id for each in done.values()))
    for client in client_report.active_clients(evidence) if is_readable else ():
        is_late = invocation.notion.api.deadline.remaining < _SECONDS_FOR_A_PAGE
        audit.needs_a_job |= bool(audit.apply and invocation.go_on_as_job and is_late)
        if audit.needs_a_job:
            break
        report, _ = client_report.report(evidence, client, sync, "part")
        if written := done.get(client.page.id):
            page, status = pages.get(written.delivery_id), written.status or report.status
        else:
            concluded = audit.conclude(report)
            page, status = concluded.digest_page, concluded.report.status
        is_queued |= audit.apply and page is None
        parts.append(Part(name_of(client), status, report.summary, page.url if page else None))
    concluded = audit.conclude(client_report.overview(evidence, sync, parts))
    return replace(concluded, queued=concluded.queued or is_queued), parts


def _written_before_a_fault(audit: Audit) -> dict[str, Report]:
    """By client, the good reports that no good overview has followed."""
    invocation, latest = audit.invocation, dict[str, Report]()
    recent = StoredRun.of(audit.agent.id, since=invocation.now - _RESUMED_WITHIN)
    runs = (each.run for each in invocation.store.query(recent, newest_first=True))
    for report in (each for run in runs for each in reversed(run.reports)):
        work = report.work or Work()
        if work.role == "overview" and not report.failure:
            break
        if work.client and work.client.id:
            latest.setdefault(work.client.id, report)
    return {client_id: report for client_id, report in latest.items() if not report.failure}
