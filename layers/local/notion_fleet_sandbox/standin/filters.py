"""Query filters, checked in full and turned into a test of one row."""

import operator
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from notion_fleet_sandbox.standin.context import Context, Version
from notion_fleet_sandbox.standin.dates import is_whole_day, parse_instant
from notion_fleet_sandbox.standin.errors import invalid
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Column, Page, plain
from notion_fleet_sandbox.standin.schema import (
    COLUMN_TYPES,
    DEFINED_TYPES,
    OPTION_TYPES,
    STATUS_GROUPS,
    TEXT_TYPES,
    TIMESTAMP_TYPES,
    find_column,
)
from notion_fleet_sandbox.standin.values import read_value

RowTest = Callable[[Page], bool]
ValueTest = Callable[[Any], bool]
Comparisons = dict[str, Callable[[Any, Any], bool]]

MAX_GROUP_DEPTH = 2

_TEXT: Comparisons = {
    "equals": operator.eq,
    "contains": operator.contains,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
}
_NUMBER: Comparisons = {
    "equals": operator.eq,
    "greater_than": operator.gt,
    "less_than": operator.lt,
    "greater_than_or_equal_to": operator.ge,
    "less_than_or_equal_to": operator.le,
}
_DATE: Comparisons = {
    "equals": operator.eq,
    "after": operator.gt,
    "before": operator.lt,
    "on_or_after": operator.ge,
    "on_or_before": operator.le,
}
_NEGATIONS = {"does_not_equal": "equals", "does_not_contain": "contains"}
_EMPTINESS = ("is_empty", "is_not_empty")
_EQUALITY = ("equals", "does_not_equal")
_MEMBERSHIP = ("contains", "does_not_contain")
_OPERATORS = {
    **dict.fromkeys(TEXT_TYPES, (*_TEXT, *_NEGATIONS, *_EMPTINESS)),
    **dict.fromkeys(("date", *TIMESTAMP_TYPES), (*_DATE, *_EMPTINESS)),
    **dict.fromkeys(("select", "status"), (*_EQUALITY, *_EMPTINESS)),
    "number": (*_NUMBER, "does_not_equal", *_EMPTINESS),
    "checkbox": _EQUALITY,
}


def comparable(page: Page, column: Column) -> Any:
    """Gives a value as filters and sorts see it: None if it is empty, and ids for choices."""
    value = read_value(page, column)
    match column.type:
        case "title" | "rich_text":
            return plain(value or ()) or None
        case "select" | "status" | "multi_select" | "people":
            return [item.id for item in value or ()] or None
        case "created_by" | "last_edited_by":
            return [value.id]
        case "relation":
            return value or None
        case "date":
            return value.instant if value else None
        case "checkbox":
            return bool(value)
        case _:
            return value


def timestamp_column(field: Field) -> Column:
    """Every row has its two times, whether or not the schema shows them."""
    kind = field.choice(TIMESTAMP_TYPES)
    return Column(kind, kind, kind)


def compile_filter(
    field: Field, columns: list[Column], context: Context, depth: int = 0
) -> RowTest:
    for key, combine in (("and", all), ("or", any)):
        if field[key].present:
            field.only(key)
            if depth == MAX_GROUP_DEPTH:
                field[key].refuse("not present")
            parts = [
                compile_filter(part, columns, context, depth + 1) for part in field[key].array()
            ]
            return _combined(combine, parts)
    column, condition = _leaf(field, columns)
    test = _compile_condition(column, condition, context)
    return lambda page: test(comparable(page, column))


def _combined(combine: Callable[[Any], bool], parts: list[RowTest]) -> RowTest:
    return lambda page: combine(part(page) for part in parts)


def _leaf(field: Field, columns: list[Column]) -> tuple[Column, Field]:
    if field["timestamp"].present:
        timestamp = timestamp_column(field["timestamp"])
        return timestamp, field.variant((timestamp.type,), "timestamp")[1]
    key = field["property"].string()
    kind, condition = field.variant(COLUMN_TYPES, "property")
    column = find_column(columns, key)
    if column is None:
        raise invalid(f"Could not find property with name or id: {key}")
    if column.type in DEFINED_TYPES:
        raise invalid(f"The stand-in cannot filter by the {column.type} {key}.")
    both_text = kind in TEXT_TYPES and column.type in TEXT_TYPES
    both_dates = kind == "date" and column.type in TIMESTAMP_TYPES
    if not (kind == column.type or both_text or both_dates):
        raise invalid(f"database property {column.type} does not match filter {kind}: {key}")
    return column, condition


def _compile_condition(column: Column, condition: Field, context: Context) -> ValueTest:
    name, operand = condition.variant(_OPERATORS.get(column.type, (*_MEMBERSHIP, *_EMPTINESS)))
    if name in _EMPTINESS:
        if operand.value is not True:
            operand.refuse("`true`")
        return lambda value: (value is None) == (name == "is_empty")
    holds = _compile_comparison(column, _NEGATIONS.get(name, name), operand, context)
    if name in _NEGATIONS:
        return lambda value: value is None or not holds(value)
    return lambda value: value is not None and holds(value)


def _compile_comparison(column: Column, name: str, operand: Field, context: Context) -> ValueTest:
    if column.type in TEXT_TYPES:
        fold: Callable[[str], str] = (
            str if context.switches.case_sensitive_filters else str.casefold
        )
        text = fold(operand.string())
        return lambda value: _TEXT[name](fold(value), text)
    if column.type == "number":
        number = operand.number()
        return lambda value: _NUMBER[name](value, number)
    if column.type == "checkbox":
        checked = operand.boolean()
        return lambda value: value is checked
    if column.type in ("date", *TIMESTAMP_TYPES):
        return _compile_date_comparison(name, operand)
    is_option = column.type in OPTION_TYPES
    wanted = _option_ids(column, operand, context.version) if is_option else {operand.id()}
    return lambda ids: not wanted.isdisjoint(ids)


def _compile_date_comparison(name: str, operand: Field) -> Callable[[datetime], bool]:
    bound = parse_instant(operand)
    if is_whole_day(operand):
        return lambda moment: _DATE[name](moment.astimezone(UTC).date(), bound.date())
    return lambda moment: _DATE[name](moment, bound)


def _option_ids(column: Column, operand: Field, version: Version) -> set[str]:
    knows_groups = column.type == "status" and version < Version.LEAN_QUERIES
    ids = set()
    for item in operand.array() if isinstance(operand.value, list) else [operand]:
        name = item.string()
        if option := column.option_named(name):
            ids.add(option.id)
        elif knows_groups and name in STATUS_GROUPS:
            ids |= {each.id for each in column.options.values() if each.group == name}
        else:
            raise invalid(f'{column.type} option "{name}" not found for property "{column.name}".')
    return ids
