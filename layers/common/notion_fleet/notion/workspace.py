"""The way in to Notion for one invocation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from notion_fleet.base.links import notion_id
from notion_fleet.notion.api import NotionApi
from notion_fleet.notion.blocks import BLOCKS_PER_REQUEST, block_json
from notion_fleet.notion.content import Block
from notion_fleet.notion.database import Database
from notion_fleet.notion.errors import NotConfigured
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName, WorkspaceNames
from notion_fleet.notion.page_reader import PageReader
from notion_fleet.notion.schema_cache import SchemaCache


@dataclass(frozen=True)
class Workspace:
    api: NotionApi
    cache: SchemaCache
    own: WorkspaceNames
    variables: Mapping[str, str]
    now: datetime

    def within(self, seconds: float) -> "Workspace":
        return replace(self, api=self.api.within(seconds))

    def has(self, name: DatabaseName) -> bool:
        return bool(self._configured(name))

    def database(self, name: DatabaseName) -> Database:
        layout = LAYOUTS[name]
        configured_id = notion_id(self._configured(name))
        if configured_id is None:
            raise NotConfigured(
                f"The {layout.title} database is not set. Put its id or link in {layout.variable}, "
                f"or in fleet.toml as databases.{name}; "
                f"`notion-fleet init --page <link> --only {name}` can create it."
            )
        return Database(self.api, self.cache, layout, configured_id, self.own, self.now)

    def first_blocks(self, page_id: str) -> list[Block]:
        """Reads as many blocks as one request can write, with their children."""
        return list(PageReader(self.api).read(page_id, BLOCKS_PER_REQUEST))

    def blocks(self, page_id: str) -> list[Block]:
        return list(PageReader(self.api).read(page_id))

    def append(self, page_id: str, blocks: Sequence[Block]) -> None:
        body = {"children": [block_json(each) for each in blocks]}
        self.api.call("PATCH", f"blocks/{page_id}/children", body, repeatable=False)

    def _configured(self, name: DatabaseName) -> str:
        return self.own.databases.get(name) or self.variables.get(LAYOUTS[name].variable, "")
