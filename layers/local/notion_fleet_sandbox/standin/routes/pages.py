"""Creating, reading, changing and moving pages."""

from notion_fleet_sandbox.standin.appearance import parse_cover, parse_icon
from notion_fleet_sandbox.standin.block_content import draft_blocks
from notion_fleet_sandbox.standin.context import Context
from notion_fleet_sandbox.standin.errors import invalid
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Column, Database, DataSource, Json, Page
from notion_fleet_sandbox.standin.render import render_page
from notion_fleet_sandbox.standin.schema import chosen_columns
from notion_fleet_sandbox.standin.values import default_values, parse_values, store_values
from notion_fleet_sandbox.standin.workspace import require_editable


def create(context: Context) -> Json:
    body, workspace = context.body, context.workspace
    body.only("parent", "properties", "children", "icon", "cover")
    parent = _find_parent(context)
    require_editable(parent)
    page = workspace.draft_page(parent, context.stamp)
    columns = page.columns
    changes = parse_values(body["properties"], columns, workspace)
    page.icon, page.cover = parse_icon(body["icon"]), parse_cover(body["cover"])
    if body["children"].present:
        page.children = draft_blocks(body["children"], page, context)
    shown = _shown_columns(context, page)

    store_values(page, default_values(columns) + changes)
    workspace.add(page)
    _attach(page, parent, context)
    return render_page(page, shown, context.version)


def retrieve(context: Context, page_id: Field) -> Json:
    page = context.workspace.find(Page, page_id)
    return render_page(page, _shown_columns(context, page), context.version)


def update(context: Context, page_id: Field) -> Json:
    body = context.body
    flags = ("is_archived", "is_locked", "erase_content", *context.trash_keys)
    body.only("properties", "icon", "cover", *flags)
    page = context.workspace.find(Page, page_id)
    in_trash = context.asks_for_trash()
    if in_trash is not False:
        require_editable(page)
    changes = parse_values(body["properties"], page.columns, context.workspace)
    icon = parse_icon(body["icon"]) if body["icon"].present else page.icon
    cover = parse_cover(body["cover"]) if body["cover"].present else page.cover
    is_archived = body["is_archived"].boolean(page.is_archived)
    is_locked = body["is_locked"].boolean(page.is_locked)
    erase_content = body["erase_content"].boolean(False)
    shown = _shown_columns(context, page)

    store_values(page, changes)
    page.icon, page.cover = icon, cover
    page.in_trash, page.is_archived, page.is_locked = bool(in_trash), is_archived, is_locked
    if erase_content:
        for child in page.children:
            child.in_trash = True
    page.touch(context.stamp)
    return render_page(page, shown, context.version)


def move(context: Context, page_id: Field) -> Json:
    """Moves a page, which keeps its id, content and title but not its other values."""
    context.body.only("parent")
    page, parent = context.workspace.find(Page, page_id), _find_parent(context)
    require_editable(page)
    require_editable(parent)
    if page.parent is None or page is parent:
        raise invalid("This page cannot be moved there.")

    if isinstance(page.parent, DataSource):
        page.parent.rows.remove(page)
    else:
        page.parent.children.remove(page)
    _attach(page, parent, context)
    page.touch(context.stamp)
    return render_page(page, page.columns, context.version)


def _attach(page: Page, parent: Page | DataSource, context: Context) -> None:
    page.parent = parent
    if isinstance(parent, DataSource):
        parent.rows.append(page)
    else:
        parent.children.append(page)
        parent.touch(context.stamp)


def _find_parent(context: Context) -> Page | DataSource:
    kind, parent_id = context.body["parent"].variant(("data_source_id", "page_id", "database_id"))
    if kind == "page_id":
        return context.workspace.find(Page, parent_id)
    if kind == "data_source_id":
        return context.workspace.find(DataSource, parent_id)
    sources = context.workspace.find(Database, parent_id).live_sources()
    if len(sources) != 1:
        raise invalid("This database has multiple data sources, or none. Use a data_source_id.")
    return sources[0]


def _shown_columns(context: Context, page: Page) -> list[Column]:
    keys = context.query.get("filter_properties")
    return chosen_columns(page.columns, keys) if keys else page.columns
