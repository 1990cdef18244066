"""What the operator was alerted to about agents' spending, once more in the briefing."""

from collections.abc import Iterator
from datetime import datetime

from notion_fleet.monitor.costs.records import SpendingWatch
from notion_fleet.notion.content import Block, paragraph
from notion_fleet.runtime import Invocation


def news(invocation: Invocation, since: datetime) -> Iterator[Block]:
    told = (each for watch in invocation.store.query(SpendingWatch.all()) for each in watch.told)
    return (paragraph(line) for at, line in sorted(told) if at > since)
