"""A page's property values: checking, storing and reading them."""

from typing import Any

from notion_fleet_sandbox.standin.dates import parse_date_range, to_the_minute
from notion_fleet_sandbox.standin.errors import invalid
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Column, Option, Page
from notion_fleet_sandbox.standin.rich_text import parse_rich_text
from notion_fleet_sandbox.standin.schema import (
    COMPUTED_TYPES,
    OPTION_TYPES,
    STAMP_TYPES,
    TO_DO,
    find_column,
    new_option,
    option_with_id,
)
from notion_fleet_sandbox.standin.workspace import Workspace

Change = tuple[Column, Any]

_MAX_LENGTHS = {"url": 2000, "email": 200, "phone_number": 200}
_NULLABLE_TYPES = ("number", "date", *_MAX_LENGTHS)


def parse_values(properties: Field, columns: list[Column], workspace: Workspace) -> list[Change]:
    """Check a request's `properties`. Nothing changes until `store_values`."""
    changes = []
    for key, field in properties.entries() if properties.present else ():
        column = find_column(columns, key)
        if column is None:
            raise invalid(f"{key} is not a property that exists.")
        changes.append((column, _parse_value(column, _unwrapped(column, field), workspace)))
    return changes


def default_values(columns: list[Column]) -> list[Change]:
    """A new row starts at the first To-do option of each status."""
    return [
        (column, [option for option in column.options.values() if option.group == TO_DO][:1])
        for column in columns
        if column.type == "status"
    ]


def store_values(page: Page, changes: list[Change]) -> None:
    for column, value in changes:
        if column.type in OPTION_TYPES:
            column.options.update({option.id: option for option in value})
            page.values[column.slot] = [option.id for option in value]
        else:
            page.values[column.slot] = value


def read_value(page: Page, column: Column) -> Any:
    """Gives None if it was never set. All three kinds of option column give a list."""
    if column.type in OPTION_TYPES:
        chosen = page.values.get(column.slot, ())
        return [column.options[option_id] for option_id in chosen if option_id in column.options]
    if column.type in STAMP_TYPES:
        stamp = page.created if column.type.startswith("created") else page.edited
        return stamp.by if column.type.endswith("_by") else to_the_minute(stamp.at)
    return page.values.get(column.slot)


def _unwrapped(column: Column, field: Field) -> Field:
    if column.type in COMPUTED_TYPES:
        raise invalid(f"{column.name} is a {column.type} property, which cannot be written.")
    if column.type == "title" and isinstance(field.value, list):
        return field
    if not field[column.type].present:
        raise invalid(f"{column.name} is expected to be {column.type}.")
    return field.variant((column.type,), "id", "has_more")[1]


def _parse_value(column: Column, field: Field, workspace: Workspace) -> object:
    if field.value is None and column.type in _NULLABLE_TYPES:
        return None
    match column.type:
        case "title" | "rich_text":
            return parse_rich_text(field, workspace)
        case "select" | "status" | "multi_select":
            return _parse_options(column, field, workspace)
        case "relation":
            return list(dict.fromkeys(_related(column, item, workspace) for item in field.array()))
        case "people":
            return [workspace.user(item) for item in field.array()]
        case "date":
            return parse_date_range(field)
        case "number":
            return field.number()
        case "checkbox":
            return field.boolean()
        case _:
            return field.string(_MAX_LENGTHS[column.type]) or field.refuse("populated or `null`")


def _parse_options(column: Column, field: Field, workspace: Workspace) -> list[Option]:
    if column.type != "multi_select":
        return [_parse_option(column, field, workspace)] if field.filled else []
    options = [_parse_option(column, item, workspace) for item in field.array()]
    return list({option.name.casefold(): option for option in options}.values())


def _parse_option(column: Column, field: Field, workspace: Workspace) -> Option:
    field.only("id", "name", "color", "description")
    if "id" in field.value:
        return option_with_id(column, field["id"])
    name = field["name"].string()
    if option := column.option_named(name):
        return option
    if column.type == "status":
        raise invalid(f'Invalid status option. Status option "{name}" does not exist.')
    # Names are unique ignoring case, so another spelling can only mean the existing option.
    alike = (each for each in column.options.values() if each.name.casefold() == name.casefold())
    return next(alike, None) or new_option(field["name"], workspace)


def _related(column: Column, field: Field, workspace: Workspace) -> str:
    field.only("id")
    page = workspace.find(Page, field["id"])
    if page.parent is not column.target:
        raise invalid(f"Page {page.id} is not in the data source that {column.name} relates to.")
    return page.id
