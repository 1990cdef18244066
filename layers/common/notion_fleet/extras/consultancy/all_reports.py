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
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.outbox.delivery import pages_of

_RESUMED_WITHIN = timedelta(hours=2)  # The dispatcher's last retry comes within an hour.
_SECONDS_FOR_A_PAGE = 4


def report_on_all(audit: Audit, evidence: Evidence, sync: Sync) -> tuple[Concluded, list[Part]]:
    invocation, parts, is_queued = audit.invocation, [], False
    is_readable = client_report.overview(evidence, sync, []).status != "failed"
    done = _written_before_a_fault(audit) if audit.apply else {}
    pages = pages_of(invocation.store, (run.delivery_id for run in done.values()))
    for client in client_report.active_clients(evidence) if is_readable else ():
        is_late = invocation.notion.api.deadline.remaining < _SECONDS_FOR_A_PAGE
        audit.needs_a_job |= bool(audit.apply and invocation.go_on_as_job and is_late)
        if audit.needs_a_job:
            break
        report, _ = client_report.report(evidence, client, sync, "part")
        if run := done.get(client.page.id):
            page, status = pages.get(run.delivery_id), run.status or report.status
        else:
            concluded = audit.conclude(report)
            page, status = concluded.digest_page, concluded.report.status
        is_queued |= audit.apply and page is None
        parts.append(Part(name_of(client), status, report.summary, page.url if page else None))
    concluded = audit.conclude(client_report.overview(evidence, sync, parts))
    return replace(concluded, queued=concluded.queued or is_queued), parts


def _written_before_a_fault(audit: Audit) -> dict[str, Run]:
    """Gives, by client, the good reports of a run that stopped before its overview."""
    invocation, latest = audit.invocation, dict[str, Run]()
    recent = StoredRun.of(audit.agent.id, since=invocation.now - _RESUMED_WITHIN)
    for stored in invocation.store.query(recent, newest_first=True):
        if stored.run.is_overview and not stored.run.failure:
            break
        if (client := stored.run.client) and client.id:
            latest.setdefault(client.id, stored.run)
    return {client_id: run for client_id, run in latest.items() if not run.failure}
