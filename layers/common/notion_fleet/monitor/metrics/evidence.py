"""Looking in Notion for the work that a run says that it did."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import islice

from notion_fleet.base.times import minute_of
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.rules.attaching import ONE_RUN_WITHIN
from notion_fleet.monitor.runs.rules.runs import Evidence, Run
from notion_fleet.notion.database import Database
from notion_fleet.notion.errors import NotionError, NotionNotFound
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet.notion.rows import Row, When
from notion_fleet.outbox.records import KnownPage
from notion_fleet.runtime import Invocation

_SHOWN_AFTER = timedelta(minutes=2)  # Notion's queries lag by up to this.
_TRIED_FOR = timedelta(minutes=30)
_CALLS_IN_A_CHECK = 40
_PAGES_OF_ROWS = 2


@dataclass
class Inspector:
    """It serves one health check, and bounds the calls that the check makes."""

    invocation: Invocation
    calls_left: int = _CALLS_IN_A_CHECK
    # By agent id, this has why Notion refused its `writes_to`, or None if that could be read.
    refusals: dict[str, str | None] = field(default_factory=dict)

    def is_wanted(self, agent: Agent, run: Run) -> bool:
        has_work = agent.writes_to or (run.task_ids and self.invocation.uses_notion)
        return bool(has_work) and run.evidence is None

    def evidence(self, agent: Agent, run: Run, *, can_read_links: bool) -> Evidence | None:
        """Gives None if it is too soon to say. What stays out of reach for a while is unknown."""
        age, ids = self.invocation.now - run.arrived_at, run.task_ids
        if self.calls_left <= 0 or (agent.writes_to and age < _SHOWN_AFTER):
            return None
        try:
            rows = self._rows_changed(agent, run) if agent.writes_to else None
            self.refusals[agent.id] = None
            found = sum(map(self._exists, ids))
        except NotionError as error:
            if error.needs_person and agent.writes_to:
                self.refusals.setdefault(agent.id, str(error))
            is_over = error.needs_person or age > _TRIED_FOR
            return Evidence(unverified_tasks=len(ids)) if is_over else None
        if found or can_read_links:  # Otherwise a 404 may only mean that we have no access.
            return Evidence(rows_changed=rows, missing_tasks=len(ids) - found if ids else None)
        return Evidence(rows_changed=rows, unverified_tasks=len(ids))

    def _exists(self, page_id: str) -> bool:
        self.calls_left -= 1
        try:
            self.invocation.notion.api.call("GET", f"pages/{page_id}")
        except NotionNotFound:
            return False
        return True

    def _rows_changed(self, agent: Agent, run: Run) -> int | None:
        first, last = minute_of(self._began(agent, run)), minute_of(run.arrived_at)
        rows: list[Row] = []
        for name in agent.writes_to:
            pages = self._database(name).result_pages(When("edited", "on_or_after", first))
            for page in islice(pages, _PAGES_OF_ROWS):
                self.calls_left -= 1
                rows += page.rows
        known = self.invocation.store.get_many(KnownPage.at(row.page.id) for row in rows)
        theirs = [row for row in rows if not known.item(KnownPage.at(row.page.id))]
        earlier = [row for row in theirs if row.created_at <= last]
        changed = sum(row.edited_at <= last or row.created_at >= first for row in earlier)
        # Notion keeps only a row's last edit, so a later one may hide the run's own.
        return changed if changed or not earlier else None

    def _began(self, agent: Agent, run: Run) -> datetime:
        """A run with no start is taken to have begun when its slot opened."""
        if run.began_at < run.arrived_at and run.seconds is not None:
            return run.began_at
        schedule, at = self.invocation.fleet.schedule_of(agent), run.arrived_at
        slots = filter(None, (schedule.slot_before(at), schedule.slot_after(at)))
        opens = (
            schedule.opens(s) for s in slots if schedule.opens(s) <= at <= schedule.deadline(s)
        )
        return at - ONE_RUN_WITHIN if agent.every else next(opens, at - ONE_RUN_WITHIN)

    def _database(self, name: str) -> Database:
        notion = self.invocation.notion
        if name in LAYOUTS:
            return notion.database(name)
        layout = replace(LAYOUTS["tasks"], title="writes_to", columns={})
        return Database(notion.api, notion.cache, layout, name, notion.own, notion.now)
