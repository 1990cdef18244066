"""Pages, blocks, databases and data sources as the API shows them.

Every answer is built afresh, so a caller that changes one changes nothing stored.
"""

from collections.abc import Callable
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any

from notion_fleet_sandbox.standin.appearance import address
from notion_fleet_sandbox.standin.block_content import render_content
from notion_fleet_sandbox.standin.computed import formula_result, rollup_result
from notion_fleet_sandbox.standin.context import Version
from notion_fleet_sandbox.standin.model import (
    Block,
    Column,
    Database,
    DataSource,
    Json,
    Node,
    Page,
    plain,
)
from notion_fleet_sandbox.standin.rich_text import render_date_range, render_rich_text, render_user
from notion_fleet_sandbox.standin.schema import render_column, render_option
from notion_fleet_sandbox.standin.values import read_value

RELATIONS_SHOWN = 25


def render_list(kind: str, results: list[Json], next_cursor: str | None = None) -> Json:
    paging = {"next_cursor": next_cursor, "has_more": next_cursor is not None}
    return {"object": "list", "results": results, **paging, "type": kind, kind: {}}


def cut_off(answer: Json) -> Json:
    """Gives a query's answer that ends early, and says so only in `request_status`."""
    return {**marked_incomplete(answer), "next_cursor": None, "has_more": False}


def marked_incomplete(answer: Json) -> Json:
    status = {"type": "incomplete", "incomplete_reason": "query_result_limit_reached"}
    return {**answer, "request_status": status}


def render_page(page: Page, columns: list[Column], version: Version) -> Json:
    return {
        **_common("page", page, version),
        "cover": deepcopy(page.cover),
        "icon": deepcopy(page.icon),
        "is_archived": page.is_archived,
        "is_locked": page.is_locked,
        "properties": {column.name: _render_property(page, column) for column in columns},
        "url": address(page.id, plain(page.title)),
        "public_url": None,
    }


def render_block(node: Node, version: Version) -> Json:
    if isinstance(node, Block):
        kind, content = node.type, render_content(node)
    else:
        assert isinstance(node, Page | Database)
        kind = "child_page" if isinstance(node, Page) else "child_database"
        content = {"title": plain(node.title)}
    has_children = bool(node.visible_children())
    common = _common("block", node, version)
    return {**common, "has_children": has_children, "type": kind, kind: content}


def render_database(database: Database, version: Version) -> Json:
    answer = _common("database", database, version) | _container(database, database)
    del answer["created_by"], answer["last_edited_by"]
    sources = [{"id": each.id, "name": plain(each.title)} for each in database.live_sources()]
    return answer | {
        # Only a database's times keep their seconds.
        "created_time": database.created.at.astimezone(UTC).isoformat(timespec="milliseconds"),
        "last_edited_time": database.edited.at.astimezone(UTC).isoformat(timespec="milliseconds"),
        "is_locked": False,
        "data_sources": sources,
    }


def render_data_source(source: DataSource, version: Version) -> Json:
    return {
        **_common("data_source", source, version),
        **_container(source, source.parent),
        "database_parent": _render_parent(source.parent.parent),
        "properties": {column.name: render_column(column) for column in source.visible_columns()},
    }


def _common(kind: str, node: Node, version: Version) -> Json:
    answer = {
        "object": kind,
        "id": node.id,
        "parent": _render_parent(node.parent),
        "created_time": render_minute(node.created.at),
        "last_edited_time": render_minute(node.edited.at),
        "created_by": {"object": "user", "id": node.created.by.id},
        "last_edited_by": {"object": "user", "id": node.edited.by.id},
        "in_trash": node.trashed,
    }
    if version < Version.IN_TRASH_ONLY:
        answer["archived"] = answer["in_trash"]
    return answer


def _container(node: Database | DataSource, database: Database) -> Json:
    return {
        "title": render_rich_text(node.title),
        "description": render_rich_text(database.description),
        "is_inline": database.is_inline,
        "icon": deepcopy(node.icon),
        "cover": deepcopy(database.cover),
        "url": address(database.id),  # Even a data source's address holds the database's id.
        "public_url": None,
    }


def _render_parent(parent: Node | None) -> Json:
    if parent is None:
        return {"type": "workspace", "workspace": True}
    if isinstance(parent, DataSource):
        ids = {"data_source_id": parent.id, "database_id": parent.parent.id}
        return {"type": "data_source_id", **ids}
    key = {Page: "page_id", Database: "database_id", Block: "block_id"}[type(parent)]
    return {"type": key, key: parent.id}


def render_minute(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()[: len("YYYY-MM-DDTHH:MM")] + ":00.000Z"


def _render_property(page: Page, column: Column) -> Json:
    value = _computed(page, column) or read_value(page, column)
    answer = {"id": column.id, "type": column.type, column.type: _render_value(column.type, value)}
    if column.type == "relation":
        answer["has_more"] = len(value or ()) > RELATIONS_SHOWN
    return answer


def _computed(page: Page, column: Column) -> Json | None:
    if column.type == "rollup":
        return rollup_result(page, column, _render_property)
    return formula_result(page, column) if column.type == "formula" else None


def _render_value(kind: str, value: Any) -> object:
    render = _VALUE_RENDERERS.get(kind)
    return render(value) if render else value


_VALUE_RENDERERS: dict[str, Callable[[Any], object]] = {
    "title": lambda text: render_rich_text(text or ()),
    "rich_text": lambda text: render_rich_text(text or ()),
    "select": lambda options: render_option(options[0]) if options else None,
    "status": lambda options: render_option(options[0]) if options else None,
    "multi_select": lambda options: [render_option(option) for option in options],
    "relation": lambda ids: [{"id": page_id} for page_id in (ids or ())[:RELATIONS_SHOWN]],
    "people": lambda users: [render_user(user) for user in users or ()],
    "date": lambda dates: render_date_range(dates) if dates else None,
    "checkbox": bool,
    "created_time": render_minute,
    "last_edited_time": render_minute,
    "created_by": render_user,
    "last_edited_by": render_user,
}
