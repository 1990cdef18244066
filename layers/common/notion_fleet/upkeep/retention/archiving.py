"""Archiving old digests, oldest first.

Each change is sent directly and not through the outbox: Notion itself shows what is left to do,
so nothing is lost by stopping, and setting a status twice does no harm.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notion_fleet.base.store.table import Conflict
from notion_fleet.base.times import minute_of
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.history import pages_by_run
from notion_fleet.monitor.runs.summaries import read_summary
from notion_fleet.notion.database import Database
from notion_fleet.notion.errors import NotionBlocked, NotionError, NotionRefused
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.notion.rows import Row, TitleHasAny, When
from notion_fleet.runtime import Invocation
from notion_fleet.upkeep.retention.records import Bookmark
from notion_fleet.upkeep.retention.settings import RetentionSettings

_ARCHIVED = "Archived"


@dataclass
class Retention:
    invocation: Invocation
    settings: RetentionSettings
    dry_run: bool
    archived: list[Row] = field(default_factory=list)
    _latest: dict[str, tuple[datetime | None, set[str]]] = field(default_factory=dict)

    def run(self) -> bool:
        """Archives what is old, and says whether it reached the end."""
        bookmark = Bookmark()
        if not self.dry_run:
            bookmark = self.invocation.store.get(bookmark.key) or bookmark
        bookmark.obstacle = None
        finished = [self._walk(name, bookmark) for name in self.invocation.databases_in_use]
        if all(finished):
            bookmark.reached = {}
        if not self.dry_run:
            with suppress(Conflict):  # Another run has saved its own bookmark.
                self.invocation.store.commit(bookmark)
        return all(finished)

    def _walk(self, name: DigestDatabase, bookmark: Bookmark) -> bool:
        cutoff = minute_of(self.invocation.now - timedelta(days=self.settings.days))
        bounds = [When("created", "before", cutoff)]
        if name in bookmark.reached:
            bounds.append(When("created", "on_or_after", bookmark.reached[name]))
        try:
            database = self.invocation.notion.database(name)
            self._check_can_archive(database)
            for row in database.rows(*bounds, roles=["status"]):
                if self._is_to_go(database, row):
                    self._archive(database, row)
                bookmark.reached[name] = row.created_at
        except NotionError as error:
            self.invocation.warn(f"{error} It goes on from there next time.")
            if error.needs_person:
                bookmark.obstacle = str(error)
            return False
        return True

    def _check_can_archive(self, database: Database) -> None:
        if self.settings.use_trash:
            return
        if problems := database.fresh_columns().problems({"status": _ARCHIVED}):
            raise NotionBlocked(
                f"Nothing in {database.layout.title} can be archived. {problems[0]}"
            )

    def _is_to_go(self, database: Database, row: Row) -> bool:
        agent = self.invocation.fleet.author_of(row.title, database.layout.name)
        is_there = self.settings.use_trash or not row.has("status", _ARCHIVED)
        if agent is None or not is_there:
            return False
        if agent.id not in self._latest:
            self._latest[agent.id] = self._find_latest(database, agent)
        newest, relied_on = self._latest[agent.id]
        return newest is not None and row.created_at < newest and row.page.id not in relied_on

    def _find_latest(self, database: Database, agent: Agent) -> tuple[datetime | None, set[str]]:
        """Finds the time of Notion's newest digest, and the pages that the agent's state depends
        on.
        """
        rows = database.rows(TitleHasAny(agent.digest_types), newest_first=True)
        digests = (
            r for r in rows if self.invocation.fleet.author_of(r.title, agent.database) == agent
        )
        summary = read_summary(self.invocation, agent)
        pages = pages_by_run(self.invocation.store, [summary.latest, *summary.page_runs])
        return next((row.created_at for row in digests), None), {p.id for p in pages.values()}

    def _archive(self, database: Database, row: Row) -> None:
        try:
            if not self.dry_run:
                self._put_away(database, row)
        except NotionRefused:
            self.invocation.warn(f"Notion refused to archive {row.page.url}.")
        else:
            self.archived.append(row)

    def _put_away(self, database: Database, row: Row) -> None:
        if self.settings.use_trash:
            database.trash(row.page.id)
        else:
            database.update(row.page.id, {"status": _ARCHIVED})
