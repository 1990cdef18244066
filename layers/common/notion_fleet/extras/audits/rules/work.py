"""Which piece of its agent's work an applied audit is, and what its run has come to so far."""

from dataclasses import replace

from notion_fleet.base.links import notion_id
from notion_fleet.base.text import clip, one_line
from notion_fleet.extras.audits.rules.report import Report, name_of
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.schedule import Slot
from notion_fleet.monitor.runs.rules.reports import Client, Work
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary

_NAME_LENGTH = 100


def work_of(
    report: Report, agent: Agent, summary: AgentRunSummary, run: Run | None, owed: Slot | None
) -> Work:
    """`run` is the one that it will be part of, unless it is a new one."""
    client = _client_of(report, agent)
    scheduled_for = agent.worker_input.get("client")
    # A model may do its agent's work a client at a time. The schedule does it in one run.
    is_scheduled = client is None or (report.role == "alone" and not agent.run_on_schedule)
    if client and isinstance(scheduled_for, str) and report.role != "part":
        is_scheduled = client.is_same(_named(scheduled_for, agent))
    # Its type is that of its slot, of its run, or else of what it makes up for.
    wanted = (
        each.digest_type
        for each in (owed, run.work if run else None, *summary.open_incidents)
        if each
    )
    types = filter(None, map(agent.digest_type, filter(None, wanted)))
    return Work(
        digest_type=next(types, agent.digest_types[0]),
        client=client,
        is_scheduled=is_scheduled,
        role=report.role if report.role in ("part", "overview") else "whole",
    )


def no_better_than_its_run(report: Report, run: Run | None) -> Report:
    """A run takes its reports' worst status, and the audit's page says so too."""
    own = next((each.failure for each in run.reports if each.is_agents_own), None) if run else None
    if own is None or report.status in ("failed", own):
        return report
    how = "failed" if own == "failed" else "was partial"
    doubts = [*report.doubts, f"the agent's own digest of this run {how}"]
    return replace(report, doubts=doubts, failure=own)


def _client_of(report: Report, agent: Agent) -> Client | None:
    if row := report.client:
        return Client(id=row.page.id, name=name_of(row), is_personal=agent.is_personal)
    return _named(report.client_not_found, agent) if report.client_not_found else None


def _named(name: str, agent: Agent) -> Client:
    short = clip(one_line(name), _NAME_LENGTH)
    return Client(id=notion_id(name), name=short, is_personal=agent.is_personal)
