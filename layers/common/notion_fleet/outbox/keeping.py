"""Pages that have no database in Notion. The table keeps them, and the dashboard shows them."""

from typing import get_args

from notion_fleet.base.store.table import Store
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName, DigestDatabase
from notion_fleet.outbox.records import DeliveryRecord, KeptPage
from notion_fleet.outbox.rules import NewPage
from notion_fleet.runtime import Invocation


def does_without(invocation: Invocation, database: DatabaseName) -> bool:
    """A fleet with Notion must have any other database that one of its workers writes to."""
    is_optional = database in get_args(DigestDatabase) or not invocation.uses_notion
    return is_optional and not invocation.notion.has(database)


def warnings(invocation: Invocation, database: DatabaseName) -> tuple[str, ...]:
    """Warns a kept page's sender if other databases are set, since one may have been missed."""
    variable = LAYOUTS[database].variable
    warning = f"{variable} is not set, so the page is on the dashboard and not in Notion."
    return (warning,) if invocation.uses_notion else ()


def page_in_the_table(store: Store, delivery_id: str) -> KeptPage | None:
    """Gives the text of a page that Notion does not have, whether it is kept or waiting."""
    record = store.get(DeliveryRecord.at(delivery_id))
    if record and isinstance(record.write, NewPage):
        return KeptPage.of(record, record.write, None)
    return store.get(KeptPage.at(record.accepted_at, record.id)) if record else None
