"""Recording Notion's sessions as reports of their runs."""

from datetime import timedelta

from notion_fleet.fleet.model import Agent
from notion_fleet.intake.notion_agents.rules.models import Session
from notion_fleet.intake.notion_agents.rules.stops import report_of
from notion_fleet.monitor.runs.rules.attaching import Ids
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.monitor.steps import HealthCheck

_STILL_NEWS = timedelta(days=1)


def record_session(check: HealthCheck, agent: Agent, session: Session) -> bool:
    """Says whether it was news. One that is read again changes nothing. May raise Conflict."""
    invocation = check.invocation
    ids: Ids = {"session": session.id}
    log = RunLog.read(invocation, agent, watching_since=check.last_check.watching_since)
    report, known = report_of(session, is_personal=agent.is_personal), log.run_with(ids)
    was = known.report(report.id) if known else None
    if was and (was.at, was.meter_status, was.usage) == (
        report.at,
        report.meter_status,
        report.usage,
    ):
        return False
    success_at = log.summary.last_success_at
    is_mended = success_at is not None and success_at > report.at
    log.report(report.but(is_imported=is_mended and invocation.now - report.at > _STILL_NEWS), ids)
    log.commit()
    return True
