"""Formulas and rollups: their definitions, and their results for a row.

Only as much is computed as it takes to give every shape of result. A formula is `prop("Name")` or
a JSON literal; a rollup shows the originals, sums them or counts them.
"""

import json
import re
from collections.abc import Callable

from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Column, Json, Page, plain
from notion_fleet_sandbox.standin.rich_text import render_date_range

_PROP = re.compile(r'prop\("([^"]+)"\)')
_LITERAL = re.compile(r'true|false|-?\d+(\.\d+)?|"[^"\\]*"')
_FUNCTIONS = ("show_original", "sum", "count")


def parse_definition(kind: str, config: Field) -> Json:
    if kind == "formula":
        config.only("expression")
        expression = config["expression"].string()
        if not (_PROP.fullmatch(expression) or _LITERAL.fullmatch(expression)):
            config["expression"].refuse('prop("Name") or a literal, all that the stand-in computes')
        return {"expression": expression}
    names = ("relation_property_name", "rollup_property_name")
    config.only("function", *names)
    function = config["function"].choice(_FUNCTIONS)
    return {"function": function, **{name: config[name].string() for name in names}}


def formula_result(page: Page, column: Column) -> Json:
    if column.id in page.uncomputed:
        return _typed("unsupported", {})
    expression = column.definition["expression"]
    if not (reference := _PROP.fullmatch(expression)):
        literal = json.loads(expression)
        return _typed({bool: "boolean", str: "string"}.get(type(literal), "number"), literal)
    source = _named(page, reference[1])
    value = page.values.get(source.slot) if source else None
    match source and source.type:
        case "number":
            return _typed("number", value)
        case "checkbox":
            return _typed("boolean", bool(value))
        case "date":
            return _typed("date", value and render_date_range(value))
        case "title" | "rich_text":
            return _typed("string", plain(value or ()))
    return _typed("unsupported", {})


def rollup_result(page: Page, column: Column, render: Callable[[Page, Column], Json]) -> Json:
    function = column.definition["function"]
    unsupported = {**_typed("unsupported", {}), "function": function}
    relation = _named(page, column.definition["relation_property_name"])
    if column.id in page.uncomputed or not (relation and relation.target):
        return unsupported
    related = page.values.get(relation.slot) or ()
    originals = [
        _typed(shown.type, render(row, shown)[shown.type])
        for row in relation.target.rows
        if row.id in related and (shown := _named(row, column.definition["rollup_property_name"]))
    ]
    if function == "show_original":
        return {**_typed("array", originals), "function": function}
    results = [each.get("formula", each) for each in originals]
    if any(each["type"] == "unsupported" for each in results):
        return unsupported
    total = sum(each.get("number") or 0 for each in results) if function == "sum" else len(results)
    return {**_typed("number", total), "function": function}


def _named(page: Page, name: str) -> Column | None:
    return next((column for column in page.columns if column.name == name), None)


def _typed(kind: str, value: object) -> Json:
    return {"type": kind, kind: value}
