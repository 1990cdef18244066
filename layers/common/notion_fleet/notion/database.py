"""Reading and writing the rows of one database, through a schema that may have gone stale."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from notion_fleet.notion.api import Json, NotionApi
from notion_fleet.notion.blocks import block_json
from notion_fleet.notion.columns import TITLE, Columns
from notion_fleet.notion.content import Block
from notion_fleet.notion.errors import (
    NotionNotFound,
    NotionRefused,
    NotionUnavailable,
    OutcomeUnknown,
)
from notion_fleet.notion.filters import filter_json
from notion_fleet.notion.layouts import Layout, WorkspaceNames
from notion_fleet.notion.rows import Cells, Condition, Row, When
from notion_fleet.notion.schema import Schema, fetch_schema
from notion_fleet.notion.schema_cache import SchemaCache

T = TypeVar("T")

# Notion refuses a column that was renamed, but nothing tells us of one that was added.
_TRUST_ABSENCE_FOR = timedelta(hours=1)


@dataclass(frozen=True)
class ResultPage:
    rows: list[Row]
    has_more: bool
    incomplete: bool  # The last page has this set if there are more rows that cannot be had.


@dataclass(frozen=True)
class Database:
    api: NotionApi
    cache: SchemaCache
    layout: Layout
    configured_id: str
    own: WorkspaceNames
    now: datetime

    def columns(self) -> Columns:
        cached = self._cached()
        return self._columns(cached) if cached else self.fresh_columns()

    def fresh_columns(self) -> Columns:
        schema = fetch_schema(self.api, self.layout, self.configured_id, self._cached(), self.now)
        self.cache.put(self.configured_id, schema.model_dump_json())
        return self._columns(schema)

    def has_checkbox(self, role: str) -> bool:
        columns = self.columns()
        if not columns.find(role) and self._is_old(columns):
            columns = self.fresh_columns()
        column = columns.find(role)
        return column is not None and column.type == "checkbox"

    def result_pages(
        self,
        *conditions: Condition,
        roles: Sequence[str] = (),
        newest_first: bool = False,
        page_size: int = 100,
    ) -> Iterator[ResultPage]:
        """Notion ends a query at 10,000 rows, so another then begins where that one ended."""
        seen: set[str] = set()
        rest: tuple[When, ...] = ()
        while True:
            minutes: set[datetime] = set()
            for page in self._one_query([*conditions, *rest], roles, newest_first, page_size):
                new = [row for row in page.rows if row.page.id not in seen]
                seen.update(row.page.id for row in new)
                minutes.update(row.created_at for row in page.rows)
                # Within a single minute, another query would give the same rows.
                goes_on = page.incomplete and len(minutes) > 1
                yield ResultPage(new, page.has_more or goes_on, page.incomplete and not goes_on)
            if not goes_on:
                return
            rest = (_beyond(minutes, newest_first),)

    def rows(
        self, *conditions: Condition, roles: Sequence[str] = (), newest_first: bool = False
    ) -> Iterator[Row]:
        """Gives each row's title and `roles`. Any error follows the rows that were read."""
        for page in self.result_pages(*conditions, roles=roles, newest_first=newest_first):
            yield from page.rows
            if page.incomplete:
                raise self.incomplete()

    def all_rows(self, roles: Sequence[str]) -> list[Row]:
        """Gives every cell of every row or raises, for a caller that cannot use a part."""
        rows = list(self.rows(roles=roles))
        if row := next((row for row in rows if row.uncomputed), None):
            raise NotionUnavailable(
                f"Notion did not compute a formula or rollup of {row.page.url}."
            )
        return rows

    def incomplete(self) -> NotionUnavailable:
        return NotionUnavailable(f"Notion returned only part of the {self.layout.title} database.")

    def row(self, page_id: str) -> Row | None:
        """Gives None if the page is gone or moved, and raises if the database is out of reach."""
        columns = self.columns()
        try:
            answer = self.api.call("GET", f"pages/{page_id}")
        except NotionNotFound:
            self.fresh_columns()
            return None
        if answer["parent"].get("data_source_id") != columns.schema.source_id:
            return None
        if not _describes(columns.schema, answer) or self._is_old(columns):
            columns = self.fresh_columns()
        return columns.row(answer)

    def create(
        self, title: str, cells: Cells, blocks: Sequence[Block], essential: Sequence[str] = ()
    ) -> tuple[Row, list[str]]:
        cells = {TITLE: title, **{role: cell for role, cell in cells.items() if _is_set(cell)}}

        def send(columns: Columns) -> tuple[Row, list[str]]:
            if problems := columns.problems({role: cells[role] for role in essential}):
                raise NotionRefused(f"The row cannot be written whole. {problems[0]}")
            properties, warnings = columns.properties(cells)
            body = {
                "parent": {"type": "data_source_id", "data_source_id": columns.schema.source_id},
                "properties": properties,
                "children": [block_json(each) for each in blocks],
            }
            answer = self.api.call("POST", "pages", body, repeatable=False)
            if "properties" not in answer:  # This happens when the connection may not read.
                told = "Notion gave only the new page's id."
                raise OutcomeUnknown(told, answered=True, saved_id=answer["id"])
            return columns.row(answer), warnings

        return self._with_schema(send, writing=cells)

    def update(
        self, page_id: str, cells: Cells, after_a_wait: Callable[[], None] | None = None
    ) -> list[str]:
        def send(columns: Columns) -> list[str]:
            properties, warnings = columns.properties(cells)
            if properties:
                answer = self.api.call(
                    "PATCH",
                    f"pages/{page_id}",
                    {"properties": properties},
                    after_a_wait=after_a_wait,
                )
                if answer.get("is_archived"):
                    raise NotionNotFound("The row is archived, so nobody sees the change.")
            return warnings

        return self._with_schema(send, writing=cells)

    def update_unless_gone(self, page_id: str, cells: Cells) -> bool:
        """Updates the row, and says whether it is still there."""
        try:
            self.update(page_id, cells)
        except NotionRefused:
            if (row := self.row(page_id)) and not row.is_hidden:
                raise
            return False
        return True

    def trash(self, page_id: str) -> None:
        self.api.call("PATCH", f"pages/{page_id}", {"in_trash": True})

    def _one_query(
        self, conditions: Sequence[Condition], roles: Sequence[str], newest_first: bool, size: int
    ) -> Iterator[ResultPage]:
        direction = "descending" if newest_first else "ascending"
        body: Json = {
            "sorts": [{"timestamp": "created_time", "direction": direction}],
            "page_size": size,
            "result_type": "page",  # A wiki would otherwise give its databases too.
        }
        is_capped = False
        while True:
            answer, columns = self._with_schema(partial(self._query, conditions, roles, body))
            # Notion can mark any result page as incomplete, and still sends those after it.
            is_capped |= (answer.get("request_status") or {}).get("type") == "incomplete"
            rows = [columns.row(each) for each in answer["results"]]
            yield ResultPage(rows, answer["has_more"], is_capped and not answer["has_more"])
            if not answer["has_more"]:
                return
            body = {**body, "start_cursor": answer["next_cursor"], "page_size": 100}

    def _query(
        self, conditions: Sequence[Condition], roles: Sequence[str], body: Json, columns: Columns
    ) -> tuple[Json, Columns]:
        names = [column.name for column in map(columns.find, (TITLE, *roles)) if column]
        answer = self.api.call(
            "POST",
            f"data_sources/{columns.schema.source_id}/query",
            {**body, **filter_json(conditions, columns)},
            {"filter_properties": names},
        )
        if any(name not in row["properties"] for row in answer["results"][:1] for name in names):
            raise NotionRefused(f"A column of the {self.layout.title} database was renamed.")
        return answer, columns

    def _with_schema(self, send: Callable[[Columns], T], writing: Cells | None = None) -> T:
        columns = self.columns()
        if writing and self._is_old(columns) and columns.problems(writing):
            columns = self.fresh_columns()
        try:
            return send(columns)
        except NotionRefused:
            if columns.schema.fetched_at == self.now:
                raise
            fresh = self.fresh_columns()
            if fresh.schema == columns.schema.but(fetched_at=self.now):
                raise
        return send(fresh)

    def _is_old(self, columns: Columns) -> bool:
        return self.now - columns.schema.fetched_at > _TRUST_ABSENCE_FOR

    def _cached(self) -> Schema | None:
        cached = self.cache.get(self.configured_id)
        return Schema.model_validate_json(cached) if cached else None

    def _columns(self, schema: Schema) -> Columns:
        name = self.layout.name
        return Columns(
            schema, self.layout, self.own.columns.get(name, {}), self.own.options.get(name, {})
        )


def _beyond(minutes: set[datetime], newest_first: bool) -> When:
    """Selects the remaining rows, including the last minute reached, which may have unread ones."""
    if newest_first:
        return When("created", "before", min(minutes) + timedelta(minutes=1))
    return When("created", "on_or_after", max(minutes))


def _is_set(cell: object) -> bool:
    return cell not in (None, "", [])


def _describes(schema: Schema, page: Json) -> bool:
    """Says whether the schema knows every column and status of this page."""
    known = {column.name: column for column in schema.columns}
    return all(
        name in known and (not each.get("status") or each["status"]["name"] in known[name].options)
        for name, each in page["properties"].items()
    )
