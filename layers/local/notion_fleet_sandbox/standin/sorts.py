"""The order of a query's rows."""

from typing import Any, NamedTuple

from notion_fleet_sandbox.standin.errors import invalid
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.filters import comparable, timestamp_column
from notion_fleet_sandbox.standin.model import Column, Page
from notion_fleet_sandbox.standin.schema import OPTION_TYPES, TEXT_TYPES, find_column


class Sort(NamedTuple):
    column: Column
    descending: bool


def parse_sorts(field: Field, columns: list[Column]) -> list[Sort]:
    return [_parse_sort(item, columns) for item in field.array()] if field.present else []


def _parse_sort(field: Field, columns: list[Column]) -> Sort:
    by, key = field.variant(("property", "timestamp"), "direction")
    column = timestamp_column(key) if by == "timestamp" else find_column(columns, key.string())
    if column is None:
        raise invalid(f"Could not find sort property with name or id: {key.value}")
    return Sort(column, field["direction"].choice(("ascending", "descending")) == "descending")


def in_order(rows: list[Page], sorts: list[Sort]) -> list[Page]:
    """Ties come out shuffled, since Notion promises nothing. Empty values go last either way."""
    rows = sorted(rows, key=lambda row: row.tiebreak)
    for column, descending in reversed(sorts):
        keys = {row: _sort_key(row, column) for row in rows}
        filled = [row for row in rows if keys[row] is not None]
        empty = [row for row in rows if keys[row] is None]
        rows = sorted(filled, key=keys.__getitem__, reverse=descending) + empty
    return rows


def _sort_key(row: Page, column: Column) -> Any:
    value = comparable(row, column)
    if value and column.type in OPTION_TYPES:
        # Options sort in the schema's order, and not the alphabet's.
        return list(column.options).index(value[0])
    return value.casefold() if value and column.type in TEXT_TYPES else value
