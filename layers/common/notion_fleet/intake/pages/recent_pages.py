"""Catching up with what was written in, or taken out of, the digest databases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from notion_fleet.base.errors import FleetError
from notion_fleet.base.times import minute_of
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.pages.ingest import ingest, is_unread, known_pages, withdraw
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.summaries import read_summaries, read_summary
from notion_fleet.monitor.steps import Unread
from notion_fleet.notion.database import Database
from notion_fleet.notion.layouts import DatabaseName
from notion_fleet.notion.rows import Row, TitleIsAny, When
from notion_fleet.runtime import Invocation

SURELY_SHOWN_AFTER = timedelta(minutes=3)

_FIRST_LOOK_BACK = timedelta(days=1)
_OVERLAP = timedelta(minutes=5)  # Queries lag, and clocks differ.
# Of older pages only those that a state rests on are followed, or archiving would have thousands
# read again.
_EDITS_FOLLOWED_FOR = timedelta(days=1)


def ingest_recent(
    invocation: Invocation,
    read_until: Mapping[DatabaseName, datetime],
    agents: Sequence[Agent] | None = None,
) -> Unread:
    """Whatever one page or database raises, the others are read.

    `agents` may leave out those whose state rests on no page.
    """
    unread, summaries = Unread(), read_summaries(invocation, agents)[0]
    for name in invocation.databases_in_use:
        since = min(read_until.get(name, invocation.now - _FIRST_LOOK_BACK), invocation.now)
        try:
            reader = _Reader(invocation, invocation.notion.database(name), summaries, unread)
            reader.read_edited(minute_of(since - _OVERLAP))
            reader.confirm_pages()
        except Exception as error:
            unread.databases[name] = _cause(invocation, error)
    return unread


def confirm(invocation: Invocation, agent: Agent, report: Report, page_id: str) -> None:
    """Asks for a report's page that a query did not show: it may be trashed, moved or retitled."""
    if invocation.now < report.at + SURELY_SHOWN_AFTER:
        return
    row = invocation.notion.database(agent.database).row(page_id)
    if row is None or row.in_trash:
        withdraw(invocation, agent, page_id)
    elif is_unread(row, known_pages(invocation.store, [row])):
        ingest(invocation, agent, row)


def pages_relied_on(agent: Agent, summary: AgentRunSummary) -> list[Report]:
    """Gives the pages that alone show a good run, but not those of an agent that has moved."""
    runs = (run for run in summary.page_runs if run.written_in in (None, agent.database))
    return [run.main for run in runs if run.main]


@dataclass(frozen=True)
class _Reader:
    invocation: Invocation
    database: Database
    summaries: dict[str, AgentRunSummary]
    unread: Unread

    def read_edited(self, since: datetime) -> None:
        for page in self.database.result_pages(When("edited", "on_or_after", since)):
            self._ingest([row for row in page.rows if self._is_followed(row, since)])
            if page.incomplete:
                raise self.database.incomplete()

    def confirm_pages(self) -> None:
        """Asks for the pages that matter, since no query shows a page going to the trash."""
        pages = [
            (agent, report)
            for agent in self.invocation.fleet.agents
            if agent.database == self.database.layout.name and agent.id in self.summaries
            for report in pages_relied_on(agent, self.summaries[agent.id])
        ]
        if not pages:
            return
        oldest = When("created", "on_or_after", minute_of(min(report.at for _, report in pages)))
        titles = TitleIsAny(tuple(dict.fromkeys(report.title for _, report in pages)))
        shown = {row.page.id for row in self.database.rows(titles, oldest)}
        for agent, report in pages:
            if report.id not in shown:
                self._guarded(agent, partial(self._confirm_back_from, agent, report))

    def _confirm_back_from(self, agent: Agent, report: Report | None) -> None:
        """A withdrawn run gives way to an earlier one, whose page may be in the trash too."""
        asked = {each.id for each in pages_relied_on(agent, self.summaries[agent.id])}
        while report:
            confirm(self.invocation, agent, report, report.id)
            asked.add(report.id)
            pages = pages_relied_on(agent, read_summary(self.invocation, agent))
            report = next((each for each in pages if each.id not in asked), None)

    def _is_followed(self, row: Row, since: datetime) -> bool:
        if row.created_at >= since - _EDITS_FOLLOWED_FOR:
            return True
        agent = self.invocation.fleet.author_of(row.title, self.database.layout.name)
        if agent and agent.id not in self.summaries:
            self.summaries.update(read_summaries(self.invocation, [agent])[0])
        summary = self.summaries.get(agent.id) if agent else None
        if summary is None or summary.latest is None:
            return False
        times = [run.arrived_at for run in (summary.latest, *summary.page_runs)]
        times += [each.at for each in summary.open_incidents if each.run]
        return row.created_at >= minute_of(times[0]) or row.created_at in map(minute_of, times)

    def _ingest(self, rows: Sequence[Row]) -> None:
        """Records the digests that are new or edited, including those that lost their title."""
        fleet, name = self.invocation.fleet, self.database.layout.name
        known = known_pages(self.invocation.store, rows)
        for row in (row for row in rows if is_unread(row, known)):
            page = known.get(row.page.id)
            agent = fleet.by_id(page.agent_id) if page else fleet.author_of(row.title, name)
            if agent and agent.database == name:
                self._guarded(agent, partial(ingest, self.invocation, agent, row))
                # After an edit, the agent's state may rest on other pages.
                self.summaries[agent.id] = read_summary(self.invocation, agent)

    def _guarded(self, agent: Agent, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            self.unread.pages[agent.id] = _cause(self.invocation, error)


def _cause(invocation: Invocation, error: Exception) -> str:
    if isinstance(error, FleetError):
        return str(error)
    return invocation.log_fault("Notion's answer not understood", error)
