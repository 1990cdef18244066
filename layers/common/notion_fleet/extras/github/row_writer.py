"""Bringing rows into line with their items, with one call a row and never a second row.

Each write is put on record before it is sent. Whoever finds that record unfinished looks for the
row by its URL, and writes again only once the first write can no longer show up.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from notion_fleet.base.clock import Deadline
from notion_fleet.extras.github.api import TimeIsUp
from notion_fleet.extras.github.records import RowOwner, SyncedRow
from notion_fleet.extras.github.rules.items import ROLES, TITLE, Item, address
from notion_fleet.extras.github.rules.outcome import Action, Tally
from notion_fleet.notion.database import Database
from notion_fleet.notion.errors import NotionError, NotionRefused, OutcomeUnknown
from notion_fleet.notion.rows import AnyOf, HasText, Row
from notion_fleet.outbox.lease import NOTION_GIVES_UP_AFTER, QUERY_LAG
from notion_fleet.runtime import Invocation

BATCH = 50  # Each item adds two conditions to a query, and Notion takes 100.

_ONE_WRITE = timedelta(seconds=25)
_SETTLES_IN = _ONE_WRITE + NOTION_GIVES_UP_AFTER + QUERY_LAG
_UNANSWERED_AFTER = timedelta(seconds=10)  # a write that took longer may have been sent twice


@dataclass
class RowWriter:
    invocation: Invocation
    scope: str
    deadline: Deadline
    apply: bool
    tally: Tally
    # This finds an item's earlier record, if a transfer gave it a new id.
    before_transfer: Callable[[Item], SyncedRow | None]
    refused: dict[int, str] = field(default_factory=dict)  # by repo: why a row is not written
    unsettled: set[int] = field(default_factory=set)  # repos with a row that has to wait
    waiting: dict[str, tuple[Item, SyncedRow]] = field(default_factory=dict)

    def add(self, items: Sequence[Item]) -> None:
        """Queues for `flush` the items that differ from their rows."""
        keys = [SyncedRow.at(self.scope, item.identity) for item in items]
        found = self.invocation.store.get_many(keys)
        for item, key in zip(items, keys, strict=True):
            known = found[key] or self._taken_over(item) or SyncedRow(scope=self.scope, item=item)
            self.waiting.pop(item.identity, None)
            if item.unlike(known.written) or item.repo_id != known.item.repo_id:
                self.waiting[item.identity] = item, known

    def flush(self) -> None:
        waiting, self.waiting = list(self.waiting.values()), {}
        for start in range(0, len(waiting), BATCH):
            batch = waiting[start : start + BATCH]
            self._check_time()
            rows = self._rows_at(u for i, k in batch if not k.page for u in (i.url, k.item.url))
            for item, known in batch:
                self._check_time()
                try:
                    self._write(item, known, rows)
                except OutcomeUnknown:
                    self.unsettled.add(item.repo_id)
                except NotionRefused as refusal:
                    self.refused[item.repo_id] = str(refusal).rstrip(".")

    def _taken_over(self, item: Item) -> SyncedRow | None:
        former = self.before_transfer(item)
        if former is None:
            return None
        self.waiting.pop(former.item.identity, None)
        # The record keeps the old URL, so that a row whose write got no answer can be found.
        moved = former.model_copy(update={"item": item.but(url=former.item.url), "revision": None})
        if self.apply:
            self.invocation.store.commit(moved, delete=[former])
        return moved

    def _write(self, item: Item, known: SyncedRow, rows: dict[str, list[Row]]) -> None:
        action: Action = "mark_gone" if item.is_gone else "update_row"
        at_its_url = (row for it in (known.item, item) for row in rows.get(address(it.url), ()))
        if not known.page and (found := next((r for r in at_its_url if self._own(item, r)), None)):
            action = "create_row" if known.revision else "adopt_row"
            known.page, known.written = found.page, item.shown_by(found)
        elif known.unsettled_until and self.invocation.clock.now() < known.unsettled_until:
            self.unsettled.add(item.repo_id)
            return
        if known.page and not self._update(item, known):
            known.page, known.written = None, {}
        if not (known.page or item.is_gone):
            action = "create_row"
            self._create(item, known)
        known.item, known.written = item, item.cells
        self._save(known)
        self.tally.add(action, item, known.page.url if known.page else None)

    def _update(self, item: Item, known: SyncedRow) -> bool:
        """Says whether the row is still there."""
        assert known.page
        cells = item.unlike(known.written)
        if not (cells and self.apply):
            return True
        known.written = {role: cell for role, cell in known.written.items() if role not in cells}
        database, began = self._begin(known, cells), self.invocation.clock.now()
        try:
            database.update(known.page.id, dict(cells))
        except NotionRefused:
            self._settle(known)
            row = database.row(known.page.id)
            if row and not row.is_hidden:
                raise
            return False
        if self.invocation.clock.now() - began < _UNANSWERED_AFTER:
            known.unsettled_until = None
        return True

    def _create(self, item: Item, known: SyncedRow) -> None:
        if not self.apply:
            return
        known.item, known.written, cells = item, {}, item.cells
        database = self._begin(known, cells)
        try:
            row, _ = database.create(cells.pop(TITLE), dict(cells), ())
        except OutcomeUnknown:
            raise
        except NotionError:
            self._settle(known)
            raise
        self._own(item, row, is_new=True)
        known.page, known.unsettled_until = row.page, None

    def _own(self, item: Item, row: Row, *, is_new: bool = False) -> bool:
        """Claims the row for the item, and says whether it could. Another item may own it."""
        own = RowOwner(scope=self.scope, page_id=row.page.id, origin=item.origin)
        if owner := None if is_new else self.invocation.store.get(own.key):
            return owner.origin == item.origin
        if self.apply:
            self.invocation.store.commit(own)
        return True

    def _begin(self, known: SyncedRow, cells: dict[str, str]) -> Database:
        notion = self.invocation.notion.within(_ONE_WRITE.total_seconds())
        database = notion.database("github_items")
        if problems := database.columns().problems(dict(cells)):
            raise NotionRefused(problems[0])
        known.unsettled_until = self.invocation.clock.now() + _SETTLES_IN
        self._save(known)
        return database

    def _settle(self, known: SyncedRow) -> None:
        known.unsettled_until = None
        self._save(known)

    def _save(self, known: SyncedRow) -> None:
        if self.apply:
            self.invocation.store.commit(known)

    def _rows_at(self, urls: Iterable[str]) -> dict[str, list[Row]]:
        """Finds the rows with these URLs. They are grouped by address, oldest first."""
        links = set(urls)
        if not links:
            return {}
        wanted = set(map(address, links))
        links |= {url.lower() for url in links}  # Notion does not say whether filters mind case
        repos = {"/".join(url.split("/")[3:5]) for url in links}
        ends = {f"/{url.rpartition('/')[2]}{slash}" for url in links for slash in ("", "/")}
        rows: dict[str, list[Row]] = {}
        for row in self.invocation.notion.database("github_items").rows(
            AnyOf(tuple(HasText("url", "contains", each) for each in sorted(repos))),
            AnyOf(tuple(HasText("url", "ends_with", each) for each in sorted(ends))),
            roles=ROLES,
        ):
            if (at := address(row.text("url"))) in wanted:
                rows.setdefault(at, []).append(row)
        return rows

    def _check_time(self) -> None:
        if self.deadline.remaining <= 0:
            raise TimeIsUp
