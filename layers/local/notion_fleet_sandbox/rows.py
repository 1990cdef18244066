"""Putting rows into the stand-in, as if a person had made them at any time."""

from datetime import datetime
from functools import cache

from notion_fleet.notion.columns import TITLE, Columns, page_ref
from notion_fleet.notion.content import PageRef
from notion_fleet.notion.layouts import DatabaseName
from notion_fleet.notion.rows import Cell
from notion_fleet_sandbox.sandbox import Sandbox


class RowMaker:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._columns = cache(self._fetch_columns)

    def __call__(
        self,
        database: DatabaseName,
        title: str,
        at: datetime | None = None,
        **cells: Cell | PageRef,
    ) -> PageRef:
        """Cells go by role. A page stands for a relation to it."""
        columns = self._columns(database)
        plain = {role: [c.id] if isinstance(c, PageRef) else c for role, c in cells.items()}
        given = {role: cell for role, cell in plain.items() if cell is not None}
        properties, problems = columns.properties({TITLE: title, **given})
        if problems:
            raise ValueError(problems[0])
        body = {"parent": {"data_source_id": columns.schema.source_id}, "properties": properties}
        return page_ref(self._sandbox.notion.request("POST", "pages", body, by_person=True, at=at))

    def _fetch_columns(self, database: DatabaseName) -> Columns:
        return self._sandbox.operator.begin(30).notion.database(database).fresh_columns()
