"""A data source's columns: defining, changing and showing them."""

from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import quote, unquote
from uuid import NAMESPACE_OID, uuid5

from notion_fleet_sandbox.standin.appearance import OPTION_COLORS
from notion_fleet_sandbox.standin.computed import parse_definition
from notion_fleet_sandbox.standin.errors import invalid
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import TITLE_SLOT, Column, DataSource, Json, Option
from notion_fleet_sandbox.standin.workspace import Workspace

MAX_COLUMNS = 500
MAX_OPTION_NAME = 100

TEXT_TYPES = ("title", "rich_text", "url", "email", "phone_number")
OPTION_TYPES = ("select", "multi_select", "status")
TIMESTAMP_TYPES = ("created_time", "last_edited_time")
STAMP_TYPES = (*TIMESTAMP_TYPES, "created_by", "last_edited_by")
DEFINED_TYPES = ("formula", "rollup")
COMPUTED_TYPES = (*STAMP_TYPES, *DEFINED_TYPES)
_OTHER_TYPES = ("number", "checkbox", "date", "relation", "people")
COLUMN_TYPES = (*TEXT_TYPES, *OPTION_TYPES, *COMPUTED_TYPES, *_OTHER_TYPES)

TO_DO = "To-do"
STATUS_GROUPS = {TO_DO: "gray", "In progress": "blue", "Complete": "green"}
_DEFAULT_STATUSES = [
    {"name": "Not started", "group": TO_DO},
    {"name": "In progress", "group": "In progress", "color": "blue"},
    {"name": "Done", "group": "Complete", "color": "green"},
]


def find_column(columns: Iterable[Column], key: str) -> Column | None:
    """Finds a column by name, or else by id."""
    by_id = None
    for column in columns:
        if column.name == key:
            return column
        if column.id == key:
            by_id = column
    return by_id


def chosen_columns(columns: list[Column], keys: list[str]) -> list[Column]:
    """Apply `filter_properties`. An id that was percent-encoded twice matches nothing."""
    known = {unquote(column.id): column for column in columns}
    known |= {column.name: column for column in columns}
    for key in keys:
        if key not in known:
            raise invalid(f"Could not find property with name or id: {key}")
    return [known[key] for key in keys]


def changed_columns(columns: list[Column], changes: Field, workspace: Workspace) -> list[Column]:
    """Gives the schema after `changes`. The old one is left as it was, in case of a refusal."""
    by_id = {column.id: column for column in columns}
    for key, change in changes.entries():
        old = find_column(columns, key)
        if old and not change.filled:
            by_id.pop(old.id, None)
        elif old:
            by_id[old.id] = _changed(old, change, workspace)
        elif change.filled:
            kind, _ = change.variant(COLUMN_TYPES, "name", "description")
            column_id = "title" if kind == "title" else _new_column_id(workspace)
            if column_id in by_id:
                raise invalid("Cannot create new title property.")
            by_id[column_id] = _changed(Column(column_id, key, kind), change, workspace)
        else:
            raise invalid(f"{key} is not a property that exists.")
    _check_schema(list(by_id.values()))
    return list(by_id.values())


def _new_column_id(workspace: Workspace) -> str:
    # Real ids hold punctuation, which arrives percent-encoded.
    letters = "".join(workspace.random.choices("abcdefghijkmnpqrstuvwxyzABCDEFGH", k=5))
    return quote(workspace.random.choice(":;<>?@[]^") + letters)


def _check_schema(columns: list[Column]) -> None:
    if [column.slot for column in columns if column.type == "title"] != [TITLE_SLOT]:
        raise invalid("A data source must have exactly one title property, and keep it.")
    if len({column.name for column in columns}) < len(columns):
        raise invalid("Property names must be unique.")
    if len(columns) > MAX_COLUMNS:
        raise invalid(f"A data source can have at most {MAX_COLUMNS} properties.")


def _changed(old: Column, change: Field, workspace: Workspace) -> Column:
    column = replace(old)
    if change["name"].present:
        column.name = change["name"].string()
    if change["description"].present:
        column.description = change["description"].string() if change["description"].value else None
    if change.value.keys() <= {"name", "description"}:
        return column
    column.type, config = change.variant(COLUMN_TYPES, "name", "description")
    column.target = _relation_target(config, workspace) if column.type == "relation" else None
    if column.type in OPTION_TYPES:
        column.options = _configured_options(column, config, workspace)
    elif column.type == "number":
        config.only("format")
        column.number_format = config["format"].string() if config["format"].present else "number"
    elif column.type in DEFINED_TYPES:
        column.definition = parse_definition(column.type, config)
    elif column.type != "relation":
        config.only()
    return column


def _relation_target(config: Field, workspace: Workspace) -> DataSource:
    _, direction = config.variant(("single_property",), "data_source_id")
    direction.only()
    return workspace.find(DataSource, config["data_source_id"])


def _configured_options(column: Column, config: Field, workspace: Workspace) -> dict[str, Option]:
    """A list of options replaces the old list; those it names again keep their ids."""
    config.only("options")
    listed = config["options"]
    if not listed.present:
        if column.options or column.type != "status":
            return column.options
        listed = Field(_DEFAULT_STATUSES, listed.path)
    options = [_configured_option(column, item, workspace) for item in listed.array()]
    if len({option.name.casefold() for option in options}) < len(options):
        raise invalid(f"Invalid {column.type} options for {column.name}: names must be unique.")
    return {option.id: option for option in options}


def _configured_option(column: Column, item: Field, workspace: Workspace) -> Option:
    item.only("id", "name", "color", "description", *(["group"] if column.type == "status" else []))
    if item["id"].present:
        option = option_with_id(column, item["id"])
    else:
        option = column.option_named(item["name"].string()) or new_option(item["name"], workspace)
    return option._replace(
        name=_option_name(item["name"]) if item["name"].present else option.name,
        color=item["color"].choice(OPTION_COLORS, option.color),
        group=item["group"].choice(STATUS_GROUPS, option.group),
    )


def option_with_id(column: Column, id_field: Field) -> Option:
    if id_field.string() not in column.options:
        id_field.refuse(f"the id of an option of {column.name}")
    return column.options[id_field.value]


def new_option(name: Field, workspace: Workspace) -> Option:
    return Option(workspace.new_id(), _option_name(name), "default", TO_DO)


def _option_name(field: Field) -> str:
    name = field.string(MAX_OPTION_NAME)
    if not name.strip():
        field.refuse("populated")
    if "," in name:
        raise invalid(f"Invalid select option, commas not allowed: {name}")
    return name


def render_option(option: Option) -> Json:
    return {"id": option.id, "name": option.name, "color": option.color}


def render_column(column: Column) -> Json:
    identity = {"id": column.id, "name": column.name, "description": column.description}
    return {**identity, "type": column.type, column.type: _render_config(column)}


def _render_config(column: Column) -> Json:
    if column.target:
        ids = {"database_id": column.target.parent.id, "data_source_id": column.target.id}
        return {**ids, "type": "single_property", "single_property": {}}
    if column.type == "number":
        return {"format": column.number_format}
    if column.type in DEFINED_TYPES:
        return dict(column.definition)
    if column.type not in OPTION_TYPES:
        return {}
    options = [render_option(option) | {"description": None} for option in column.options.values()]
    if column.type != "status":
        return {"options": options}
    return {"options": options, "groups": [_render_group(column, name) for name in STATUS_GROUPS]}


def _render_group(column: Column, name: str) -> Json:
    return {
        "id": str(uuid5(NAMESPACE_OID, column.id + name)),
        "name": name,
        "color": STATUS_GROUPS[name],
        "option_ids": [option.id for option in column.options.values() if option.group == name],
    }
