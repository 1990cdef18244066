"""Databases, and the data sources that hold their schemas."""

from notion_fleet_sandbox.standin.appearance import parse_cover, parse_icon
from notion_fleet_sandbox.standin.context import Context
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Database, DataSource, Json, Page, RichText
from notion_fleet_sandbox.standin.render import render_data_source, render_database
from notion_fleet_sandbox.standin.rich_text import parse_rich_text
from notion_fleet_sandbox.standin.schema import changed_columns
from notion_fleet_sandbox.standin.workspace import require_editable

_DEFAULT_SCHEMA = Field({"properties": {"Name": {"title": {}}}}, "body.initial_data_source")


def create(context: Context) -> Json:
    body, workspace = context.body, context.workspace
    body.only("parent", "title", "description", "is_inline", "icon", "cover", "initial_data_source")
    # The type is optional elsewhere, but required here.
    body["parent"]["type"].choice(("page_id",))
    parent = workspace.find(Page, body["parent"].variant(("page_id",))[1])
    require_editable(parent)
    database = Database(
        id=workspace.new_id(),
        parent=parent,
        created=context.stamp,
        edited=context.stamp,
        title=_text(context, "title"),
        description=_text(context, "description"),
        is_inline=body["is_inline"].boolean(False),
        icon=parse_icon(body["icon"]),
        cover=parse_cover(body["cover"]),
    )
    initial = (
        body["initial_data_source"] if body["initial_data_source"].present else _DEFAULT_SCHEMA
    )
    initial.only("properties")

    _add_source(context, database, initial["properties"])
    parent.children.append(workspace.add(database))
    parent.touch(context.stamp)
    return render_database(database, context.version)


def retrieve(context: Context, database_id: Field) -> Json:
    return render_database(context.workspace.find(Database, database_id), context.version)


def create_source(context: Context) -> Json:
    body = context.body
    body.only("parent", "properties", "title", "icon")
    database = context.workspace.find(Database, body["parent"].variant(("database_id",))[1])
    require_editable(database)
    return render_data_source(_add_source(context, database, body["properties"]), context.version)


def retrieve_source(context: Context, source_id: Field) -> Json:
    return render_data_source(context.workspace.find(DataSource, source_id), context.version)


def update_source(context: Context, source_id: Field) -> Json:
    body = context.body
    body.only("properties", "title", "icon", *context.trash_keys)
    source = context.workspace.find(DataSource, source_id)
    in_trash = context.asks_for_trash()
    if in_trash is not False:
        require_editable(source)
    title = _text(context, "title", source.title)
    icon = parse_icon(body["icon"]) if body["icon"].present else source.icon

    if body["properties"].present:
        source.columns = changed_columns(source.columns, body["properties"], context.workspace)
    source.title, source.icon, source.in_trash = title, icon, bool(in_trash)
    source.touch(context.stamp)
    return render_data_source(source, context.version)


def _add_source(context: Context, database: Database, properties: Field) -> DataSource:
    source = DataSource(
        id=context.workspace.new_id(),
        parent=database,
        created=context.stamp,
        edited=context.stamp,
        title=_text(context, "title"),
        icon=parse_icon(context.body["icon"]),
        columns=changed_columns([], properties, context.workspace),
    )
    database.sources.append(context.workspace.add(source))
    return source


def _text(context: Context, key: str, default: RichText = ()) -> RichText:
    field = context.body[key]
    return parse_rich_text(field, context.workspace) if field.present else default
