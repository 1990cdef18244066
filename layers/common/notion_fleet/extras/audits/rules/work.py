"""Which run of its agent an applied audit belongs to, and that run's status so far."""

from dataclasses import replace
from datetime import datetime

from notion_fleet.base.links import notion_id
from notion_fleet.base.text import clip, one_line
from notion_fleet.extras.audits.rules.report import Report, name_of
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.schedule import Slot
from notion_fleet.monitor.runs.rules.runs import ONE_RUN_WITHIN, Client, Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary

_NAME_LENGTH = 100


def as_run(
    report: Report, agent: Agent, summary: AgentRunSummary, owed: Slot | None, now: datetime
) -> Run:
    """Gives the run that this report will become once its digest is written."""
    client = _client_of(report, agent)
    scheduled_for = agent.worker_input.get("client")
    # A model may do its agent's work a client at a time. The schedule does it in one run.
    is_scheduled_work = client is None or (report.role == "alone" and not agent.run_on_schedule)
    if client and isinstance(scheduled_for, str) and report.role != "part":
        is_scheduled_work = client.is_same(_named(scheduled_for, agent))
    run = Run(
        id="",
        agent_id=agent.id,
        origin="worker",
        by_audit=True,
        arrived_at=now,
        run_time=report.data_time or now,
        client=client,
        is_scheduled_work=is_scheduled_work,
        is_overview=report.role == "overview",
        title="",
        status_type="report",
        status=report.status,
    )
    return run.but(digest_type=_digest_type(run, agent, summary, owed))


def with_worst_status_of_run(report: Report, run: Run, summary: AgentRunSummary) -> Report:
    """Lowers the report's status to the worst among the parts of the same run."""
    started = summary.last_started_at
    kinds = {each.kind for each in summary.open_incidents if each.is_part_of(run, started)}
    if (
        not kinds
        or report.status == "failed"
        or (report.status == "partial" and "failed" not in kinds)
    ):
        return report
    how = "failed" if "failed" in kinds else "was partial"
    doubts = [*report.doubts, f"the agent's own digest of this run {how}"]
    return replace(report, doubts=doubts, failure="failed" if "failed" in kinds else "partial")


def _digest_type(run: Run, agent: Agent, summary: AgentRunSummary, owed: Slot | None) -> str:
    """Takes the type of the digest before it, of the slot that it fills, or of a missed run."""
    latest = summary.latest
    is_soon = latest is not None and run.arrived_at - latest.arrived_at <= ONE_RUN_WITHIN
    follows = latest if is_soon and not (summary.start or owed) else None
    undone = (each for each in summary.open_incidents if each.awaits != "audit")
    wanted = (each.digest_type for each in (follows, owed, *undone) if each and each.digest_type)
    return next(filter(None, map(agent.digest_type, wanted)), agent.digest_types[0])


def _client_of(report: Report, agent: Agent) -> Client | None:
    if row := report.client:
        return Client(id=row.page.id, name=name_of(row), is_personal=agent.is_personal)
    return _named(report.client_not_found, agent) if report.client_not_found else None


def _named(name: str, agent: Agent) -> Client:
    short = clip(one_line(name), _NAME_LENGTH)
    return Client(id=notion_id(name), name=short, is_personal=agent.is_personal)
