from collections.abc import Iterator

from notion_fleet.notion.content import Block, paragraph
from notion_fleet.runtime import Invocation
from notion_fleet.upkeep.retention.records import Bookmark
from notion_fleet.upkeep.retention.settings import RetentionSettings


def lines(invocation: Invocation) -> Iterator[Block]:
    # A scheduled run's reply goes to nobody, so this is where the operator hears of it.
    bookmark = invocation.store.get(Bookmark().key)
    if bookmark and bookmark.obstacle and invocation.fleet.settings(RetentionSettings).schedule:
        yield paragraph(f"⚠️ Old digests are not being archived. {bookmark.obstacle}")
