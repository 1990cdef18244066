"""The weekly report: a page that the first briefing of each week writes of the week before."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta

from notion_fleet.base.text import counted, fingerprint
from notion_fleet.fleet.metrics import shown
from notion_fleet.fleet.model import Agent
from notion_fleet.fleet.titles import report_title
from notion_fleet.monitor.metrics.report import AgentReport, Period, agent_reports
from notion_fleet.monitor.metrics.rules.baseline import amount
from notion_fleet.monitor.runs.rules.metrics import COST, DURATION
from notion_fleet.notion.content import Block, bullet, heading, paragraph
from notion_fleet.outbox.delivery import send
from notion_fleet.outbox.rules import NewPage
from notion_fleet.runtime import Invocation

_SECONDS = 5  # If Notion takes longer, the outbox goes on with it.
_AGENTS_LISTED = 200


def write_weekly_report(invocation: Invocation, author: Agent, last_briefing: date | None) -> None:
    """The report is written once, however often this is called."""
    monday = invocation.today - timedelta(days=invocation.today.weekday())
    if (last_briefing or invocation.today - timedelta(days=1)) >= monday:
        return
    sunday = monday - timedelta(days=1)
    reports = agent_reports(invocation, sunday, 7, is_for_a_page=True)
    reports = [each for each in reports if each.runs or each.missed or each.previous.runs]
    if not reports:
        return
    reports.sort(key=lambda each: each.cost_dollars or 0, reverse=True)
    page = NewPage(
        database=author.database,
        title=report_title(sunday),
        cells={},
        blocks=tuple(_blocks(reports)),
    )
    send(invocation.with_notion_for(_SECONDS), delivery_id_in(monday), page, None)


def delivery_id_in(day: date) -> str:
    """Gives the id of the report that is written in that day's week."""
    return fingerprint("weekly report", day - timedelta(days=day.weekday()))


def _blocks(reports: list[AgentReport]) -> Iterator[Block]:
    spent = sum(each.cost_dollars or 0 for each in reports)
    before = sum(each.previous.cost_dollars or 0 for each in reports)
    runs = counted(sum(each.runs for each in reports), "run")
    yield paragraph(f"{runs} cost ${spent:,.2f}, and ${before:,.2f} the week before.")
    yield paragraph("The dearest agent is first. The week before is in brackets.")
    for report in reports[:_AGENTS_LISTED]:
        yield heading(report.agent_name + " (retired)" * report.is_retired)
        figures = (_beside(report, label, figure) for label, figure in _FIGURES.items())
        yield bullet(", ".join(filter(None, figures)))
        for name in report.metrics:
            if line := _metric(report, name):
                yield bullet(line)
    if more := len(reports[_AGENTS_LISTED:]):
        yield paragraph(f"get-fleet-report has {counted(more, 'more agent')}.")


def _dollars(dollars: float | None) -> str | None:
    return amount(COST, dollars, dollars) if dollars else None


_FIGURES: dict[str, Callable[[Period], str | None]] = {
    "Runs": lambda p: f"{p.runs:,}",
    "on time": lambda p: None if p.on_time is None else f"{p.on_time:.0%}",
    "failures": lambda p: f"{p.failures:,}",
    "median duration": lambda p: (
        amount(DURATION, s, s) if (s := p.median_duration_seconds) else None
    ),
    "cost": lambda p: _dollars(p.cost_dollars),
}


def _metric(report: AgentReport, name: str) -> str | None:
    if not any(p.metrics[name].total for p in (report, report.previous) if name in p.metrics):
        return None
    label = name.replace("_", " ").capitalize()
    total = _beside(report, label, lambda p: shown(m.total) if (m := p.metrics.get(name)) else None)
    each = _beside(
        report, "each", lambda p: _dollars(m.cost_per_unit) if (m := p.metrics.get(name)) else None
    )
    return ", ".join(filter(None, (total, each)))


def _beside(report: AgentReport, label: str, figure: Callable[[Period], str | None]) -> str | None:
    now, before = figure(report), figure(report.previous)
    return f"{label} {now or '–'} ({before or '–'})" if now or before else None
