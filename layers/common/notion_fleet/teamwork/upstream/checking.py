"""Whether an agent's data can be trusted, with the digests that only Notion has yet."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from notion_fleet.base.store.table import Store
from notion_fleet.base.times import minute_of
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.pages.ingest import ingest, is_unread, known_pages
from notion_fleet.intake.pages.recent_pages import SURELY_SHOWN_AFTER, confirm, pages_relied_on
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.monitor.runs.summaries import read_summary
from notion_fleet.notion.content import PageRef
from notion_fleet.notion.errors import NotionError
from notion_fleet.notion.rows import Row, TitleHasAny
from notion_fleet.outbox.records import DeliveryRecord, KnownPage
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.upstream.rules import Question, Verdict, judge_agent

_ROWS_AT_FIRST = 10


def check_upstream(
    invocation: Invocation,
    agent: Agent,
    *,
    max_age_hours: float | None = None,
    by_cycle: bool = False,
) -> Verdict:
    question = Question(invocation.fleet, agent, invocation.now, max_age_hours, by_cycle)
    search = _Search(invocation, agent, question.period_began)
    is_answered = True
    try:
        search.ask_notion()
        search.confirm_pages()
    except NotionError as error:
        if search.unread:
            doubt = f"the latest digest of {agent.name} could not be read, so its state is unknown"
            invocation.warn(f"{error} The latest digest of {agent.name} could not be read.")
            return Verdict("unknown", doubt)
        search.reload()
        invocation.warn(f"{error} The answer for {agent.name} comes from the recorded runs alone.")
        if search.latest is None:
            return Verdict("unknown", f"Notion could not be asked whether {agent.name} has run")
        is_answered = False
    if search.latest is None:
        return Verdict("not_found", f"no digest of {agent.name} was found, so it may not have run")
    digest = search.latest.main
    assert digest
    page = search.shown.get(digest.id)
    is_in_notion = agent.database in invocation.databases_in_use
    if is_answered and is_in_notion and page is None and (digest.page or digest.delivery_id):
        invocation.warn(
            f"Notion does not show the latest digest of {agent.name}, "
            "so the answer comes from the recorded run."
        )
    if digest.run_time_is_doubtful:
        invocation.warn(
            f"The Run Time of the latest digest of {agent.name} is unclear, so its age may be "
            "wrong. Write it as 2027-01-13 08:00 (America/Chicago)."
        )
    summary = Tracker(invocation.fleet, agent).at(search.summary, invocation.now)
    verdict = judge_agent(question, summary, search.latest)
    return replace(verdict, page=page or _recorded_page(invocation.store, digest))


@dataclass
class _Search:
    invocation: Invocation
    agent: Agent
    since: datetime  # An unread digest from here on may bear on the answer.
    summary: AgentRunSummary = field(default_factory=AgentRunSummary)
    unread: bool = False  # Notion has such a digest.
    shown: dict[str, PageRef] = field(default_factory=dict)  # These are by report id.
    reached: datetime | None = None  # The query stopped here, unless it went to its end.

    @property
    def latest(self) -> Run | None:
        return self.summary.latest

    def ask_notion(self) -> None:
        if self.agent.database not in self.invocation.databases_in_use:
            self.reload()
            return
        database = self.invocation.notion.database(self.agent.database)
        pages = database.result_pages(
            TitleHasAny(self.agent.digest_types), newest_first=True, page_size=_ROWS_AT_FIRST
        )
        rows: list[Row] = []
        known: dict[str, KnownPage] = {}
        try:
            for page in pages:
                digests = list(filter(self._is_its_digest, page.rows))
                rows, known = rows + digests, known | known_pages(self.invocation.store, digests)
                # This comes after the pages, so that it counts what another function ingested.
                self.reload()
                if page.incomplete:
                    raise database.incomplete()
                oldest = page.rows[-1].created_at if page.rows else self.invocation.now
                if (
                    (rows or self.latest)
                    and oldest < self._latest_at(rows)
                    and (known or oldest < self.since)
                ):
                    self.reached = oldest if page.has_more else None
                    break
        finally:
            self._take(rows, known)

    def confirm_pages(self) -> None:
        """Asks for each page that the answer rests on, and that the query should have shown."""
        asked: set[str] = set()
        while report := self._unconfirmed(asked):
            asked.add(report.id)
            page = _recorded_page(self.invocation.store, report)
            if page and page in self.shown.values():
                self.shown[report.id] = page
            elif page and self.invocation.now >= report.at + SURELY_SHOWN_AFTER:
                self.unread = report.source == "page" and not report.failure
                confirm(self.invocation, self.agent, report, page.id)
                self.unread = False
                self.reload()  # Another function may have changed it, even if we did not.
                if self.latest is None or self.latest.arrived_at < report.at:
                    self.ask_notion()

    def reload(self) -> None:
        self.summary = read_summary(self.invocation, self.agent)

    def _take(self, rows: list[Row], known: dict[str, KnownPage]) -> None:
        for row in rows:
            page = known.get(row.page.id)
            self.shown[(page.delivery_id if page else None) or row.page.id] = row.page
        since = minute_of(min(self.since, self._latest_at(rows))) if rows else self.since
        relied_on = {each.id for each in pages_relied_on(self.agent, self.summary)}
        unread = [
            row
            for row in rows
            if is_unread(row, known) and (row.created_at >= since or row.page.id in relied_on)
        ]
        self.unread = bool(unread)
        for row in reversed(unread):  # They are taken in the order of their runs.
            ingest(self.invocation, self.agent, row)
        self.unread = False
        if unread:
            self.reload()

    def _unconfirmed(self, asked: set[str]) -> Report | None:
        pages = pages_relied_on(self.agent, self.summary)
        in_reach = (each for each in pages if not self.reached or each.at > self.reached)
        reports = filter(None, (self.latest.main if self.latest else None, *in_reach))
        return next((r for r in reports if r.id not in self.shown and r.id not in asked), None)

    def _is_its_digest(self, row: Row) -> bool:
        author = self.invocation.fleet.author_of(row.title, self.agent.database)
        return author is not None and author.id == self.agent.id

    def _latest_at(self, rows: list[Row]) -> datetime:
        return minute_of(self.latest.arrived_at) if self.latest else rows[0].created_at


def _recorded_page(store: Store, report: Report) -> PageRef | None:
    record = store.get(DeliveryRecord.at(report.delivery_id)) if report.delivery_id else None
    return record.page if record else report.page
