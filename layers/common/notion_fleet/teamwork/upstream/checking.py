"""Whether an agent's data can be trusted, with the digests that only Notion has yet."""

from dataclasses import dataclass, field
from datetime import datetime

from notion_fleet.base.store.table import Store
from notion_fleet.base.times import minute_of
from notion_fleet.fleet.model import Agent
from notion_fleet.intake.pages.ingest import ingest, is_unread, known_pages
from notion_fleet.intake.pages.recent_pages import SURELY_SHOWN_AFTER, confirm, proofs_of
from notion_fleet.monitor.runs.records import StoredRunSummary
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker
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
    """The verdict's run has its page, if Notion has it yet."""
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
    page = search.shown.get(search.latest.id)
    if is_answered and page is None and not search.latest.by_ping:
        invocation.warn(
            f"Notion does not show the latest digest of {agent.name}, "
            "so the answer comes from the recorded run."
        )
    if search.latest.run_time_is_doubtful:
        invocation.warn(
            f"The Run Time of the latest digest of {agent.name} is unclear, so its age may be "
            "wrong. Write it as 2027-01-13 08:00 (America/Chicago)."
        )
    run = search.latest.but(page=page or _recorded_page(invocation.store, search.latest))
    summary = Tracker(invocation.fleet, agent).at(search.summary, invocation.now)
    return judge_agent(question, summary, run)


@dataclass
class _Search:
    invocation: Invocation
    agent: Agent
    since: datetime  # an unread digest from here on may bear on the answer
    summary: AgentRunSummary = field(default_factory=AgentRunSummary)
    unread: bool = False  # Notion has such a digest
    shown: dict[str, PageRef] = field(default_factory=dict)  # by run id
    reached: datetime | None = None  # how far back the query went, unless to its end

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
                self.reload()  # after the pages, so that it counts what another function ingested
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
        while run := self._unconfirmed(asked):
            asked.add(run.id)
            page = _recorded_page(self.invocation.store, run)
            if page and page in self.shown.values():
                self.shown[run.id] = page
            elif page and self.invocation.now >= run.arrived_at + SURELY_SHOWN_AFTER:
                self.unread = run.origin != "worker" and not run.failure
                confirm(self.invocation, self.agent, run, page.id)
                self.unread = False
                self.reload()  # even if we changed nothing, since another function may have
                if self.latest is None or self.latest.arrived_at < run.arrived_at:
                    self.ask_notion()

    def reload(self) -> None:
        stored = self.invocation.store.get(StoredRunSummary.at(self.agent.id))
        self.summary = stored.summary if stored else AgentRunSummary()

    def _take(self, rows: list[Row], known: dict[str, KnownPage]) -> None:
        for row in rows:
            page = known.get(row.page.id)
            self.shown[(page.delivery_id if page else None) or row.page.id] = row.page
        since = minute_of(min(self.since, self._latest_at(rows))) if rows else self.since
        relied_on = {run.id for run in self.summary.proofs}
        unread = [
            row
            for row in rows
            if is_unread(row, known) and (row.created_at >= since or row.page.id in relied_on)
        ]
        self.unread = bool(unread)
        for row in reversed(unread):  # in the order of their runs
            ingest(self.invocation, self.agent, row)
        self.unread = False
        if unread:
            self.reload()

    def _unconfirmed(self, asked: set[str]) -> Run | None:
        proofs = proofs_of(self.agent, self.summary)
        in_reach = (run for run in proofs if not self.reached or run.arrived_at > self.reached)
        runs = filter(None, (self.latest, *in_reach))
        return next((r for r in runs if r.id not in self.shown and r.id not in asked), None)

    def _is_its_digest(self, row: Row) -> bool:
        author = self.invocation.fleet.author_of(row.title, self.agent.database)
        return author is not None and author.id == self.agent.id

    def _latest_at(self, rows: list[Row]) -> datetime:
        return minute_of(self.latest.arrived_at) if self.latest else rows[0].created_at


def _recorded_page(store: Store, run: Run) -> PageRef | None:
    record = store.get(DeliveryRecord.at(run.delivery_id)) if run.delivery_id else None
    return record.page if record else run.page
