"""Reading all the text of a page, however it is nested."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from notion_fleet.notion.api import Json, NotionApi
from notion_fleet.notion.blocks import BLOCKS_PER_REQUEST, read_block
from notion_fleet.notion.content import Block, block
from notion_fleet.notion.errors import NotionNotFound

# Unread content gets a note, so that it is not mistaken for nothing to report.
_NOT_SHARED = block("unread", "⚠️ A synced block is not shared, so its text was not read")
_TOO_NESTED = block("unread", "⚠️ More is nested here than can be read")
_OTHER_PAGES = ("child_page", "child_database")


@dataclass
class PageReader:
    api: NotionApi
    openings_left: int = 60  # Each block with children takes a call.

    def read(self, parent_id: str, first: int | None = None) -> Iterator[Block]:
        """Yields each block, followed by the blocks inside it."""
        for answer in islice(self._children(parent_id), first):
            each = read_block(answer)
            yield each
            is_shut = each.kind == "ticked" or answer["type"] in _OTHER_PAGES
            if answer.get("has_children") and not is_shut:
                yield from self._inside(answer)

    def _inside(self, answer: Json) -> list[Block]:
        self.openings_left -= 1
        if self.openings_left < 0:
            return [_TOO_NESTED]
        try:
            inside = list(self.read(answer["id"]))
        except NotionNotFound:
            return [_NOT_SHARED]
        if answer[answer["type"]].get("has_column_header"):
            inside[:1] = [row._replace(kind="subheading") for row in inside[:1]]
        return inside

    def _children(self, parent_id: str) -> Iterator[Json]:
        query: dict[str, object] = {"page_size": BLOCKS_PER_REQUEST}
        while True:
            answer = self.api.call("GET", f"blocks/{parent_id}/children", query=query)
            yield from answer["results"]
            if not answer["has_more"]:
                return
            query["start_cursor"] = answer["next_cursor"]
